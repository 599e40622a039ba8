package dev.bobbin.worker.node;

import com.google.common.primitives.Doubles;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.worker.store.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The local and log directories, YARN's layout inside them, and which of them are usable. */
public final class Disks {
  public static final String LOCAL_DIRS_KEY = "yarn.nodemanager.local-dirs";
  private static final String LOG_DIRS_KEY = "yarn.nodemanager.log-dirs";
  private static final String CHECKER = "yarn.nodemanager.disk-health-checker.";
  private static final String UTILIZATION_KEY =
      CHECKER + "max-disk-utilization-per-disk-percentage";
  private static final String FREE_SPACE_KEY = CHECKER + "min-free-space-per-disk-mb";

  /** Applications put these paths unquoted into commands, class paths and lists. */
  private static final Pattern UNSAFE = Pattern.compile("[\\s\"'`$\\\\;&|<>()*?,:{}\\[\\]]");

  private static final Logger LOG = LoggerFactory.getLogger(Disks.class);
  private static final long PATIENCE_SECONDS = 30;
  private static final Executor PROBERS =
      Executors.newCachedThreadPool(Chores.daemons("disk-probe"));

  /** A disk that is not {@code broken} is only full, and what it holds can still be read. */
  private record Fault(String text, boolean broken) {}

  private final List<Path> local;
  private final List<Path> logs;
  private final boolean checked;
  private final double maxUtilizationPercent;
  private final long minFreeMb;
  private final double minHealthyShare;
  private final Duration checkInterval;
  private final AtomicInteger localTurn = new AtomicInteger();
  private final AtomicInteger logTurn = new AtomicInteger();
  private final Map<Path, Fault> faults = new ConcurrentSkipListMap<>();
  private final Map<Path, CompletableFuture<Optional<Fault>>> probes = new ConcurrentHashMap<>();

  public Disks(Settings settings, Path workerDir) {
    local = directories(settings, LOCAL_DIRS_KEY, workerDir.resolve("local"));
    logs = directories(settings, LOG_DIRS_KEY, workerDir.resolve("logs"));
    checked = settings.flag(CHECKER + "enable", true);
    maxUtilizationPercent = decimal(settings, UTILIZATION_KEY, 100, 100);
    minFreeMb = settings.integer(FREE_SPACE_KEY, 128, 0);
    minHealthyShare = decimal(settings, CHECKER + "min-healthy-disks", 0.25, 1);
    checkInterval =
        settings.duration(CHECKER + "interval-ms", ChronoUnit.MILLIS, Duration.ofSeconds(10));
  }

