package dev.bobbin.placement.explain;

import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Progress;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.plan.Wait;
import java.util.List;
import java.util.Map;

/**
 * How attempts stand with the scheduler. Those that it does not hold are left out.
 *
 * @param answered how many of those asked about it got to, since it stops before it would delay a
 *     grant
 * @param lifeMs for how long this may be given to other readers too
 */
public record Standings(Map<AttemptId, Standing> byAttempt, int answered, long lifeMs)
    implements Reply {
  /**
   * One attempt's standing.
   *
   * @param queueShare its use as a fraction of its queue's guarantee
   * @param heard false while the attempt has not reported to this scheduler
   * @param unmetRequests how many requests wait, which may be more than {@code waits} lists
   */
  public record Standing(
      double queueShare,
      double clusterShare,
      int reservations,
      Resources reserved,
      int unmetRequests,
      List<Wait> waits,
      boolean heard,
      int containers,
      Resources used,
      Progress progress) {
    public static final Standing NONE =
        new Standing(0, 0, 0, Resources.NONE, 0, List.of(), true, 0, Resources.NONE, Progress.NONE);
  }
}
