package dev.bobbin.scheduler;

import static dev.bobbin.protocol.Address.to;
import static dev.bobbin.simulation.Bench.gb;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.Exit;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Draining;
import dev.bobbin.protocol.NodeCommand.CancelDrain;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import dev.bobbin.simulation.SimWorker;
import dev.bobbin.simulation.SimWorker.Fault;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A large worker that starts nothing, beside a small one that works, and is used last for its GPU.
 */
class BadMachinesTest {
  private final Bench bench = new Bench();
  private final SimWorker good =
      bench.node("good", "/r1", new Resources(4096, 100, Map.of("gpu", 1L)), "");
  private final SimWorker bad = bench.node("bad", "/r1", 16);

  @ParameterizedTest
  @EnumSource(names = {"NO_JDK", "NO_ACCOUNT_FOR_ANN", "BLOCKED_PORT"})
  void itCostsOneRetryThatUsesNoAttemptAndTheNextJobNone(Fault fault) {
    bad.fault = fault;
    HandMaster first = bench.managed("default", 1);
    bench.pass(10_000);

    assertThat(masters(first.app())).containsExactly("bad", "good");
    assertThat(first.app().outcome()).isNull();
    assertThat(masters(bench.managed("default", 1).app())).containsExactly("good");
    assertThat(bench.view(bad).report()).startsWith("Set aside");
  }

  @ParameterizedTest
  @EnumSource(names = {"NO_JDK", "NO_ACCOUNT_FOR_ANN", "BLOCKED_PORT"})
  void aTaskThatCannotStartEndsAsInvalidAndItsReplacementGoesElsewhere(Fault fault) {
    bad.fault = fault;
    HandMaster master = bench.app("default").want(1, gb(1)).after(12_000);

    assertThat(master.ended).extracting(Exit::status).containsExactly(Exit.INVALID);
    assertThat(master.want(1, gb(1)).hosts()).containsExactly("bad", "good");
  }

  @Test
  void aMissingAccountSetsTheNodeAsideForThatUserAlone() {
    bad.fault = Fault.NO_ACCOUNT_FOR_ANN;
    bench.app("default").want(1, gb(1)).after(1100);

    assertThat(bench.app("default", "bob", 0).want(1, gb(1)).hosts()).containsExactly("bad");
    assertThat(bench.view(bad).shownPhase()).isEqualTo(NodePhase.RUNNING);
    HandMaster ann = bench.app("default").want(5, gb(1));
    assertThat(ann.hosts()).hasSize(4).containsOnly("good");
    assertThat(ann.why().reason()).isEqualTo(Wait.Reason.SET_ASIDE);
    assertThat(ann.why().cause()).contains("bad:1", "for user ann", "There is no account ann.");
    assertThat(ann.last.headroom().memoryMb()).isZero();
  }

  @Test
  void jobsThatFailByThemselvesSetNothingAside() {
    bad.fault = Fault.NO_FILE;
    for (int i = 0; i < 20; i++) {
      HandMaster job = bench.managed("default", 1);
      bench.pass(1100);
      assertThat(job.app().phase()).isEqualTo(AppPhase.FAILED);
    }

    assertThat(bench.view(bad).report()).isEmpty();
  }

  @Test
  void aMasterAvoidsTheNodeWhereItCrashedButNotForEver() {
    HandMaster job = bench.managed("default", "ann", 1, 3);
    bench.exitMaster(job.app(), 1);
    assertThat(masters(job.app())).containsExactly("bad", "good");

    Bench full = new Bench();
    full.node("a", "/r1", 4);
    full.app("default").want(4, gb(1));
    full.node("b", "/r1", 4);
    HandMaster crowded = full.managed("default", "ann", 1, 3);
    full.exitMaster(crowded.app(), 1);
    assertThat(masters(crowded.app())).containsExactly("b");
    full.pass(31_000);
    assertThat(masters(crowded.app())).containsExactly("b", "b");
  }

