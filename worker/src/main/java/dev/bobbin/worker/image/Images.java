package dev.bobbin.worker.image;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.localize.Cacheable;
import dev.bobbin.worker.localize.ResourceCache;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.FileTrees;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets images into the cache, by digest. One that took a login or came in an archive is its user's
 * alone.
 */
public final class Images {
  private static final Logger LOG = LoggerFactory.getLogger(Images.class);

  /** An unpacked image in the cache. */
  public record Copy(String key, String title) implements Cacheable {
    @Override
    public String fileName() {
      return "image";
    }

    @Override
    public String application() {
      return "";
    }
  }

  /** An image whose digest is known. */
  public record Found(Copy copy, ResourceCache.Fetch fetch) {}

  private final ImagePolicy policy;
  private final Logins logins;
  private final Duration patience;
  private final long maxMb;
  private final @Nullable ImageTools tools;
  private final String lack;

  /** A tag means the same for all of an application's containers here. */
  private final Cache<List<String>, String> digests =
      CacheBuilder.newBuilder().maximumSize(10_000).build();

  public Images(Settings settings) {
    patience = settings.get(WorkerKeys.PULL_PATIENCE);
    maxMb = settings.get(WorkerKeys.MAX_RESOURCE_MB);
    policy = new ImagePolicy(settings);
    logins = new Logins(settings.hadoop(), settings.get(WorkerKeys.RESOURCE_SCHEMES));
    ImageTools found = null;
    String missing = "%s has neither docker nor runc".formatted(WorkerKeys.RUNTIMES);
    try {
      found = policy.allowsImages() ? ImageTools.find() : null;
    } catch (IOException e) {
      missing = Causes.describe(e);
      LOG.warn("This worker cannot run images: {}.", missing);
    }
    tools = found;
    lack = missing;
  }

  public boolean canRun() {
    return tools != null;
  }

  /** Empty for a plain process. Throws if this worker may not, or cannot, run what it asks for. */
  public Optional<ImageRequest> requestIn(Map<String, String> environment) throws IOException {
    Optional<ImageRequest> request = policy.requestIn(environment);
    if (request.isPresent()) {
      tools();
    }
    return request;
  }

  /** With their real paths. */
  public List<ImageRequest.Mount> mountsOf(ImageRequest request, Account account)
      throws IOException {
    List<ImageRequest.Mount> mounts = new ArrayList<>();
    for (ImageRequest.Mount asked : request.mounts()) {
      ImageRequest.Mount mount = policy.allowed(asked);
      // Root mounts it, which must not get the account past a directory that is closed to it.
      if (account
              .command(List.of("test", "-e", mount.source().toString()))
              .start()
              .onExit()
              .join()
              .exitValue()
          != 0) {
        throw new IOException(
            "It cannot mount %s, which does not exist or is closed to %s."
                .formatted(asked.source(), account.name()));
      }
      mounts.add(mount);
    }
    return mounts;
  }

  /** It may ask a registry. {@code scratch} is a free name in a directory of the worker's own. */
  public CompletableFuture<Found> find(
      ImageRequest request,
      ApplicationId app,
      UserGroupInformation user,
      Map<String, Path> resources,
      Path scratch) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return search(request, app, user, resources, scratch);
          } catch (IOException | InterruptedException e) {
            throw new CompletionException(e);
          }
        },
        search -> Chores.daemons("image-search").newThread(search).start());
  }

  private Found search(
      ImageRequest request,
      ApplicationId app,
      UserGroupInformation user,
      Map<String, Path> resources,
      Path scratch)
      throws IOException, InterruptedException {
    Puller puller = new Puller(tools(), patience, maxMb);
    String name = request.name();
    if (request.archive().isPresent()) {
      Path archive = resources.get(request.archive().get());
      if (archive == null) {
        throw new IOException("The image %s names none of the container's files.".formatted(name));
      }
      return new Found(
          copy(name, "", Puller.digestOf(archive), user.getUserName()),
          (target, space) -> puller.load(archive, target, space));
    }
    String login = logins.read(request.login(), resources, user);
    String digest;
    try {
      digest =
          name.contains("@")
              ? name.substring(name.indexOf('@') + 1)
              : digests.get(
                  List.of(app.toString(), name),
                  () -> puller.resolve(name, login, PrivateFiles.directory(scratch)));
    } catch (ExecutionException e) {
      throw new IOException(
          "Cannot find the image %s: %s"
              .formatted(name, Causes.describe(requireNonNull(e.getCause()))));
    } finally {
      FileTrees.delete(scratch);
    }
    return new Found(
        copy(name, Puller.repositoryOf(name), digest, login.isEmpty() ? "" : user.getUserName()),
        (target, space) -> puller.pull(name, digest, login, target, space));
  }

  /** Also for a container that an earlier worker started under other settings. */
  public RuncBundle bundle(Path directory) {
    return new RuncBundle(tools == null ? "runc" : tools.runc(), directory);
  }

  private ImageTools tools() throws IOException {
    if (tools == null) {
      throw new IOException("This worker cannot run images: %s.".formatted(lack));
    }
    return tools;
  }

  private static Copy copy(String name, String repository, String digest, String owner) {
    return new Copy(Cacheable.keyOf("image", repository, digest, owner), "the image " + name);
  }
}
