package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.persistence.MemberTable.Member;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class EvictionTest {
  private static final long STEP_MS = 200;
  private static final long NEVER = -1;

  private boolean connected = true;
  private final Eviction eviction = new Eviction();
  private final Map<Long, Member> others =
      new TreeMap<>(Map.of(1L, member(1, true, 0), 2L, member(2, true, 0)));
  private List<Eviction.Verdict> verdicts = List.of();
  private long now = 1_000_000;

  @Test
  void healthyMembersStay() {
    assertThat(untilAVerdict(Set.of(1L, 2L), Set.of(1L, 2L))).isEqualTo(NEVER);
  }

  @Test
  void aMemberThatGivesNoSignGoesQuickly() {
    connected = false;
    assertThat(untilAVerdict(Set.of(2L), Set.of(2L))).isEqualTo(Eviction.DEAD_MS);
    assertThat(verdicts)
        .containsExactly(new Eviction.Verdict(others.get(1L), true, "its process has ended"));
  }

  @Test
  void aMemberThatStillHasItsSessionGetsLonger() {
    assertThat(untilAVerdict(Set.of(2L), Set.of(2L)))
        .isBetween(Eviction.PAUSED_MS, Eviction.PAUSED_MS + STEP_MS);
  }

  @Test
  void aSlowManagerThatAkkaHasNotMetIsNotTakenForPaused() {
    others.put(1L, member(1, false, 0));
    assertThat(untilAVerdict(Set.of(2L), Set.of(2L))).isEqualTo(Eviction.WITHOUT_DATABASE_MS);
  }

  @Test
  void aReachableMemberWithoutTheDatabaseGetsLongest() {
    connected = false;
    assertThat(untilAVerdict(Set.of(2L), Set.of(1L, 2L))).isEqualTo(Eviction.WITHOUT_DATABASE_MS);
    assertThat(verdicts)
        .containsExactly(new Eviction.Verdict(others.get(1L), true, "it has lost the database"));
  }

  @Test
  void theLargerSideOfAPartitionEvictsFirst() {
    assertThat(untilAVerdict(Set.of(1L, 2L), Set.of(2L))).isEqualTo(Eviction.PARTITIONED_MS);
    assertThat(verdicts)
        .containsExactly(new Eviction.Verdict(others.get(1L), false, "the network is partitioned"));
  }

  @Test
  void theSmallerSideWaitsTwiceAsLong() {
    assertThat(untilAVerdict(Set.of(1L, 2L), Set.of())).isEqualTo(2 * Eviction.PARTITIONED_MS);
  }

  @Test
  void membersThatAreStillJoiningAreNotEvictedAndDoNotMakeASideLarger() {
    others.put(2L, member(2, false, 0));
    others.put(3L, member(3, false, 0));
    others.put(4L, member(4, false, 0));
    assertThat(untilAVerdict(Set.of(1L, 2L, 3L, 4L), Set.of(1L))).isEqualTo(NEVER);

    others.put(5L, member(5, true, 0));
    others.put(6L, member(6, true, 0));
    assertThat(untilAVerdict(others.keySet(), Set.of())).isEqualTo(2 * Eviction.PARTITIONED_MS);
  }

  @Test
  void aPartitionThatHealsIsForgotten() {
    for (int i = 0; i < 500; i++) {
      step(Set.of(1L, 2L), i % 40 == 0 ? Set.of(1L, 2L) : Set.of(2L));
      assertThat(verdicts).isEmpty();
    }
  }

  @Test
  void timeInWhichTheDatabaseOrThisManagerWasAwayCountsAgainstNobody() {
    step(Set.of(), Set.of());
    now += 3_600_000;
    assertThat(untilAVerdict(Set.of(), Set.of())).isGreaterThanOrEqualTo(Eviction.PAUSED_MS);
  }

  @Test
  void aMemberCountsAsBeatingOnlyOnceItsCountHasBeenSeenToGrow() {
    step(Set.of(1L), Set.of());
    assertThat(eviction.isBeating(others.get(1L))).isFalse();
    step(Set.of(1L), Set.of());
    assertThat(eviction.isBeating(others.get(1L))).isTrue();
    assertThat(eviction.isBeating(others.get(2L))).isFalse();
  }

  private long untilAVerdict(Set<Long> beating, Set<Long> reachable) {
    for (long elapsed = 0; elapsed < 100_000; elapsed += STEP_MS) {
      step(beating, reachable);
      if (!verdicts.isEmpty()) {
        return elapsed;
      }
    }
    return NEVER;
  }

  private void step(Set<Long> beating, Set<Long> reachable) {
    others.replaceAll(
        (uid, old) -> member(uid, old.joined(), old.beats() + (beating.contains(uid) ? 1 : 0)));
    now += STEP_MS;
    Set<Long> unreachable =
        others.keySet().stream()
            .filter(uid -> others.get(uid).joined() && !reachable.contains(uid))
            .collect(Collectors.toSet());
    verdicts = eviction.observe(List.copyOf(others.values()), reachable, unreachable, now);
  }

  private Member member(long uid, boolean joined, long beats) {
    return new Member(uid, "akka://bobbin@m" + uid, "m" + uid, joined, beats, connected);
  }
}
