package dev.bobbin.app;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Whether an application gets another attempt, and where that one should not run. */
final class Retries {
  /** Blameless failures use up no attempt, until this many in a row have come quickly. */
  static final int MAX_QUICK_BLAMELESS = 20;

  private static final long QUICK_MS = 600_000;

  private Retries() {}

  /** How the application ends after the failure of its current attempt, if it does. */
  static Optional<Outcome> end(AppState state, AttemptReport failed, long now) {
    Submission submission = requireNonNull(state.submission);
    int number = failed.id().number();
    List<AttemptReport> attempts =
        Stream.concat(state.reports.headMap(number).values().stream(), Stream.of(failed)).toList();
    long counted =
        Stream.concat(
                state.earlier.failedAt().stream(),
                attempts.stream()
                    .map(AttemptReport::outcome)
                    .filter(failure -> failure != null && !failure.blameless())
                    .map(failure -> requireNonNull(failure).at()))
            .filter(
                at -> submission.failureWindowMs() == 0 || now - at < submission.failureWindowMs())
            .count();
    boolean hopeless =
        attempts.size() >= MAX_QUICK_BLAMELESS
            && attempts.stream()
                .skip(attempts.size() - MAX_QUICK_BLAMELESS)
                .allMatch(Retries::isQuickAndBlameless);
    if (!submission.unmanaged() && counted < submission.maxAttempts() && !hopeless) {
      return Optional.empty();
    }
    return Optional.of(
        Outcome.failed(
            "Application %s failed after %d %s. %s%s"
                .formatted(
                    failed.id().app(),
                    number,
                    number == 1 ? "attempt" : "attempts",
                    hopeless
                        ? "The cluster failed its last %d masters in a row. "
                            .formatted(MAX_QUICK_BLAMELESS)
                        : "",
                    requireNonNull(failed.outcome()).diagnostics()),
            false,
            now));
  }

  /** The nodes of the masters that failed, but for those that ran and were taken away. */
  static List<NodeId> nodesToAvoid(AppState state) {
    return state.reports.values().stream()
        .filter(
            report ->
                report.outcome() != null
                    && !(report.outcome().blameless() && report.address() != null))
        .flatMap(report -> Stream.ofNullable(report.master()))
        .map(master -> master.grant().node())
        .distinct()
        .toList();
  }

  private static boolean isQuickAndBlameless(AttemptReport report) {
    Outcome outcome = report.outcome();
    return outcome != null
        && outcome.blameless()
        && !outcome.diagnostics().endsWith(Exit.GAVE_WAY)
        && (report.launchedAt() == 0 || outcome.at() - report.launchedAt() < QUICK_MS);
  }
}
