package dev.bobbin.worker.localize;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.store.JsonFiles;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Local copies of what containers need, each downloaded once. Past the size limit, those that no
 * container uses are deleted, least recently used first. An application's own copies are outside
 * the limit, and go when it ends.
 */
public final class ResourceCache implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(ResourceCache.class);
  private static final String LABEL = "entry.json";
  private static final String CONTENT = "content";
  private static final String TEMPORARY = ".bobbin-tmp";

  /** Tiny copies would fill the heap long before they reach the limit on size. */
  private static final int MAX_IDLE = 20_000;

  /**
   * Stored beside a copy. Copies are not flushed to disk, so one from before a reboot may be torn.
   *
   * @param application empty for a shared copy
   */
  record Label(long bytes, String application, String bootId) {}

  private static final class Slot {
    final String key;
    final String application;
    final CompletableFuture<Path> directory = new CompletableFuture<>();
    final Set<String> waitingUsers = new HashSet<>();
    @Nullable FutureTask<?> download;
    long bytes;
    int users;

    /** Dropped as lost while containers still used it, so it is theirs until they end. */
    boolean stranded;

    Slot(String key, String application) {
      this.key = key;
      this.application = application;
    }
  }

  /** Makes a copy. */
  public interface Fetch {
    /**
     * Creates {@code target}, and returns its size. {@code scratch} is a free name on the same
     * disk.
     */
    long into(Path target, Path scratch) throws IOException, InterruptedException;
  }

  /** Keeps a copy from being deleted. */
  public final class Lease {
    private final Slot slot;
    private final Cacheable source;
    private final boolean hit;

    private Lease(Slot slot, Cacheable source, boolean hit) {
      this.slot = slot;
      this.source = source;
      this.hit = hit;
      slot.users++;
    }

    public CompletableFuture<Path> path() {
      return slot.directory.thenApply(directory -> content(directory, source));
    }

    /** Whether another container's download served this one. */
    public boolean wasCached() {
      return hit;
    }

    public long bytes() {
      return slot.bytes;
    }

    public void release() {
      giveBack(slot);
    }
  }

  private final Disks disks;
  private final Downloader downloader;
  private final String bootId;
  private final long limitBytes;
  private final Lanes lanes = new Lanes();
  private final ExecutorService deleter =
      Executors.newSingleThreadExecutor(Chores.daemons("cache-deleter"));
  private final Map<String, Slot> slots = new HashMap<>();

  /** The shared copies that no container uses, least recently used first. */
  private final Set<Slot> idle = new LinkedHashSet<>();

  private long sharedBytes;
  private long freeBytes = Long.MAX_VALUE;

  public ResourceCache(Settings settings, Disks disks, String bootId, Set<String> liveApps)
      throws IOException {
    this.disks = disks;
    this.bootId = bootId;
    downloader = new Downloader(settings);
    limitBytes = (long) settings.get(WorkerKeys.CACHE_MB) << 20;

    for (Path local : disks.localDirs()) {
      if (!disks.isOnBrokenDisk(local) && Files.isDirectory(Disks.cacheDir(local))) {
        for (Path directory : FileTrees.list(Disks.cacheDir(local))) {
          recover(directory, liveApps);
        }
      }
    }
  }

  public Lease acquire(Source source, UserGroupInformation user, Account account) {
    return acquire(
        source,
        user.getUserName(),
        (target, scratch) -> {
          long bytes = downloader.download(source, user, account, target, scratch);
          Path content = requireNonNull(target.getParent());
          if (source.account().isEmpty()) {
            FileTrees.publish(content);
          } else {
            account.takeTree(PrivateFiles.directory(content));
          }
          return bytes;
        });
  }

  /** Starts a download, unless the copy exists or is on its way. */
  public synchronized Lease acquire(Cacheable source, String user, Fetch fetch) {
    Slot known = slots.get(source.key());
    if (known != null && known.directory.isDone() && isLost(known.directory.join(), source)) {
      known.stranded = known.users > 0;
      evict(known);
    }
    Lease lease = retain(source).orElseGet(() -> order(source, fetch));
    if (!lease.slot.directory.isDone()) {
      // A public copy may wait behind another user's downloads. It runs where its turn comes first.
      Slot slot = lease.slot;
      if (slot.waitingUsers.add(user)) {
        lanes.execute(user, requireNonNull(slot.download));
      }
    }
    return lease;
  }

  /** Holds the copy if there is one, as an adopted container must. */
  public synchronized Optional<Lease> retain(Cacheable source) {
    Optional<Slot> slot = Optional.ofNullable(slots.get(source.key()));
    slot.ifPresent(idle::remove);
    return slot.map(found -> new Lease(found, source, true));
  }

  public synchronized void endApplication(ApplicationId app) {
    String id = app.toString();
    slots.values().stream()
        .filter(slot -> slot.application.equals(id))
        .toList()
        .forEach(this::evict);
  }

  @Override
  public void close() {
    lanes.close();
    MoreExecutors.shutdownAndAwaitTermination(deleter, Duration.ofSeconds(10));
  }

  /** It cannot be reached, or somebody deleted it behind the worker's back. */
  private boolean isLost(Path directory, Cacheable source) {
    try {
      return disks.isOnBrokenDisk(directory)
          || !disks.calls().on(directory, () -> Files.exists(content(directory, source)));
    } catch (IOException e) {
      return true;
    }
  }

  private Lease order(Cacheable source, Fetch fetch) {
    Slot slot = new Slot(source.key(), source.application());
    slots.put(slot.key, slot);
    slot.download =
        new FutureTask<>(() -> download(slot, source, fetch, disks.localDirs().size()), true);
    return new Lease(slot, source, false);
  }

  private void download(Slot slot, Cacheable source, Fetch fetch, int triesLeft) {
    Path cache = Disks.cacheDir(disks.nextLocalDir());
    Path draft = cache.resolve(UUID.randomUUID() + TEMPORARY);
    try {
      long bytes = disks.calls().on(draft, () -> fill(draft, source, fetch));
      publish(slot, draft, cache.resolve(slot.key), bytes);
      trim();
    } catch (IOException | RuntimeException | LinkageError | StackOverflowError e) {
      // The space comes back before the container's failure is known.
      disks.delete(draft);
      if (disks.probeDiskOf(cache) && triesLeft > 1) {
        download(slot, source, fetch, triesLeft - 1);
        return;
      }
      synchronized (this) {
        slots.remove(slot.key, slot);
      }
      slot.directory.completeExceptionally(
          new IOException("Cannot localize %s: %s".formatted(source.title(), Causes.describe(e))));
    }
  }

  private long fill(Path draft, Cacheable source, Fetch fetch)
      throws IOException, InterruptedException {
    FileTrees.passage(requireNonNull(draft.getParent()));
    Files.createDirectory(PrivateFiles.directory(draft).resolve(CONTENT));
    long bytes = fetch.into(content(draft, source), draft.resolve("download"));
    JsonFiles.writeUnflushed(draft.resolve(LABEL), new Label(bytes, source.application(), bootId));
    FileTrees.letPass(draft);
    return bytes;
  }

  private synchronized void publish(Slot slot, Path draft, Path directory, long bytes)
      throws IOException {
    if (slots.get(slot.key) != slot) {
      throw new InterruptedIOException("no container needs it any more");
    }
    // A disk that has been out of service may hold a copy that the cache does not know.
    if (disks.calls().on(directory, () -> FileFacts.exists(directory))) {
      discard(directory);
    }
    disks.keep(directory);
    disks.calls().on(draft, () -> Files.move(draft, directory, StandardCopyOption.ATOMIC_MOVE));
    admit(slot, directory, bytes);
  }

  private void admit(Slot slot, Path directory, long bytes) {
    // The download holds its container's credentials.
    slot.download = null;
    slot.waitingUsers.clear();
    slot.bytes = bytes;
    sharedBytes += slot.application.isEmpty() ? bytes : 0;
    slot.directory.complete(directory);
  }

  private synchronized void giveBack(Slot slot) {
    if (--slot.users > 0) {
      return;
    }
    Slot current = slots.get(slot.key);
    if (current != slot) {
      if (slot.stranded
          && (current == null || !slot.directory.join().equals(current.directory.getNow(null)))) {
        discard(slot.directory.join());
      }
    } else if (!slot.directory.isDone()) {
      evict(slot);
    } else if (slot.application.isEmpty()) {
      idle.add(slot);
      shrink();
    }
  }

  /** The cache also gives way on a disk that fills up: it keeps no more than is still free. */
  public void trim() throws IOException {
    long free = disks.localSum(File::getUsableSpace);
    synchronized (this) {
      freeBytes = free;
      shrink();
    }
  }

  private void shrink() {
    while (idle.size() > MAX_IDLE
        || (sharedBytes > Math.min(limitBytes, freeBytes) && !idle.isEmpty())) {
      evict(idle.iterator().next());
    }
  }

  private void evict(Slot slot) {
    slots.remove(slot.key);
    idle.remove(slot);
    if (slot.directory.isDone()) {
      sharedBytes -= slot.application.isEmpty() ? slot.bytes : 0;
      if (!slot.stranded) {
        discard(slot.directory.join());
      }
    } else {
      requireNonNull(slot.download).cancel(true);
    }
  }

  /** Frees the name at once, and deletes without holding up other containers. */
  private void discard(Path directory) {
    Path trash = directory.resolveSibling(UUID.randomUUID() + TEMPORARY);
    try {
      disks.calls().on(directory, () -> Files.move(directory, trash));
    } catch (IOException e) {
      disks.delete(directory);
    }
    deleter.execute(() -> disks.delete(trash));
  }

  private void recover(Path directory, Set<String> liveApps) {
    String name = directory.getFileName().toString();
    if (name.endsWith(TEMPORARY)) {
      discard(directory);
    } else if (name.matches("\\p{XDigit}{32}")) {
      Label label;
      try {
        label = JsonFiles.read(directory.resolve(LABEL), Label.class).orElse(null);
      } catch (IOException e) {
        // A running container may use it.
        LOG.warn("The cache leaves {} alone. {}", directory, e.getMessage());
        return;
      }
      if (label == null
          || !bootId.equals(label.bootId())
          || slots.containsKey(name)
          || !(label.application().isEmpty() || liveApps.contains(label.application()))) {
        discard(directory);
        return;
      }
      Slot slot = new Slot(name, label.application());
      slots.put(name, slot);
      admit(slot, directory, label.bytes());
      if (slot.application.isEmpty()) {
        idle.add(slot);
      }
    }
  }

  private static Path content(Path directory, Cacheable source) {
    return directory.resolve(CONTENT).resolve(source.fileName());
  }
}
