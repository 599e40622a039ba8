package dev.bobbin.gateway.core;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.model.AttemptId;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.queue.Queues;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** What this manager holds of the scheduler's books, from which it serves reads. */
final class SchedulerView {
  private static final int MAX_STANDINGS = 50_000;

  record Kept(Standings.Standing standing, long goodUntilNanos) {}

  /** By whether they have the nodes, and then the queues. */
  private final List<Latest<ClusterView>> clusters =
      Stream.generate(() -> new Latest<>(ClusterView::lifeMs)).limit(4).toList();

  /** The scheduler's word on how long its answers last, which holds for the queues too. */
  volatile long lifeMs;

  final Latest<Queues> queues = new Latest<>(unused -> lifeMs);

  /** One that is out of date still serves while the scheduler is away. */
  final Cache<AttemptId, Kept> standings =
      CacheBuilder.newBuilder()
          .maximumSize(MAX_STANDINGS)
          .expireAfterWrite(Duration.ofSeconds(30))
          .build();

  /** Lists take turns, so that each finds what the one before has fetched. */
  final Lock listing = new ReentrantLock(true);

  Latest<ClusterView> cluster(boolean withNodes, boolean withQueues) {
    return clusters.get((withNodes ? 2 : 0) + (withQueues ? 1 : 0));
  }

  void forget() {
    queues.forget();
    clusters.forEach(Latest::forget);
  }
}
