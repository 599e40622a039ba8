package dev.bobbin.node;

import static dev.bobbin.entity.EntityKit.RESTART;
import static dev.bobbin.entity.EntityKit.then;
import static dev.bobbin.entity.Samples.APP;
import static dev.bobbin.entity.Samples.ATTEMPT;
import static dev.bobbin.entity.Samples.COLLECTOR;
import static dev.bobbin.entity.Samples.INFO;
import static dev.bobbin.entity.Samples.NODE;
import static dev.bobbin.entity.Samples.VIEW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.entity.EntityKit;
import dev.bobbin.entity.Samples;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.CancelDrain;
import dev.bobbin.protocol.NodeCommand.CleanUpApp;
import dev.bobbin.protocol.NodeCommand.CollectorKnown;
import dev.bobbin.protocol.NodeCommand.CollectorReported;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.protocol.NodeCommand.Heartbeat;
import dev.bobbin.protocol.NodeCommand.MasterStarted;
import dev.bobbin.protocol.NodeCommand.NodeTick;
import dev.bobbin.protocol.NodeCommand.Probed;
import dev.bobbin.protocol.NodeCommand.RegisterNode;
import dev.bobbin.protocol.NodeCommand.Relabel;
import dev.bobbin.protocol.NodeCommand.SetCapacity;
import dev.bobbin.protocol.NodeCommand.Settled;
import dev.bobbin.protocol.NodeCommand.StartFailed;
import dev.bobbin.protocol.NodeCommand.StartWorked;
import dev.bobbin.protocol.NodeCommand.StopContainers;
import dev.bobbin.protocol.NodeCommand.UnregisterNode;
import dev.bobbin.protocol.NodeCommand.Unstarted;
import dev.bobbin.protocol.NodeCommand.VerifyContainers;
import dev.bobbin.protocol.NodeCommand.ViewNoted;
import dev.bobbin.protocol.NodeCommand.WakeNode;
import dev.bobbin.protocol.NodeOrders;
import dev.bobbin.protocol.SchedulerCommand.UpdateNode;
import dev.bobbin.protocol.Stamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class NodeManagerTest {
  private static final List<ContainerKey> ONE = List.of(ATTEMPT.container(2));
  private static final RegisterNode REGISTER =
      new RegisterNode(INFO, List.of(), List.of(), List.of());
  private static final List<Object> RUNNING = List.of(REGISTER, beat(0, true));
  private static final List<Object> LOST =
      then(RUNNING, Duration.ofMinutes(10), new NodeTick(), Duration.ofSeconds(10), new NodeTick());

  private static EntityKit<?> kit;

  @BeforeAll
  static void start() {
    kit = new EntityKit<>(Kind.NODE, around -> new NodeManager(NODE, Policy.DEFAULT, around));
  }

  @AfterAll
  static void stop() {
    kit.close();
  }

  @TestFactory
  Stream<DynamicTest> everyCommandInEveryState() {
    return kit.everyCase(
        Map.of(
            "NEW",
            List.of(),
            "RUNNING",
            RUNNING,
            "UNHEALTHY",
            List.of(REGISTER, beat(0, false)),
            "DRAINING",
            then(RUNNING, new Drain(60_000, true)),
            "DRAINED",
            then(RUNNING, new Drain(0, true)),
            "LOST",
            LOST,
            "SHUTDOWN",
            then(RUNNING, new UnregisterNode())),
        EntityKit.named(
            List.of(
                REGISTER,
                beat(1, true),
                new UnregisterNode(),
                new Drain(60_000, true),
                new CancelDrain(),
                new Relabel("fast"),
                new SetCapacity(INFO.capacity()),
                new NodeCommand.SetAttributes(Map.of("rm.yarn.io/zone", "a")),
                new StartFailed("", "no JDK"),
                new StartWorked("ann"),
                new Unstarted(ATTEMPT, ONE, false),
                new Probed("refused"),
                new Settled(ONE, ONE, null),
                new StopContainers(ONE),
                new VerifyContainers(ONE, ONE, null),
                new CleanUpApp(APP),
                new NodeCommand.Shrink(
                    new Allocation(ONE.get(0), Samples.grant(RequestKey.MASTER), false), "ann"),
                new ViewNoted(VIEW, 0, List.of()),
                new MasterStarted(ATTEMPT, "ann"),
                new CollectorReported(APP, 1, COLLECTOR),
                new CollectorKnown(APP, COLLECTOR, null),
                new WakeNode(),
                new NodeTick()),
            "unhealthy",
            beat(1, false)),
        """
        RegisterNode      | RUNNING UNHEALTHY DRAINING | > Done
        RegisterNode      | *                          | NodeRegistered > Done
        Heartbeat         | UNHEALTHY                  | HealthChanged > NodeOrders
        Heartbeat         | *                          | > NodeOrders
        unhealthy         | RUNNING DRAINING           | HealthChanged > NodeOrders
        unhealthy         | *                          | > NodeOrders
        UnregisterNode    | RUNNING UNHEALTHY DRAINING | NodeLeft > Done
        UnregisterNode    | *                          | > Done
        Drain             | RUNNING UNHEALTHY          | DrainStarted KeptOut > Draining
        Drain             | DRAINING                   | DrainStarted > Draining
        Drain             | *                          | > INVALID
        CancelDrain       | DRAINING DRAINED           | DrainCancelled > Restored
        CancelDrain       | NEW                        | > INVALID
        CancelDrain       | *                          | > Restored
        Relabel           | NEW                        | > INVALID
        Relabel           | *                          | Relabelled > Done
        SetCapacity       | NEW                        | > INVALID
        SetCapacity       | *                          | CapacitySet > Done
        SetAttributes     | NEW                        | > INVALID
        SetAttributes     | *                          | AttributesSet > Done
        StartFailed       | RUNNING UNHEALTHY DRAINING | PutAside
        MasterStarted     | *                          | CollectorWanted
        CollectorReported | *                          | CollectorRegistering
        """);
  }

  @Test
  void aRepeatedHeartbeatGetsTheSameOrdersAndAnyOtherIdResynchronises() {
    kit.given(then(RUNNING, new StopContainers(ONE)));
    NodeOrders orders = orders(beat(1, true));
    assertThat(orders.stop()).isEqualTo(ONE);
    assertThat(orders(beat(1, true))).isEqualTo(orders);
    assertThat(orders(beat(7, true)).action()).isEqualTo(NodeOrders.Action.RESYNC);
  }

  @Test
  void afterRecoveryTheWorkerRegistersAgainAndADrainedOneShutsDown() {
    kit.given(then(RUNNING, RESTART));
    assertThat(orders(beat(1, true)).action()).isEqualTo(NodeOrders.Action.RESYNC);
    kit.given(then(RUNNING, new Drain(0, true), RESTART));
    assertThat(orders(beat(1, true)).action()).isEqualTo(NodeOrders.Action.SHUTDOWN);
  }

  @Test
  void aHealthyNodesReportIsKeptAndRewordedAtMostOnceAMinute() {
    kit.given(RUNNING);
    assertThat(shownAfter(1, "A disk has 9 MB free.")).isEqualTo("A disk has 9 MB free.");
    assertThat(shownAfter(2, "A disk has 8 MB free.")).isEqualTo("A disk has 9 MB free.");
    kit.step(Duration.ofMinutes(1));
    assertThat(shownAfter(3, "A disk has 7 MB free.")).isEqualTo("A disk has 7 MB free.");
    assertThat(shownAfter(4, "")).isEmpty();
  }

  private static String shownAfter(int responseId, String report) {
    kit.step(new Heartbeat(responseId, true, report, List.of(), List.of()));
    return kit.sent.stream()
        .filter(UpdateNode.class::isInstance)
        .map(sent -> ((UpdateNode) sent).view().health())
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  @Test
  void aNodeWithoutTheMasterKeepsTheLatestCollectorInMemoryAndTellsItsWorkerOnce() {
    CollectorData first = COLLECTOR.stamped(new Stamp(1, 1));
    CollectorData second = COLLECTOR.stamped(new Stamp(1, 2));
    kit.given(then(RUNNING, new Heartbeat(1, true, "", ONE, List.of())));
    List<Object> journal = kit.events();
    kit.step(new Settled(ONE, List.of(), first));
    assertThat(orders(beat(2, true)).collectors()).isEqualTo(Map.of(APP, first));
    kit.step(new VerifyContainers(ONE, List.of(), second));
    kit.step(new CollectorKnown(APP, first, null));
    assertThat(orders(beat(3, true)).collectors()).isEqualTo(Map.of(APP, second));
    assertThat(orders(beat(4, true)).collectors()).isEmpty();
    kit.step(new CleanUpApp(APP));
    kit.step(new Settled(ONE, List.of(), second));
    assertThat(orders(beat(5, true)).collectors()).isEmpty();
    assertThat(kit.events()).isEqualTo(journal);
  }

  @Test
  void theMastersNodeJournalsTheCollector() {
    kit.given(
        then(
            RUNNING,
            new MasterStarted(ATTEMPT, "ann"),
            new CollectorKnown(APP, COLLECTOR, null),
            RESTART,
            REGISTER));
    assertThat(kit.events()).contains(new NodeEvent.CollectorLearned(APP, COLLECTOR));
    assertThat(orders(beat(0, true)).collectors()).isEqualTo(Map.of(APP, COLLECTOR));
  }

  @Test
  void aCompletionIsAcknowledgedOnlyOnceItsAttemptHasJournaledIt() {
    List<Exit> ended = List.of(new Exit(ONE.get(0), 3, ""));
    kit.given(RUNNING);
    assertThat(orders(new Heartbeat(1, true, "", List.of(), ended)).forget()).isEmpty();
    assertThat(kit.sent).contains(new Observed(NODE, List.of(), ended, List.of()));
    kit.step(new Settled(List.of(), ONE, null));
    assertThat(orders(new Heartbeat(2, true, "", List.of(), ended)).forget()).isEqualTo(ONE);
  }

  @Test
  void anUnsettledCompletionIsRepeatedEverLessOften() {
    kit.given(
        then(RUNNING, new Heartbeat(1, true, "", List.of(), List.of(new Exit(ONE.get(0), 3, "")))));
    List<Integer> repeatedAfter = new ArrayList<>();
    for (int second = 1; second <= 25; second++) {
      kit.sent.clear();
      kit.step(Duration.ofSeconds(1));
      kit.step(beat(1 + second, true));
      if (kit.sent.stream().anyMatch(Observed.class::isInstance)) {
        repeatedAfter.add(second);
      }
    }
    assertThat(repeatedAfter).containsExactly(1, 3, 7, 15, 23);
  }

  @Test
  void aContainerIsAbsentOnlyWhenTwoListsInARowLackIt() {
    Observed absent = new Observed(NODE, List.of(), List.of(), ONE);
    kit.given(then(RUNNING, new VerifyContainers(ONE, ONE, null)));
    kit.step(beat(1, true));
    assertThat(kit.sent).doesNotContain(absent);
    kit.step(beat(2, true));
    assertThat(kit.sent).contains(absent);
  }

  @Test
  void aLostNodeReportsItsContainersAbortedAndStopsThemIfItReturns() {
    kit.given(LOST);
    kit.step(new VerifyContainers(ONE, List.of(), null));
    assertThat(kit.sent)
        .anyMatch(
            command ->
                command instanceof Observed observed
                    && observed.ended().get(0).status() == Exit.ABORTED);
    kit.step(new RegisterNode(INFO, ONE, List.of(), List.of()));
    assertThat(orders(new Heartbeat(0, true, "", ONE, List.of())).stop()).isEqualTo(ONE);
    assertThat(kit.sent).noneMatch(NodeManagerTest::offersRoom);
    kit.step(beat(1, true));
    assertThat(kit.sent).anyMatch(NodeManagerTest::offersRoom);
  }

  private static boolean offersRoom(Command command) {
    return command instanceof UpdateNode update && update.view().usable();
  }

  private static NodeOrders orders(Heartbeat heartbeat) {
    return (NodeOrders) kit.ask(heartbeat);
  }

  private static Heartbeat beat(int responseId, boolean healthy) {
    return new Heartbeat(responseId, healthy, "", List.of(), List.of());
  }
}
