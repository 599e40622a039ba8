package dev.bobbin.worker.node;

import com.google.common.primitives.Doubles;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;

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

  private final List<Path> local;
  private final List<Path> logs;
  private final boolean checked;
  private final double maxUtilizationPercent;
  private final long minFreeMb;
  private final double minHealthyShare;
  private final Duration checkInterval;
  private final AtomicInteger localTurn = new AtomicInteger();
  private final AtomicInteger logTurn = new AtomicInteger();
  private volatile Map<Path, String> faults = Map.of();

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

  public Path nextLocalDir() {
    return next(local, localTurn);
  }

  public Path nextLogDir() {
    return next(logs, logTurn);
  }

  public static Path userDir(Path localDir, String user) {
    return localDir.resolve("usercache").resolve(user);
  }

  public static Path appDir(Path localDir, String user, ApplicationId app) {
    return userDir(localDir, user).resolve("appcache").resolve(app.toString());
  }

  /** Examines every directory. The result says why too few are usable, if that is so. */
  public Optional<String> check() {
    if (!checked) {
      return Optional.empty();
    }
    Map<Path, String> found = new TreeMap<>();
    Stream.concat(local.stream(), logs.stream())
        .forEach(directory -> fault(directory).ifPresent(fault -> found.put(directory, fault)));
    faults = found;
    boolean enough =
        Stream.of(local, logs)
            .allMatch(
                group -> {
                  long good =
                      group.stream().filter(directory -> !found.containsKey(directory)).count();
                  return good > 0 && good >= minHealthyShare * group.size();
                });
    return enough ? Optional.empty() : Optional.of(String.join(" ", found.values()));
  }

  private Optional<String> fault(Path directory) {
    try {
      Files.delete(Files.createTempFile(Files.createDirectories(directory), ".probe", ""));
    } catch (IOException e) {
      return Optional.of("Cannot write in %s: %s.".formatted(directory, Causes.describe(e)));
    }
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
