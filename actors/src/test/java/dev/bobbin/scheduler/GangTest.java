package dev.bobbin.scheduler;

import static dev.bobbin.simulation.Bench.gb;
import static dev.bobbin.simulation.QueueSpec.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Exit;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppView;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import java.util.List;
import org.junit.jupiter.api.Test;

class GangTest {
  private static final Terms GANG = new Terms(true, 0, false);
  private final Bench bench = new Bench();

  @Test
  void twoGangsThatDoNotBothFitTakeTurnsWhole() {
    bench.node("h1", "/r", 3);
    bench.node("h2", "/r", 3);
    HandMaster first = bench.app("default", GANG).want(4, gb(1));
    HandMaster second = bench.app("default", GANG).want(4, gb(1));

    assertThat(List.of(first.holds(), second.holds())).containsExactly(4, 0);
    assertThat(second.why().cause())
        .isEqualTo(
            "its 4 containers start together, and the cluster has room for 2. It is behind %s.",
            first.id.app());
    first.finish(1);
    assertThat(second.holds()).isZero();
    first.finish(1);
    assertThat(second.holds()).isEqualTo(4);
  }

  @Test
  void smallWorkCannotStarveAGang() {
    bench.node("h1", "/r", 4);
    HandMaster small = bench.app("default").want(100, gb(1));
    HandMaster gang = bench.app("default", GANG).want(3, gb(1));

    small.finish(2);
    assertThat(small.holds()).isEqualTo(2);
    assertThat(small.why().behind()).containsExactly(gang.id.app());
    small.finish(1);
    assertThat(gang.holds()).isEqualTo(3);
  }

  @Test
  void heldRoomIsLentOnlyToWorkThatEndsInTimeAndTheLimitIsKept() {
    bench.node("h1", "/r", 4);
    HandMaster running = bench.app("default", new Terms(false, 100_000, false)).want(2, gb(1));
    HandMaster gang = bench.app("default", GANG).want(4, gb(1));
    HandMaster unlimited = bench.app("default").want(1, gb(1));
    HandMaster slow = bench.app("default", new Terms(false, 101_000, false)).want(1, gb(1));
    HandMaster quick = bench.app("default", new Terms(false, 60_000, false)).want(2, gb(1));

    assertThat(List.of(unlimited.holds(), slow.holds(), quick.holds())).containsExactly(0, 0, 2);
    assertThat(gang.why().remedy()).contains("it starts within 1m40s");
    assertThat(gang.after(103_000).holds()).isEqualTo(4);
    assertThat(running.poll().ended).hasSize(2).allMatch(Exit::ranOutOfTime);
  }

  @Test
  void theMasterOfWorkThatEndsInTimeGetsOnlyHeldRoomThatTheGangCanSpare() {
    bench.node("h1", "/r", 6);
    bench.app("default", new Terms(false, 100_000, false)).want(3, gb(1));
    HandMaster gang = bench.app("default", GANG).want(5, gb(1));
    Terms quick = new Terms(false, 60_000, false);

    assertThat(bench.started("default", quick).want(1, gb(1)).holds()).isOne();
    assertThat(bench.managed("default", quick).why().reason()).isEqualTo(Wait.Reason.RESERVED);
    assertThat(gang.after(103_000).holds()).isEqualTo(5);
  }

  @Test
  void aWaitingGangsMasterGivesWayToAnEarlierGangAndStartsAgain() {
    bench.node("h1", "/r", 4);
    HandMaster first = bench.started("default", GANG);
    HandMaster second = bench.started("default", GANG);
    first.want(3, gb(1));
    second.want(3, gb(1));

    assertThat(first.after(4000).holds()).isEqualTo(3);
    AppView waiting = second.app();
    assertThat(waiting.outcome()).isNull();
    assertThat(waiting.attempts().get(0).outcome().diagnostics()).endsWith(Exit.GAVE_WAY);
  }

  @Test
  void anApplicationWhoseMasterIsInTheWayMayFinish() {
    bench.node("h1", "/r", 4);
    HandMaster plain = bench.started("default", Terms.NONE);
    bench.app("default", GANG).want(4, gb(1));

    assertThat(plain.want(2, gb(1)).holds()).isEqualTo(2);
    assertThat(bench.app("default").want(1, gb(1)).holds()).isZero();
  }

  @Test
  void preemptionTakesAGangWholeAndForAGangOnlyWhatLetsItStart() {
    bench.node("h1", "/r", 4);
    bench.node("h2", "/r", 4);
    bench.queues(queue("a", 50), queue("b", 50));
    HandMaster wide = bench.app("a", GANG).want(8, gb(1));
    HandMaster tooLarge = bench.app("b", GANG).want(5, gb(1));
    assertThat(wide.after(20_000).holds()).isEqualTo(8);

    tooLarge.want(2, gb(1));
    assertThat(wide.after(20_000).ended)
        .hasSize(8)
        .allMatch(exit -> exit.status() == Exit.PREEMPTED);
    assertThat(tooLarge.holds()).isEqualTo(2);
  }

  @Test
  void aGangThatCanNeverFitIsRefusedButOneThatNeedsASickNodeWaits() {
    bench.node("h1", "/r", 4);
    bench.node("h2", "/r", 4).healthy = false;
    bench.pass(1100);
    HandMaster patient = bench.app("default", GANG).want(8, gb(1));
    HandMaster hopeless = bench.app("default", GANG);
    hopeless.send(List.of(Ask.anywhere(new RequestKey(1, 0), 3, gb(3))), List.of());
    bench.pass(1000);

    assertThat(hopeless.app().outcome().diagnostics())
        .contains("The gang of 3 containers", "the 2 nodes could hold only 2 of 3 GB");
    assertThat(patient.why().remedy()).contains("nodes in service");
    assertThat(bench.app("default").want(4, gb(1)).holds()).isEqualTo(4);
  }
}
