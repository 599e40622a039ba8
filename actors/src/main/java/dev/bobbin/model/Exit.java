package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a container ended, with YARN's exit statuses.
 *
 * @param use over its whole life; null from a worker that did not measure it
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"container", "status", "diagnostics", "use"})
public record Exit(ContainerKey container, int status, String diagnostics, @Nullable Use use) {
  public static final int INVALID = -1000;
  public static final int ABORTED = -100;
  public static final int DISKS_FAILED = -101;
  public static final int PREEMPTED = -102;
  public static final int OVER_MEMORY = -104;
  public static final int KILLED_BY_MASTER = -105;
  public static final int KILLED_BY_MANAGER = -106;
  public static final int APPLICATION_ENDED = -107;

  /** As from timeout(1), and with these first words. */
  public static final int OUT_OF_TIME = 124;

  public static final String OUT_OF_TIME_WORDS = "It reached its time limit";

  /** Why the master of a gang that waits was stopped. */
  public static final String GAVE_WAY =
      "The master gave its room to an earlier gang, and starts again after that.";

  /** What the exits in one message may say in all, before each further one is cut short. */
  private static final int MAX_CHARS_TOGETHER = 2 << 20;

  private static final int SHORT_CHARS = 100;

  public Exit(ContainerKey container, int status, String diagnostics) {
    this(container, status, diagnostics, null);
  }

  public Exit with(@Nullable Use measured) {
    return new Exit(container, status, diagnostics, measured);
  }

  public boolean ranOutOfTime() {
    return isOutOfTime(status, diagnostics);
  }

  public static boolean isOutOfTime(int status, String diagnostics) {
    return status == OUT_OF_TIME && diagnostics.startsWith(OUT_OF_TIME_WORDS);
  }

  /** Whether the cluster ended the container, through no fault of the application. */
  public boolean blamesCluster() {
    return status == ABORTED
        || status == DISKS_FAILED
        || status == PREEMPTED
        || status == KILLED_BY_MANAGER;
  }

  /** These exits, fit to travel in one message behind {@code earlier}. */
  public static List<Exit> bounded(Collection<Exit> exits, Collection<Exit> earlier) {
    if (exits.stream().allMatch(exit -> exit.diagnostics.length() <= SHORT_CHARS)) {
      return List.copyOf(exits);
    }
    long chars = earlier.stream().mapToLong(exit -> exit.diagnostics.length()).sum();
    List<Exit> bounded = new ArrayList<>();
    for (Exit exit : exits) {
      chars += exit.diagnostics.length();
      bounded.add(
          chars <= MAX_CHARS_TOGETHER
              ? exit
              : new Exit(
                  exit.container,
                  exit.status,
                  Diagnostics.start(exit.diagnostics, SHORT_CHARS),
                  exit.use));
    }
    return bounded;
  }
}
