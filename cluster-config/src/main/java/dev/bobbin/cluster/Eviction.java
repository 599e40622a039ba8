package dev.bobbin.cluster;

import dev.bobbin.persistence.MemberTable.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Decides whom to evict. The more signs a member lacks, the sooner it goes: its beats in the
 * database, its session there, and its answers to Akka. A machine that is only busy keeps the
 * session.
 */
final class Eviction {
  /** No beats, no session and no answers. */
  static final long DEAD_MS = 1200;

  /** Only the session is left: it is paused, or its machine has gone without a word. */
  static final long PAUSED_MS = 3500;

  /** No beats, but Akka reaches it, or has not met it yet and so cannot say. */
  static final long WITHOUT_DATABASE_MS = 10_000;

  /** Readings further apart than this prove nothing about the time between them. */
  private static final long MAX_GAP_MS = 900;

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
    return beat != null && beat.advanced() && observedAt - beat.since() < MAX_GAP_MS;
  }

  /**
   * Takes one reading of the table.
   *
   * @param others every member but this one
   * @param reachable the members that Akka knows and reaches
   * @param unreachable those that it knows and does not reach
   */
  List<Verdict> observe(List<Member> others, Set<Long> reachable, Set<Long> unreachable, long now) {
    // After a gap, this manager or the database was away, and the others may have been too.
    if (now - observedAt > MAX_GAP_MS) {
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
    long joined = 1 + others.stream().filter(Member::joined).count();
    long partitionedMs = 2 * cutOff > joined ? 2 * PARTITIONED_MS : PARTITIONED_MS;
    List<Verdict> verdicts = new ArrayList<>();
    for (Member member : others) {
      Beat beat =
          beats.merge(
              member.uid(),
              new Beat(member.beats(), now, false),
              (old, latest) ->
                  old.count() == latest.count() ? old : new Beat(latest.count(), now, true));
      boolean reached = reachable.contains(member.uid());
      boolean dead = !reached && !member.connected();
      boolean paused = unreachable.contains(member.uid());
      if (now - beat.since() >= (dead ? DEAD_MS : paused ? PAUSED_MS : WITHOUT_DATABASE_MS)) {
        verdicts.add(
            new Verdict(
                member,
                true,
                dead
                    ? "its process has ended"
                    : reached ? "it has lost the database" : "it is paused or cut off"));
      } else if (!reached
          && member.joined()
          && now - unreachableSince.computeIfAbsent(member.uid(), uid -> now) >= partitionedMs) {
        verdicts.add(new Verdict(member, false, "the network is partitioned"));
      }
    }
    return verdicts;
  }
}
