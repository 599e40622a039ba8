package dev.bobbin.cluster.queues;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.bobbin.queue.Queues;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.SiteFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A site's queues.
 *
 * @param unsupported the keys or elements in its file that have no effect
 */
public record QueueFile(Queues queues, List<String> unsupported) {
  static final int MAX_DEPTH = 20;
  static final int MAX_QUEUES = 5000;

  /** Reads anew the file of the scheduler that the site names. */
  public static QueueFile load(Settings settings) {
    String scheduler = settings.get(ManagerKeys.SCHEDULER);
    if (!scheduler.matches("|.*\\.(Capacity|Fair|Fifo)Scheduler")) {
      throw settings.invalid(ManagerKeys.SCHEDULER, "one of YARN's own schedulers");
    }
    return isFair(settings)
        ? new FairFile(settings, fairFile(settings)).read()
        : new CapacityFile(settings, QueueKeys.load(settings)).read();
  }

  /** Reads a file of either kind, whatever its name, beside the site's other settings. */
  public static QueueFile read(Settings settings, Path file) {
    try {
      if (new String(SiteFiles.xml(file), ISO_8859_1).contains("<allocations")) {
        return new FairFile(settings, Optional.of(file)).read();
      }
    } catch (IOException e) {
      throw new SetupException("Cannot read %s: %s".formatted(file, Causes.describe(e)), e);
    }
    Map<String, String> keys = SiteFiles.read(file);
    if (keys.keySet().stream().noneMatch(key -> key.startsWith(QueueKeys.PREFIX))) {
      throw refuse(file, "it holds no property of a queue");
    }
    return new CapacityFile(settings, QueueKeys.of(settings, file.toString(), keys)).read();
  }

  /** From keys such as {@link #keys} gives. */
  public static QueueFile of(Settings settings, Map<String, String> keys) {
    return new CapacityFile(settings, QueueKeys.of(settings, "the scheduler's configuration", keys))
        .read();
  }

  /** What {@code capacity-scheduler.xml} and the site files say of the queues. */
  public static Map<String, String> keys(Settings settings) {
    return QueueKeys.inFiles(settings);
  }

  /** Whether the site changes its queues through the API, and not in a file. */
  public static boolean isEditable(Settings settings) {
    return !settings.get(ManagerKeys.QUEUE_STORE).equals("file") && !isFair(settings);
  }

  /** The queue files that lie in the configuration directory, by their names there. */
  public static List<Path> names(Settings settings) {
    return Stream.of("capacity-scheduler.xml", settings.get(ManagerKeys.FAIR_FILE))
        .map(Path::of)
        .filter(name -> !name.isAbsolute() && !name.normalize().startsWith(".."))
        .toList();
  }

  /**
   * When the file was last written, if it is one whose changes apply by themselves. Otherwise 0.
   */
  public static long changedAt(Settings settings) {
    return fairFile(settings)
        .filter(file -> isFair(settings))
        .map(file -> file.toFile().lastModified())
        .orElse(0L);
  }

  static void requireRoom(int count, String path, Function<String, SetupException> refuse) {
    if (count > MAX_QUEUES || path.chars().filter(c -> c == '.').count() > MAX_DEPTH) {
      throw refuse.apply("the limit is %d queues, nested %d deep".formatted(MAX_QUEUES, MAX_DEPTH));
    }
  }

  static SetupException refuse(Object source, String cause) {
    return new SetupException("Cannot use the queues in %s: %s.".formatted(source, cause));
  }

  private static boolean isFair(Settings settings) {
    return settings.get(ManagerKeys.SCHEDULER).endsWith(".FairScheduler");
  }

  private static Optional<Path> fairFile(Settings settings) {
    Path named = Path.of(settings.get(ManagerKeys.FAIR_FILE));
    return named.isAbsolute()
        ? Optional.of(named)
        : settings.directory().map(directory -> directory.resolve(named));
  }
}
