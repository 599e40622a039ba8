package dev.bobbin.queue;

import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;

/**
 * How a queue treats the applications in it.
 *
 * @param userLimitFactor one user's limit as a multiple of the guarantee; negative for none
 * @param minimumUserPercent with several users waiting, each is held to an equal part, or to this
 * @param masterShare the fraction of the queue's maximum that masters may take
 * @param maxLifetimeMs 0 for no limit
 * @param maxContainer caps memory and vcores in one container
 */
public record QueueLimits(
    boolean fair,
    double userLimitFactor,
    double minimumUserPercent,
    double masterShare,
    boolean preemptable,
    int defaultPriority,
    long defaultLifetimeMs,
    long maxLifetimeMs,
    int maxApps,
    Resources maxContainer) {
  public static final QueueLimits DEFAULT =
      new QueueLimits(true, -1, 100, 0.5, true, 0, 0, 0, 10_000, Policy.DEFAULT.maximum());

  /** The largest container here, where the cluster's is this. */
  public Resources largestWithin(Resources cluster) {
    return Share.absolute(maxContainer).limitWithin(cluster, cluster);
  }
}
