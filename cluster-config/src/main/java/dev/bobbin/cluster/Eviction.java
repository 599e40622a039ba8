package dev.bobbin.cluster;

import dev.bobbin.persistence.MemberTable.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Decides whom to evict, from two independent signs: whether Akka reaches a member, and whether its
 * beats reach the database. Both must fail for a quick eviction, so a busy machine causes none.
 */
final class Eviction {
  /** Unreachable and not beating: dead or paused. */
  static final long SILENT_MS = 1800;

  /** Reachable, but without the database, so it cannot serve its shards. */
  static final long WITHOUT_DATABASE_MS = 10_000;

  /** Beating but unreachable: a partition. The smaller side waits twice as long, and so loses. */
  static final long PARTITIONED_MS = 10_000;

  /** {@code silent}: the eviction holds only if the member has not beaten since. */
  record Verdict(Member member, boolean silent, String reason) {}

  private record Beat(long count, long since, boolean advanced) {}

  private final Map<Long, Beat> beats = new HashMap<>();
  private final Map<Long, Long> unreachableSince = new HashMap<>();

  private long observedAt;

  /** Whether the member's beats have been seen to advance, and lately. */
  boolean isBeating(Member member) {
    Beat beat = beats.get(member.uid());
    return beat != null && beat.advanced() && observedAt - beat.since() < SILENT_MS / 2;
  }

  /**
   * Takes one reading of the table.
   *
   * @param others every member but this one
   * @param reachable the members that Akka knows and reaches
   */
  List<Verdict> observe(List<Member> others, Set<Long> reachable, long now) {
    // After a gap, this manager or the database was away, and the others may have been too.
    if (now - observedAt > SILENT_MS / 2) {
      beats.clear();
      unreachableSince.clear();
    }
    observedAt = now;
    Set<Long> present = others.stream().map(Member::uid).collect(Collectors.toSet());
    beats.keySet().retainAll(present);

    unreachableSince.keySet().removeIf(uid -> reachable.contains(uid) || !present.contains(uid));
    long cutOff =
        others.stream()
            .filter(member -> member.joined() && !reachable.contains(member.uid()))
            .count();
    long partitionedMs = 2 * cutOff > others.size() + 1 ? 2 * PARTITIONED_MS : PARTITIONED_MS;
    List<Verdict> verdicts = new ArrayList<>();
    for (Member member : others) {
      Beat beat =
          beats.merge(
              member.uid(),
              new Beat(member.beats(), now, false),
              (old, latest) ->
                  old.count() == latest.count() ? old : new Beat(latest.count(), now, true));
      boolean reached = reachable.contains(member.uid());
      if (now - beat.since() >= (reached ? WITHOUT_DATABASE_MS : SILENT_MS)) {
        verdicts.add(
            new Verdict(
                member, true, reached ? "it has lost the database" : "it is dead or paused"));
      } else if (!reached
          && member.joined()
          && now - unreachableSince.computeIfAbsent(member.uid(), uid -> now) >= partitionedMs) {
        verdicts.add(new Verdict(member, false, "the network is partitioned"));
      }
    }
    return verdicts;
  }
}
