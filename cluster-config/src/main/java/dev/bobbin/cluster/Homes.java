package dev.bobbin.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import akka.actor.ActorRef;
import akka.cluster.Cluster;
import akka.cluster.ClusterEvent;
import akka.cluster.MemberStatus;
import akka.cluster.sharding.ShardCoordinator;
import com.google.common.collect.Streams;
import com.google.common.hash.Hashing;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import scala.collection.immutable.IndexedSeq;
import scala.concurrent.Future;

/**
 * Which manager hosts which shard. The same shard of every kind goes to the same manager, so an
 * application's actors talk without the network. When a manager comes or goes, only its own shards
 * move.
 */
final class Homes extends ShardCoordinator.AbstractShardAllocationStrategy {
  static final int SHARDS = 60;
  private static final int MOVED_AT_ONCE = 10;

  private final Cluster cluster;

  Homes(Cluster cluster) {
    this.cluster = cluster;
  }

  /** {@code key} is as in an {@link dev.bobbin.protocol.Address}. */
  static String shardOf(Object key) {
    int number =
        key instanceof AttemptId attempt
            ? attempt.app().number()
            : key instanceof AppId app ? app.number() : key.toString().hashCode();
    return Integer.toString(Math.floorMod(number, SHARDS));
  }

  /** The manager that draws the highest lot for the shard. */
  static <T> T homeOf(String shard, Collection<T> managers, Function<T, String> name) {
    return Collections.max(
        managers,
        Comparator.comparingLong(
            manager ->
                Hashing.murmur3_128()
                    .hashString(shard + " " + name.apply(manager), UTF_8)
                    .asLong()));
  }

  @Override
  public Future<ActorRef> allocateShard(
      ActorRef requester, String shard, Map<ActorRef, IndexedSeq<String>> hosted) {
    List<ActorRef> regions = hosted.keySet().stream().filter(this::isServing).toList();
    return Future.successful(
        regions.isEmpty()
            ? requester
            : homeOf(shard, regions, region -> addressOf(region).hostPort()));
  }

  @Override
  public Future<Set<String>> rebalance(
      Map<ActorRef, IndexedSeq<String>> hosted, Set<String> moving) {
    Set<String> astray = new HashSet<>();
    if (moving.isEmpty() && hosted.keySet().stream().allMatch(this::isServing)) {
      hosted.forEach(
          (region, shards) ->
              shards.foreach(
                  shard ->
                      astray.size() < MOVED_AT_ONCE
                          && !region.equals(
                              homeOf(shard, hosted.keySet(), other -> addressOf(other).hostPort()))
                          && astray.add(shard)));
    }
    return Future.successful(astray);
  }

  private boolean isServing(ActorRef region) {
    ClusterEvent.CurrentClusterState state = cluster.state();
    return Streams.stream(state.getMembers())
        .anyMatch(
            member ->
                member.address().equals(addressOf(region))
                    && member.status().equals(MemberStatus.up())
                    && !state.getUnreachable().contains(member));
  }

  private akka.actor.Address addressOf(ActorRef region) {
    return region.path().address().hasLocalScope()
        ? cluster.selfAddress()
        : region.path().address();
  }
}
