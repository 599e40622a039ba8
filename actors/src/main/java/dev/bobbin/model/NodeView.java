package dev.bobbin.model;

import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;

/**
 * What the scheduler is told about a node.
 *
 * @param version counts the node's events
 * @param usable whether new containers may go there
 * @param registeredAt changes whenever the worker registers, so that the scheduler lists its
 *     containers to it again
 * @param silentSince when its worker last called, if it has missed many heartbeats; otherwise 0
 * @param onTrial as {@code setAside}, but it may have one container, to show that it works again
 * @param resized an administrator has set its capacity, so it may hold more than that
 */
public record NodeView(
    long version,
    NodeInfo info,
    NodePhase phase,
    boolean usable,
    String health,
    long changedAt,
    long registeredAt,
    long drainDeadline,
    long silentSince,
    List<SetAside> setAside,
    List<SetAside> onTrial,
    boolean resized) {

  /** The state that operators see. Masters get {@link #phase}, since its containers run on. */
  public NodePhase shownPhase() {
    return phase == NodePhase.RUNNING
            && (silentSince != 0
                || (!setAside.isEmpty()
                    && setAside.stream().anyMatch(entry -> entry.concerns(SetAside.EVERYBODY))))
        ? NodePhase.UNHEALTHY
        : phase;
  }

  /** All that is wrong with it. */
  public String report() {
    StringJoiner report = new StringJoiner(" ");
    if (silentSince != 0) {
      report.add(
          "Silent: no heartbeat since %s.".formatted(Instant.ofEpochSecond(silentSince / 1000)));
    }
    setAside.forEach(entry -> report.add(entry.describe(false)));
    onTrial.forEach(entry -> report.add(entry.describe(true)));
    return report.add(health).toString().strip();
  }
}
