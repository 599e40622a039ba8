package dev.bobbin.history;

import dev.bobbin.attempt.AttemptEvent.WaitChanged;
import dev.bobbin.model.Acl;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Use;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What one application used within a period, by UTC day. It counts, with its wait, on the day of
 * its outcome.
 */
final class Bill implements Walk.Listener {
  static final long DAY_MS = 86_400_000;
  private static final int NAME_CHARS = 100;

  /** Whose it is, and what it can be grouped by. It is stored with the application. */
  record Entry(
      String user,
      String queue,
      Acl viewers,
      String name,
      List<String> tags,
      Map<Long, Tally> days) {}

  private final long from;
  private final long to;
  private final Map<Long, Tally> days = new TreeMap<>();
  private long waitedMs;

  Bill(long from, long to) {
    this.from = from;
    this.to = to;
  }

  static long dayOf(long time) {
    return Math.floorDiv(time, DAY_MS);
  }

  @Override
  public void stretch(Stage stage, long since, long until, @Nullable WaitChanged why) {
    waitedMs += stage.isAWait() ? until - since : 0;
  }

  @Override
  public void life(Life life) {
    for (Life.Span span : life.spans()) {
      long end = Math.min(to, span.to());
      for (long at = Math.max(from, span.from()); at < end; ) {
        long next = Math.min(end, (dayOf(at) + 1) * DAY_MS);
        charge(on(at), life, span.size(), (next - at) / 1000.0);
        at = next;
      }
    }
    if ((life.failed() || life.wasPreempted()) && covers(life.until())) {
      on(life.until()).failedContainers += life.failed() ? 1 : 0;
      on(life.until()).preemptedContainers += life.wasPreempted() ? 1 : 0;
    }
  }

  /** Call once the walk is over. */
  Entry close(AppView app) {
    Outcome outcome = app.outcome();
    if (outcome != null && covers(outcome.at())) {
      on(outcome.at()).ended(waitedMs, outcome.status() == Outcome.FinalStatus.FAILED);
    }
    Submission submission = app.submission();
    for (Tally day : days.values()) {
      double wasted = day.measuredMbSeconds - day.usedMbSeconds;
      day.wastes =
          wasted <= 0
              ? List.of()
              : List.of(
                  new Tally.Waste(
                      app.id().number(),
                      Diagnostics.start(submission.name(), NAME_CHARS),
                      wasted,
                      days.size() == 1));
    }
    return new Entry(
        submission.user(),
        app.placement().queue(),
        submission.viewAcl(),
        submission.name(),
        submission.tags(),
        days);
  }

  private static void charge(Tally day, Life life, Resources size, double seconds) {
    double mbSeconds = size.memoryMb() * seconds;
    day.mbSeconds += mbSeconds;
    day.vcoreSeconds += size.vcores() * seconds;
    day.gpuSeconds += size.amountOf(Resources.GPU) * seconds;
    day.preemptedMbSeconds += life.wasPreempted() ? mbSeconds : 0;
    Use use = life.use();
    if (use != null && use.meanKb() >= 0) {
      day.measuredMbSeconds += mbSeconds;
      day.usedMbSeconds += use.meanKb() / 1024.0 * seconds;
      day.usedCoreSeconds += Math.max(0, use.meanCpu()) / 100.0 * seconds;
    }
  }

  private boolean covers(long time) {
    return time >= from && time < to;
  }

  private Tally on(long time) {
    return days.computeIfAbsent(dayOf(time), day -> new Tally());
  }
}
