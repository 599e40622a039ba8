package dev.bobbin.scheduler;

import static dev.bobbin.simulation.Bench.gb;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import dev.bobbin.simulation.QueueSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Preemption within one queue. */
class RivalsTest {
  private static final long GRACE_MS = Policy.DEFAULT.preemptionGraceMs() + 10_000;

  private final Bench bench = new Bench();

  @Test
  void aUserGetsTheirPartAndNoMore() {
    queue(false, 25);
    HandMaster ann = bench.app("a", "ann", 0).want(99, gb(1));
    HandMaster bob = bench.app("a", "bob", 0).want(99, gb(1));
    assertThat(ann.after(2000).last.warned()).hasSize(4);
    assertThat(bob.holds()).isZero();
    assertThat(settled(ann, bob)).containsExactly(4, 4);
    assertThat(ann.ended).hasSize(4).allMatch(exit -> exit.status() == Exit.PREEMPTED);
    assertThat(bob.ended).isEmpty();
  }

  @Test
  void aUserWhoMayHaveTheWholeQueueKeepsItAgainstAnyPriority() {
    queue(false, 100);
    HandMaster ann = bench.app("a", "ann", 0).want(99, gb(1));
    assertThat(settled(ann, bench.app("a", "bob", 5).want(99, gb(1)))).containsExactly(8, 0);
  }

  @Test
  void withPriorityFirstOnlyAHigherPriorityTakesContainers() {
    queue(true, 100);
    HandMaster low = bench.app("a", "ann", 1).want(99, gb(1));
    HandMaster peer = bench.app("a", "ann", 1).want(2, gb(1));
    HandMaster high = bench.app("a", "ann", 2).want(1, gb(3));
    assertThat(settled(low, peer, high)).containsExactly(5, 0, 1);
    assertThat(low.ended).hasSize(3);
  }

  @Test
  void aMasterIsNeverTaken() {
    queue(true, 100);
    HandMaster first = bench.managed("a", 8);
    assertThat(settled(bench.app("a", "ann", 9).want(1, gb(1)))).containsExactly(0);
    assertThat(first.app().outcome()).isNull();
    assertThat(first.app().attemptCount()).isEqualTo(1);
  }

  private void queue(boolean priorityFirst, int minimumUserPercent) {
    bench.queues(
        QueueSpec.queue("a", 100)
            .fifo(true)
            .userLimit(-1, minimumUserPercent)
            .policy(
                new QueuePolicy(
                    0,
                    Integer.MAX_VALUE,
                    Map.of(),
                    List.of(),
                    null,
                    new QueuePolicy.Rivalry(priorityFirst, 0.5))));
    bench.node("h1", "/r1", 8);
  }

  private List<Integer> settled(HandMaster... masters) {
    for (int round = 0; round < 3; round++) {
      bench.pass(GRACE_MS);
      Stream.of(masters).forEach(HandMaster::poll);
    }
    return Stream.of(masters).map(HandMaster::holds).toList();
  }
}
