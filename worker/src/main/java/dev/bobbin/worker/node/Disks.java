package dev.bobbin.worker.node;

import com.google.common.collect.Iterables;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.os.FileTrees;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The local and log directories, YARN's layout inside them, and which of them are usable. */
public final class Disks {

  /** Applications put these paths unquoted into commands, class paths and lists. */
  private static final Pattern UNSAFE = Pattern.compile("[\\s\"'`$\\\\;&|<>()*?,:{}\\[\\]]");

  private static final Logger LOG = LoggerFactory.getLogger(Disks.class);

  private final List<Path> local;
  private final List<Path> logs;
  private final DiskCalls calls = new DiskCalls();
  private final DiskChecks checks;
  private final AtomicInteger localTurn = new AtomicInteger();
  private final AtomicInteger logTurn = new AtomicInteger();

  public Disks(Settings settings, Path workerDir) {
    local = directories(settings, WorkerKeys.LOCAL_DIRS, workerDir.resolve("local"));
    logs = directories(settings, WorkerKeys.LOG_DIRS, workerDir.resolve("logs"));
    checks = new DiskChecks(settings, calls);
  }

  public Duration checkInterval() {
    return checks.interval();
  }

  /** For whatever touches these directories and must not hang with one of their disks. */
  public DiskCalls calls() {
    return calls;
  }

  public List<Path> localDirs() {
    return local;
  }

  public List<Path> logDirs() {
    return logs;
  }

  public List<Path> usableLocalDirs() {
    return usable(local);
  }

  public List<Path> usableLogDirs() {
    return usable(logs);
  }

  /** How many of these directories are out of service. */
  public int badAmong(List<Path> directories) {
    return directories.size() - checks.good(directories).size();
  }