  @Test
  void itIsTriedWithOneContainerEverLessOftenAndTakenBackWhenThatStarts() {
    bad.fault = Fault.NO_JDK;
    bench.app("default").want(1, gb(1)).after(62_000);

    assertThat(bench.app("default").want(2, gb(1)).hosts()).containsExactly("bad", "good");
    bench.pass(62_000);
    assertThat(bench.view(bad).shownPhase()).isEqualTo(NodePhase.UNHEALTHY);

    bad.fault = Fault.NONE;
    bench.pass(62_000);
    HandMaster master = bench.app("default").want(10, gb(1));
    assertThat(master.hosts()).containsOnlyOnce("bad");
    assertThat(master.after(8000).holds()).isEqualTo(10);
    assertThat(bench.view(bad).report()).isEmpty();
  }

  @Test
  void aBlockedPortIsProbedAndCostsNoFurtherJob() {
    bad.fault = Fault.BLOCKED_PORT;
    bench.app("default").want(1, gb(1)).after(600_000);
    bench.restart();
    assertThat(bench.app("default").want(1, gb(1)).hosts()).containsExactly("good");

    bad.fault = Fault.NONE;
    bench.pass(12_000);
    assertThat(bench.view(bad).report()).isEmpty();
  }

  @Test
  void anOperatorCanTakeItBackAtOnce() {
    bad.fault = Fault.NO_JDK;
    bench.app("default").want(1, gb(1)).after(1100);
    bench.ask(to(bad.info.id()), new CancelDrain());

    assertThat(bench.view(bad).report()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"NO_JDK", "NO_ACCOUNT_FOR_ANN"})
  void mastersLeaveRoomForTasksOnTheNodesThatWork(Fault fault) {
    bad.fault = fault;
    for (int i = 0; i < 6; i++) {
      bench.managed("default", 1);
    }
    bench.pass(120_000);

    assertThat(bench.cluster().used().memoryMb()).isEqualTo(2048);
  }

  @Test
  void withNoBetterNodeTheJobFailsWithTheCause() {
    bad.fault = Fault.NO_JDK;
    good.fault = Fault.NO_JDK;
    HandMaster job = bench.managed("default", 1);
    bench.pass(5000);

    assertThat(job.app().outcome().diagnostics())
        .contains("failed after 3 attempts", "There is no JDK.");
  }

  @Test
  void blamelessFailuresAreBounded() {
    bad.fault = Fault.BLOCKED_PORT;
    good.fault = Fault.BLOCKED_PORT;
    HandMaster job = bench.managed("default", 1);
    bench.pass(300_000);

    assertThat(job.app().outcome().diagnostics())
        .contains("last 20 masters in a row", "Its port is closed.");
  }

  @Test
  void aSilentWorkerGetsNothingUntilItCallsAgain() {
    bad.halt();
    HandMaster master = bench.app("default").after(13_000).want(5, gb(1));

    assertThat(master.after(300_000).hosts()).hasSize(4).containsOnly("good");
    assertThat(master.last.clusterNodes()).isEqualTo(2);
    assertThat(bench.view(bad).shownPhase()).isEqualTo(NodePhase.UNHEALTHY);
    assertThat(bench.view(bad).report()).startsWith("Silent: no heartbeat since");
    bad.boot();
    assertThat(master.after(1000).hosts()).endsWith("bad");
  }

  @Test
  void aDrainedWorkerStaysOutThroughItsRestartsUntilTheDrainIsCancelled() {
    HandMaster holder = bench.app("default").want(1, gb(1)).after(1100);
    assertThat(((Draining) bench.ask(to(bad.info.id()), new Drain(5000, true))).apps())
        .containsExactly(holder.id.app());
    assertThat(holder.poll().last.clusterNodes()).isEqualTo(2);
    bench.pass(7000);
    bad.boot();
    bench.restart();

    HandMaster master = bench.app("default").want(5, gb(1)).after(5000);
    assertThat(master.hosts()).hasSize(4).containsOnly("good");
    assertThat(bad.isUp()).isTrue();
    assertThat(bench.view(bad).phase()).isEqualTo(NodePhase.DECOMMISSIONED);
    bench.ask(to(bad.info.id()), new CancelDrain());
    assertThat(master.poll().hosts()).endsWith("bad");
  }

  private static List<String> masters(AppView app) {
    return app.attempts().stream()
        .flatMap(attempt -> Stream.ofNullable(attempt.master()))
        .map(master -> master.grant().host())
        .toList();
  }
}
