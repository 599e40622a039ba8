package dev.bobbin.whatif;

import dev.bobbin.model.AppId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link Question}.
 *
 * @param nodes how many were in service at the last submission
 * @param changedNodes in the changed run. If the fewest were sought, that number, or 0 if none is
 *     enough.
 * @param all over every application that was submitted in the period and has ended
 * @param jobs those that gain and lose most, the greatest gain first; or the one that was asked
 *     about
 * @param blind some of the {@code blindCount} whose forecast is uncertain
 * @param stuck some of those that never end in the last run
 */
public record Forecast(
    long since,
    long until,
    int nodes,
    int changedNodes,
    Group all,
    List<Group> queues,
    List<JobRow> jobs,
    int blindCount,
    List<JobRow> blind,
    List<JobRow> stuck) {
  /** {@code changed} is null if nothing was. */
  public record Group(
      String queue,
      int applications,
      Figures recorded,
      Figures unchanged,
      @Nullable Figures changed) {}

  /**
   * Times are of the applications that end.
   *
   * @param totalMs from the first submission to the last end
   * @param use the share of the cluster's memory that they held during that time
   */
  public record Figures(
      long totalMs,
      long meanTimeMs,
      long meanWaitMs,
      long p95WaitMs,
      double use,
      long preempted,
      int neverEnd) {}

  /**
   * A time is -1 for a run in which it never ends. {@code note} says why, or why the forecast is
   * blind.
   */
  public record JobRow(
      AppId id,
      String name,
      String queue,
      long recordedMs,
      long unchangedMs,
      long changedMs,
      long recordedWaitMs,
      long unchangedWaitMs,
      long changedWaitMs,
      String note) {}

  /** For a reader who may view only the one application. */
  public Forecast withJobsAlone() {
    Figures none = new Figures(0, 0, 0, 0, 0, 0, 0);
    return new Forecast(
        since,
        until,
        nodes,
        changedNodes,
        new Group("", 0, none, none, null),
        List.of(),
        jobs,
        0,
        List.of(),
        List.of());
  }
}
