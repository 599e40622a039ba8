package dev.bobbin.cli.master;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Exit;
import dev.bobbin.wire.StartFault;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.jspecify.annotations.Nullable;

/** One piece of work, and whether and when it gets another try. */
final class Tries {
  /** A launch that workers keep refusing must not be tried for ever. */
  static final int MAX_FAILED_LAUNCHES = 3;

  /** Nor must a task whose containers the cluster keeps losing. Preemption does not count. */
  static final int MAX_LOSSES = 20;

  /** For a service. */
  static final int WITHOUT_END = Integer.MAX_VALUE;

  private static final long LONGEST_PAUSE_SECONDS = 60;
  private static final int MAX_REASON_CHARS = 1_000;

  /** The cluster took the container away, which says nothing about the command. */
  private static final Set<Integer> NOT_ITS_FAULT =
      Set.of(
          ContainerExitStatus.ABORTED,
          ContainerExitStatus.DISKS_FAILED,
          ContainerExitStatus.PREEMPTED,
          ContainerExitStatus.KILLED_BY_RESOURCEMANAGER,
          ContainerExitStatus.KILLED_BY_CONTAINER_SCHEDULER);

  /** {@code note} follows the name of what ended. */
  record Verdict(String note, boolean again, long pauseMs) {}

  private final int retries;
  private int failures;
  private int failedLaunches;
  private int losses;
  private int inARow;

  Tries(int retries, int failures) {
    this.retries = retries;
    this.failures = failures;
  }

  boolean areUsedUp() {
    return failures > retries;
  }

  /** Of an end that does not complete the work. */
  Verdict judge(int exitStatus, String diagnostics, @Nullable String launchError, long ranMs) {
    boolean endless = retries == WITHOUT_END;
    if (endless && ranMs > 1000 * LONGEST_PAUSE_SECONDS) {
      inARow = 0;
    }
    if (exitStatus == ContainerExitStatus.INVALID
        || (NOT_ITS_FAULT.contains(exitStatus) && launchError != null)) {
      String cause =
          exitStatus == ContainerExitStatus.INVALID ? diagnostics : requireNonNull(launchError);
      String what = "could not start: " + sentence(cause);
      // A large cluster has many broken machines, and each may cost one try.
      boolean again =
          StartFault.in(cause).isPresent()
              ? ++losses < MAX_LOSSES
              : ++failedLaunches < MAX_FAILED_LAUNCHES;
      return again
          ? new Verdict(what + " Trying again.", true, 0)
          : endless ? afterAPause(what + " Trying again") : new Verdict(what, false, 0);
    }
    if (NOT_ITS_FAULT.contains(exitStatus)) {
      String what = "lost its container: " + reason(exitStatus, diagnostics);
      return endless || exitStatus == ContainerExitStatus.PREEMPTED || ++losses < MAX_LOSSES
          ? new Verdict(what + " Running it again.", true, 0)
          : new Verdict("%s It has lost %d.".formatted(what, MAX_LOSSES), false, 0);
    }
    // A command that exits by itself has said why on stderr. Other ends need the cluster's words.
    String what =
        exitStatus >= 0 && !Exit.isOutOfTime(exitStatus, diagnostics)
            ? "exited with code " + exitStatus + "."
            : "failed: " + reason(exitStatus, diagnostics);
    if (endless) {
      return afterAPause(what + " Starting it again");
    }
    return ++failures > retries
        ? new Verdict(what, false, 0)
        : afterAPause("%s Retry %d of %d".formatted(what, failures, retries));
  }

  static String sentence(String text) {
    String line = text.strip().replaceAll("\\s+", " ");
    String cut = line.substring(0, Math.min(line.length(), MAX_REASON_CHARS));
    return cut.endsWith(".") ? cut : cut + ".";
  }

  private Verdict afterAPause(String note) {
    long seconds = Math.min(LONGEST_PAUSE_SECONDS, 1L << Math.min(inARow++, 6));
    return new Verdict("%s in %d s.".formatted(note, seconds), true, 1000 * seconds);
  }

  private static String reason(int exitStatus, String diagnostics) {
    return sentence(diagnostics.isBlank() ? "exit status " + exitStatus : diagnostics);
  }
}
