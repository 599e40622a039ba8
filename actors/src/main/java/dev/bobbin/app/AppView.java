package dev.bobbin.app;

import dev.bobbin.attempt.AttemptReport;
import dev.bobbin.entity.Reply;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of an application, short of its current attempt's live figures.
 *
 * @param version grows with every event
 * @param deadline when its lifetime ends, or 0
 * @param attempts the latest report of each attempt that has made one
 * @param retired it has ended, and so have all its containers
 * @param collecting its collector has not stopped yet
 */
public record AppView(
    AppId id,
    long version,
    Submission submission,
    Placement placement,
    long submittedAt,
    long deadline,
    AppPhase phase,
    int attemptCount,
    List<AttemptReport> attempts,
    @Nullable Outcome outcome,
    boolean retired,
    boolean collecting)
    implements Reply {
  public AttemptId currentAttempt() {
    return id.attempt(attemptCount);
  }

  public Optional<AttemptReport> reportOf(AttemptId attempt) {
    return attempts.stream().filter(report -> report.id().equals(attempt)).findFirst();
  }
}
