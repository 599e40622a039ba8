package dev.bobbin.gateway.service.apps;

import dev.bobbin.model.Resources;
import dev.bobbin.model.Usage;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.Outcome;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * An application with its figures of this moment.
 *
 * @param current the current attempt, once it has reported
 * @param usage the total over all attempts
 */
public record AppStatus(
    AppView app,
    @Nullable AttemptReport current,
    float progress,
    int containers,
    Resources used,
    Usage usage,
    Standings.Standing standing) {
  /** From its row, and from what its attempt has told the scheduler. */
  static AppStatus listed(AppView app, Standings.Standing standing, long now) {
    AttemptReport current = null;
    Usage usage = app.earlier().usage();
    for (AttemptReport attempt : app.attempts()) {
      boolean isCurrent = attempt.id().number() == app.attemptCount();
      current = isCurrent ? attempt : current;
      usage =
          usage.plus(
              isCurrent && standing.progress().at() != 0
                  ? standing.progress().usageAt(now, standing.used())
                  : attempt.usage());
    }
    boolean active = current != null && current.outcome() == null;
    return new AppStatus(
        app,
        current,
        app.outcome() != null ? 1 : active ? standing.progress().done() : 0,
        active ? standing.containers() : 0,
        active ? standing.used() : Resources.NONE,
        usage,
        standing);
  }

  /** Why it ended; or why it waits, and why its last attempt failed. */
  public String diagnostics() {
    if (app.outcome() != null) {
      return app.outcome().diagnostics();
    }
    StringJoiner lines = new StringJoiner("\n");
    int others = standing.unmetRequests() - 1;
    standing.waits().stream()
        .findFirst()
        .ifPresent(
            wait ->
                lines.add(
                    wait.oneLine()
                        + (others > 0
                            ? " %d more requests wait: see \"bobbin why %s\"."
                                .formatted(others, app.id())
                            : "")));
    if (app.phase() == AppPhase.ACCEPTED) {
      app.reportOf(app.id().attempt(app.attemptCount() - 1))
          .map(AttemptReport::outcome)
          .ifPresent(failure -> lines.add("The previous attempt failed. " + failure.diagnostics()));
    }
    return lines.toString();
  }

  /** How an application that has ended came out. */
  public static String ending(Outcome outcome) {
    return switch (outcome.status()) {
      case SUCCEEDED -> "It succeeded.";
      case FAILED -> "It failed.";
      case KILLED -> "It was killed.";
      default -> "It has ended.";
    };
  }

  /** In one sentence. Its standing has the cause for each request. */
  public String whyItWaits() {
    if (app.outcome() != null) {
      return ending(app.outcome());
    }
    if (!standing.heard()) {
      return "Its attempt has not reported to the new scheduler. It keeps its containers, and gets no more until it does.";
    }
    if (standing.unmetRequests() > 0) {
      return "It waits for the scheduler.";
    }
    if (current == null || current.phase() == AttemptPhase.SCHEDULED) {
      return "Its request for a master is on its way to the scheduler.";
    }
    if (current.phase() == AttemptPhase.RUNNING) {
      return "It has all that it has asked for.";
    }
    return current.master() == null
        ? "Its unmanaged master has not registered yet."
        : "Its master has a container on %s, but has not registered yet. See \"bobbin logs %s\"."
            .formatted(current.master().grant().node(), app.id());
  }
}