  /** Those that exist of the usable directories and of {@code others}. */
  public List<Path> existing(List<Path> others) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path directory : Iterables.concat(usableLocalDirs(), usableLogDirs(), others)) {
      if (calls.orElse(directory, () -> Files.isDirectory(directory), false)) {
        found.add(directory);
      }
    }
    return found;
  }

  public Path nextLocalDir() {
    return next(local, localTurn);
  }

  public Path nextLogDir() {
    return next(logs, logTurn);
  }

  /** Deletes a tree now or, if its disk is broken, when that recovers. */
  public void delete(Path path) {
    try {
      calls.run(path, () -> FileTrees.delete(path));
    } catch (IOException e) {
      LOG.debug("Cannot delete {} yet: {}", path, Causes.describe(e));
    }
    checks.deleteOnRecovery(path);
  }

  /** Takes back a {@link #delete} that waits for its disk, since the name is in use again. */
  public void keep(Path path) {
    checks.keep(path);
  }

  /** The bytes on disk of each of the trees that exists, on a disk that works. */
  public Map<Path, Long> sizes(List<Path> trees) throws IOException {
    Map<Path, List<Path>> byDisk =
        working(trees).stream()
            .collect(
                Collectors.groupingBy(
                    tree -> all().filter(tree::startsWith).findFirst().orElse(tree)));
    Map<Path, Long> sizes = new HashMap<>();
    for (Map.Entry<Path, List<Path>> disk : byDisk.entrySet()) {
      sizes.putAll(calls.orElse(disk.getKey(), () -> FileTrees.sizes(disk.getValue()), Map.of()));
    }
    return sizes;
  }

  /** Adds up a figure of the local disks that work, such as their free space. */
  public long localSum(ToLongFunction<File> figure) throws IOException {
    long sum = 0;
    for (Path disk : working(local)) {
      sum += calls.orElse(disk, () -> figure.applyAsLong(disk.toFile()), 0L);
    }
    return sum;
  }

  /** The size of the disks that hold these directories, each counted once. */
  public long capacityBytes(List<Path> directories) {
    Map<Object, Long> byDevice = new HashMap<>();
    for (Path directory : directories) {
      try {
        byDevice.put(
            calls.on(directory, () -> Files.getAttribute(FileTrees.passage(directory), "unix:dev")),
            calls.on(directory, directory.toFile()::getTotalSpace));
      } catch (IOException e) {
        LOG.debug("{} does not count: {}", directory, Causes.describe(e));
      }
    }
    long bytes = byDevice.values().stream().mapToLong(Long::longValue).sum();
    // A limit that follows from this must not be zero for good because the disks are late.
    return bytes > 0 ? bytes : 1L << 50;
  }

  /** The directories of a local disk that are the worker's alone, and that every start may need. */
  public static List<Path> layoutOf(Path localDir) {
    return List.of(localDir.resolve("usercache"), privateDir(localDir), cacheDir(localDir));
  }

  public static Path cacheDir(Path localDir) {
    return localDir.resolve("filecache");
  }

  public static Path privateDir(Path localDir) {
    return localDir.resolve("private");
  }

  public static Path userDir(Path localDir, String user) {
    return localDir.resolve("usercache").resolve(user);
  }

  public static Path appDir(Path localDir, String user, ApplicationId app) {
    return userDir(localDir, user).resolve("appcache").resolve(app.toString());
  }

  /** The local directory that holds a container's working directory. */
  public static Path localDirOf(Path workDir) {
    return workDir.resolve("../../../../..").normalize();
  }

  /** The log directory that holds a container's own. */
  public static Path logDirOf(Path containerLogDir) {
    return containerLogDir.resolve("../..").normalize();
  }

  /** What the worker keeps for an application on one disk, out of its containers' reach. */
  public static Path privateDir(Path localDir, ApplicationId app) {
    return privateDir(localDir).resolve(app.toString());
  }

  /** Whether the path is on a disk that could not be written when it was last examined. */
  public boolean isOnBrokenDisk(Path path) {
    return checks.brokenDiskOf(path).isPresent();
  }

  /**
   * After a failure at the path, examines its disk without waiting for the next check. True if it
   * is broken.
   */
  public boolean probeDiskOf(Path path) {
    checks.examine(all().filter(path::startsWith).toList());
    return isOnBrokenDisk(path);
  }

  /** What is wrong with the directories that are out of service. */
  public String report() {
    return checks.report();
  }

  /** Examines every directory. The result says why too few are usable, if that is so. */
  public Optional<String> check() {
    checks.examine(all().toList());
    return checks.hasEnough(local) && checks.hasEnough(logs)
        ? Optional.empty()
        : Optional.of(report());
  }

  private Stream<Path> all() {
    return Stream.concat(local.stream(), logs.stream()).distinct();
  }

  private List<Path> working(List<Path> group) {
    return group.stream().filter(directory -> !isOnBrokenDisk(directory)).toList();
  }

  /** With no good directory, all are tried, so that a container fails with the true cause. */
  private List<Path> usable(List<Path> group) {
    List<Path> good = checks.good(group);
    return good.isEmpty() ? group : good;
  }

  private Path next(List<Path> group, AtomicInteger turn) {
    List<Path> good = usable(group);
    return good.get(Math.floorMod(turn.getAndIncrement(), good.size()));
  }

  private static List<Path> directories(
      Settings settings, Setting<List<String>> key, Path fallback) {
    List<Path> directories =
        settings.find(key).orElse(List.of(fallback.toString())).stream()
            .map(name -> Path.of(name.replaceFirst("^file:", "")).toAbsolutePath().normalize())
            .distinct()
            .toList();
    if (directories.isEmpty()) {
      throw settings.invalid(key, "a list of directories");
    }
    for (Path directory : directories) {
      Matcher unsafe = UNSAFE.matcher(directory.toString());
      if (unsafe.find()) {
        throw new SetupException(
            "Containers cannot use %s: applications hand its path to the shell unquoted, and it holds \"%s\". Choose another --data, or set %s."
                .formatted(directory, unsafe.group(), key));
      }
    }
    return directories;
  }
}
