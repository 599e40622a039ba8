package dev.bobbin.scheduler;

import static dev.bobbin.protocol.Address.to;
import static dev.bobbin.scheduler.Rows.labelled;
import static dev.bobbin.scheduler.Rows.row;
import static dev.bobbin.simulation.Bench.gb;
import static dev.bobbin.simulation.QueueSpec.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.Exit;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AttemptCommand.Allocate;
import dev.bobbin.protocol.NodeCommand.CancelDrain;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.protocol.NodeCommand.Relabel;
import dev.bobbin.protocol.NodeCommand.SetCapacity;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import dev.bobbin.simulation.SimWorker;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which nodes take containers: labels, health, silence and draining. */
class NodesTest {
  private final Bench bench = new Bench();
  private final SimWorker h1 = bench.node("h1", "/r1", 4);

  @Test
  void aLabelledNodeServesOnlyRequestsForItsLabel() {
    bench.node("h2", "/r1", Resources.of(8192, 8), "fast");
    assertThat(bench.app("default").want(9, gb(1)).hosts()).hasSize(4).containsOnly("h1");
    assertThat(bench.app("default").ask(labelled("fast", 9)).hosts()).hasSize(8).containsOnly("h2");
  }

  @Test
  void aLabelIsDividedAmongTheQueuesThatMayUseIt() {
    bench.queues(
        queue("a", 60).labels("fast"), queue("b", 20).labels("fast"), queue("c", 20).labels());
    HandMaster a = bench.app("a").ask(labelled("fast", 99));
    HandMaster b = bench.app("b").ask(labelled("fast", 99));
    bench.node("h2", "/r1", Resources.of(8192, 8), "fast");
    assertThat(List.of(a.holds(), b.holds())).containsExactly(6, 2);
    assertThat(
            bench.ask(
                to(bench.app("c").id),
                new Allocate(
                    0,
                    0,
                    List.of(labelled("fast", 1)),
                    List.of(),
                    List.of(),
                    List.of(),
                    List.of(),
                    "",
                    1)))
        .isEqualTo(
            new Refusal(
                Refusal.Kind.BAD_LABEL,
                "Queue root.c may not use the label \"fast\". Its labels: none."));
  }

  @Test
  void anUnhealthyNodeKeepsItsContainersAndTakesNoMoreUntilItRecovers() {
    HandMaster master = bench.app("default").want(1, gb(1));
    h1.healthy = false;
    assertThat(master.after(1100).last.changedNodes())
        .extracting(NodeView::phase)
        .containsExactly(NodePhase.UNHEALTHY);
    assertThat(master.want(1, gb(1)).after(5000).holds()).isEqualTo(1);
    h1.healthy = true;
    assertThat(master.after(1100).holds()).isEqualTo(2);
  }

  @Test
  void aSilentNodeTakesNothingLongBeforeItIsLost() {
    HandMaster master = bench.app("default").want(1, gb(1));
    h1.halt();
    assertThat(master.after(15_000).want(1, gb(1)).holds()).isEqualTo(1);
    assertThat(master.after(Policy.DEFAULT.nodeExpiryMs()).ended)
        .extracting(Exit::status)
        .containsExactly(Exit.ABORTED);
  }

  @Test
  void aDrainingNodeTakesNothingAndLeavesWhenItsApplicationsHaveEnded() {
    bench.node("h2", "/r1", 4);
    HandMaster master = bench.app("default").ask(row("h1", 1));
    bench.ask(to(h1.info.id()), new Drain(3_600_000, true));
    assertThat(master.ask(row("h1", 1)).hosts()).containsExactly("h1", "h2");
    master.finish(1).after(10_000);
    assertThat(h1.isUp()).as("it may still serve the application's shuffle files").isTrue();
    bench.ask(to(master.id.app()), new Kill(""));
    bench.pass(10_000);
    assertThat(h1.isUp()).isFalse();
  }

  @Test
  void aDrainThatRunsOutOfTimeAbortsWhatIsLeftEvenAcrossARestart() {
    HandMaster master = bench.app("default").want(1, gb(1));
    bench.ask(to(h1.info.id()), new Drain(20_000, true));
    bench.restart();
    assertThat(master.after(15_000).ended).isEmpty();
    assertThat(master.after(5000).ended).extracting(Exit::status).containsExactly(Exit.ABORTED);
    assertThat(h1.isUp()).isFalse();
  }

  @Test
  void aCancelledDrainTakesWorkAgain() {
    HandMaster master = bench.app("default").want(1, gb(1));
    bench.ask(to(h1.info.id()), new Drain(20_000, true));
    assertThat(master.want(1, gb(1)).holds()).isEqualTo(1);
    bench.ask(to(h1.info.id()), new CancelDrain());
    assertThat(master.after(30_000).holds()).isEqualTo(2);
  }

  @Test
  void anAttemptOnManyNodesHearsAtOnceOfContainersThatARestartLost() {
    bench.nodesAtOnce(
        IntStream.range(0, 200).boxed().collect(Collectors.toMap(i -> "n" + i, i -> 1)),
        host -> "/r2");
    HandMaster master = bench.app("default").want(204, gb(1)).after(2000);

    bench.reboot(h1);

    assertThat(master.after(5000).ended).hasSize(4).allMatch(exit -> exit.status() == Exit.ABORTED);
  }

  @Test
  void whatAnAdministratorSetsOutlastsRestartsAndSparesRunningContainers() {
    HandMaster master = bench.app("default").want(9, gb(1));
    bench.ask(to(h1.info.id()), new SetCapacity(Resources.of(2048, 8)));
    assertThat(master.finish(1).holds()).isEqualTo(3);
    bench.ask(to(h1.info.id()), new SetCapacity(Resources.of(6144, 8)));
    assertThat(master.holds()).isEqualTo(6);

    bench.ask(to(h1.info.id()), new Relabel("fast"));
    bench.restart();

    assertThat(master.finish(2).holds()).isEqualTo(4);
    assertThat(bench.app("default").ask(labelled("fast", 9)).holds()).isEqualTo(2);
  }

  @Test
  void aQueueKnowsSinceWhenItsOldestRequestHasWaited() {
    assertThat(bench.queue("root").waitingSince()).isZero();
    bench.app("default").want(5, gb(1));
    long since = bench.queue("root").waitingSince();

    bench.pass(90_000);
    bench.app("default").want(1, gb(1));

    assertThat(bench.queue("root.default").waitingSince()).isPositive().isEqualTo(since);
  }
}