  public Duration checkInterval() {
    return checkInterval;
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

  public Path nextLocalDir() {
    return next(local, localTurn);
  }

  public Path nextLogDir() {
    return next(logs, logTurn);
  }

  /** The size of the disks that hold these directories, each counted once. */
  public static long capacityBytes(List<Path> directories) {
    Map<Object, Long> byDevice = new HashMap<>();
    for (Path directory : directories) {
      try {
        byDevice.put(
            Files.getAttribute(FileTrees.passage(directory), "unix:dev"),
            directory.toFile().getTotalSpace());
      } catch (IOException e) {
        LOG.debug("{} does not count: {}", directory, Causes.describe(e));
      }
    }
    long bytes = byDevice.values().stream().mapToLong(Long::longValue).sum();
    // A limit that follows from this must not be zero for good because the disks are late.
    return bytes > 0 ? bytes : 1L << 50;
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
    return localDir.resolve("private").resolve(app.toString());
  }

  /** Whether the path is on a disk that could not be written when it was last examined. */
  public boolean isOnBrokenDisk(Path path) {
    return faults.entrySet().stream()
        .anyMatch(fault -> fault.getValue().broken() && path.startsWith(fault.getKey()));
  }

  /**
   * After a failure at the path, examines its disk without waiting for the next check. True if it
   * is broken.
   */
  public boolean probeDiskOf(Path path) {
    examine(all().filter(path::startsWith).toList());
    return isOnBrokenDisk(path);
  }

  /** What is wrong with the directories that are out of service. */
  public String report() {
    return faults.values().stream().map(Fault::text).collect(Collectors.joining(" "));
  }

  /** Examines every directory. The result says why too few are usable, if that is so. */
  public Optional<String> check() {
    examine(all().toList());
    boolean enough =
        Stream.of(local, logs)
            .allMatch(
                group -> {
                  long good =
                      group.stream().filter(directory -> !faults.containsKey(directory)).count();
                  return good > 0 && good >= minHealthyShare * group.size();
                });
    return enough ? Optional.empty() : Optional.of(report());
  }

  private Stream<Path> all() {
    return Stream.concat(local.stream(), logs.stream()).distinct();
  }

  /** Each on a thread of its own, so that a disk that hangs holds up no other. */
  private void examine(List<Path> directories) {
    if (!checked) {
      return;
    }
    Map<Path, CompletableFuture<Optional<Fault>>> answers = new HashMap<>();
    for (Path directory : directories) {
      Fault silent =
          new Fault(
              "The disk of %s has not answered for %d s.".formatted(directory, PATIENCE_SECONDS),
              true);
      answers.put(
          directory,
          probe(directory)
              .copy()
              .completeOnTimeout(Optional.of(silent), PATIENCE_SECONDS, TimeUnit.SECONDS));
    }
    answers.forEach((directory, answer) -> note(directory, answer.join()));
  }

  private CompletableFuture<Optional<Fault>> probe(Path directory) {
    return probes.compute(
        directory,
        (same, last) ->
            last != null && !last.isDone()
                ? last
                : CompletableFuture.supplyAsync(() -> fault(directory), PROBERS));
  }

  private void note(Path directory, Optional<Fault> fault) {
    if (fault.isPresent() && faults.put(directory, fault.get()) == null) {
      LOG.warn("New containers avoid {}. {}", directory, fault.get().text());
    } else if (fault.isEmpty() && faults.remove(directory) != null) {
      LOG.info("{} is in service again.", directory);
    }
  }

  private Optional<Fault> fault(Path directory) {
    try {
      Files.delete(Files.createTempFile(FileTrees.passage(directory), ".probe", ""));
    } catch (IOException e) {
      return Optional.of(
          new Fault("Cannot write in %s: %s.".formatted(directory, Causes.describe(e)), true));
    }
    return shortage(directory).map(text -> new Fault(text, false));
  }

  private Optional<String> shortage(Path directory) {
    long free = directory.toFile().getUsableSpace();
    double percent = 100 - 100.0 * free / directory.toFile().getTotalSpace();
    if (percent > maxUtilizationPercent) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "The disk of %s is %.0f%% full, and %s is %s.",
              directory,
              percent,
              UTILIZATION_KEY,
              maxUtilizationPercent));
    }
    if (free >> 20 < minFreeMb) {
      return Optional.of(
          "The disk of %s has %d MB free, and %s is %d."
              .formatted(directory, free >> 20, FREE_SPACE_KEY, minFreeMb));
    }
    return Optional.empty();
  }

  /** With no good directory, all are tried, so that a container fails with the true cause. */
  private List<Path> usable(List<Path> group) {
    List<Path> good = group.stream().filter(directory -> !faults.containsKey(directory)).toList();
    return good.isEmpty() ? group : good;
  }

  private Path next(List<Path> group, AtomicInteger turn) {
    List<Path> good = usable(group);
    return good.get(Math.floorMod(turn.getAndIncrement(), good.size()));
  }

  private static List<Path> directories(Settings settings, String key, Path fallback) {
    List<Path> directories =
        settings.list(key, List.of(fallback.toString())).stream()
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

  private static double decimal(Settings settings, String key, double fallback, int max) {
    Double value = Doubles.tryParse(settings.text(key).orElse(Double.toString(fallback)));
    if (value == null || !(value >= 0 && value <= max)) {
      throw settings.invalid(key, "a number from 0 to " + max);
    }
    return value;
  }
}
