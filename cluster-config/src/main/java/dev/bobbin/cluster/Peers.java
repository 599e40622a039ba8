package dev.bobbin.cluster;

import akka.cluster.Cluster;
import akka.cluster.ClusterEvent;
import akka.cluster.Member;
import akka.cluster.MemberStatus;
import com.google.common.collect.Streams;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which other manager an actor is probably on. A wrong guess costs a hop, since that manager's own
 * routes know better. While any member comes, goes or is unreachable, it makes no guess.
 */
final class Peers {
  private record Guesses(
      ClusterEvent.CurrentClusterState state,
      Map<String, String> byShard,
      @Nullable String oldest) {}

  private final Cluster cluster;
  private volatile @Nullable Guesses guesses;

  Peers(Cluster cluster) {
    this.cluster = cluster;
  }

  @Nullable String hostOf(Object key) {
    return current().byShard().get(Homes.shardOf(key));
  }

  @Nullable String ofScheduler() {
    return current().oldest();
  }

  @SuppressWarnings("ReferenceEquality") // Akka makes a new state for each change.
  private Guesses current() {
    ClusterEvent.CurrentClusterState state = cluster.state();
    Guesses known = guesses;
    if (known == null || known.state() != state) {
      known = guess(state);
      guesses = known;
    }
    return known;
  }

  private Guesses guess(ClusterEvent.CurrentClusterState state) {
    List<Member> members = Streams.stream(state.getMembers()).toList();
    if (members.size() < 2
        || !state.getUnreachable().isEmpty()
        || !members.stream().allMatch(member -> member.status().equals(MemberStatus.up()))) {
      return new Guesses(state, Map.of(), null);
    }
    Map<String, String> byShard = new HashMap<>();
    for (int shard = 0; shard < Homes.SHARDS; shard++) {
      String name = Integer.toString(shard);
      ifOther(Homes.homeOf(name, members, member -> member.address().hostPort()))
          .ifPresent(home -> byShard.put(name, home));
    }
    return new Guesses(
        state,
        byShard,
        ifOther(Collections.min(members, Comparator.comparingInt(Member::upNumber))).orElse(null));
  }

  private Optional<String> ifOther(Member member) {
    return Optional.of(member.address())
        .filter(address -> !address.equals(cluster.selfAddress()))
        .map(Object::toString);
  }
}
