package dev.bobbin.scheduler;

import static dev.bobbin.entity.EntityKit.RESTART;
import static dev.bobbin.entity.EntityKit.START;
import static dev.bobbin.entity.EntityKit.then;
import static dev.bobbin.entity.Samples.APP;
import static dev.bobbin.entity.Samples.ATTEMPT;
import static dev.bobbin.entity.Samples.INFO;
import static dev.bobbin.entity.Samples.MASTER_ASK;
import static dev.bobbin.entity.Samples.NODE;
import static dev.bobbin.entity.Samples.PLACEMENT;
import static dev.bobbin.entity.Samples.SIZE;
import static dev.bobbin.entity.Samples.VIEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.attempt.StandIn;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.entity.EntityKit;
import dev.bobbin.entity.Samples;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.protocol.SchedulerCommand.ChangeLabels;
import dev.bobbin.protocol.SchedulerCommand.CheckInvariants;
import dev.bobbin.protocol.SchedulerCommand.CheckMove;
import dev.bobbin.protocol.SchedulerCommand.DescribeCluster;
import dev.bobbin.protocol.SchedulerCommand.EditQueues;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import dev.bobbin.protocol.SchedulerCommand.GetEpoch;
import dev.bobbin.protocol.SchedulerCommand.GetQueueSource;
import dev.bobbin.protocol.SchedulerCommand.GetQueues;
import dev.bobbin.protocol.SchedulerCommand.NodesCalled;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.RefreshOutlook;
import dev.bobbin.protocol.SchedulerCommand.RemoveNode;
import dev.bobbin.protocol.SchedulerCommand.RequestRows;
import dev.bobbin.protocol.SchedulerCommand.SchedulerTick;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import dev.bobbin.protocol.SchedulerCommand.UpdateNode;
import dev.bobbin.protocol.Task;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent.Dismissed;
import dev.bobbin.scheduler.SchedulerEvent.EpochStarted;
import dev.bobbin.simulation.QueueSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class SchedulerTest {
  private static final Caller ANN = new Caller("ann", List.of(), false);
  private static final AttemptId OTHER = new AppId(START, 2).attempt(1);
  private static final NodesCalled CALLED = new NodesCalled(List.of(NODE));
  private static final List<Object> READY = List.of(CALLED, new UpdateNode(VIEW));
  private static final List<Object> BUSY = then(READY, update(ATTEMPT, START, 1, false));
  private static final List<Object> RECOVERING = then(BUSY, RESTART, CALLED, new UpdateNode(VIEW));

  private static EntityKit<?> kit;

  @BeforeAll
  static void start() {
    kit = new EntityKit<>(Kind.SCHEDULER, around -> new Scheduler(Policy.DEFAULT, around));
  }

  @AfterAll
  static void stop() {
    kit.close();
  }

  @TestFactory
  Stream<DynamicTest> everyCommandInEveryState() {
    return kit.everyCase(
        Map.of("STARTING", List.of(), "READY", READY, "BUSY", BUSY, "RECOVERING", RECOVERING),
        EntityKit.named(
            List.of(
                update(ATTEMPT, START, 2, false),
                new RefreshOutlook(ATTEMPT, null),
                new RequestRows(ATTEMPT, 100),
                new UpdateNode(VIEW),
                new GetEpoch(APP),
                new RemoveNode(NODE),
                CALLED,
                new SetQueues(QueueSpec.tree(QueueSpec.queue("a", 100))),
                new PlaceApp(ANN, "default", "job", null, List.of(MASTER_ASK), null, 0),
                new CheckMove(ANN, ATTEMPT, "default"),
                new ChangeLabels(List.of("fast"), List.of()),
                new EditQueues(
                    new QueueSource(1, Map.of("key", "value")),
                    QueueSpec.tree(QueueSpec.queue("a", 100))),
                new GetQueueSource(),
                new GetQueues(),
                new DescribeCluster(true, true),
                new Explain(List.of(ATTEMPT), 1),
                new CheckInvariants(),
                new SchedulerTick()),
            "settled",
            update(ATTEMPT, START, 2, true),
            "same queues",
            new SetQueues(Queues.DEFAULT)),
        """
        UpdateAttempt   | STARTING READY  | Admitted
        settled         | BUSY RECOVERING | Dismissed
        UpdateNode      | STARTING        | LargestNodeChanged
        SetQueues       | *               | QueuesChanged > Done
        same queues     | *               | > Done
        ChangeLabels    | *               | LabelsChanged > Done
        EditQueues      | *               | QueueSourceChanged QueuesChanged > Done
        GetQueueSource  | *               | > QueueSource
        PlaceApp        | STARTING        | > Busy
        PlaceApp        | *               | > Placed
        CheckMove       | STARTING        | > Busy
        CheckMove       | *               | > Placed
        DescribeCluster | STARTING        | > Busy
        DescribeCluster | *               | > ClusterView
        GetQueues       | *               | > Queues
        Explain         | *               | > Standings
        CheckInvariants | *               | > Violations
        """);
  }

  @Test
  void eachStartJournalsAHigherEpochWhateverTheClockSays() {
    kit.given(List.of(Duration.ofDays(-1), RESTART, Duration.ofDays(2), RESTART));
    assertThat(kit.events())
        .filteredOn(EpochStarted.class::isInstance)
        .containsExactly(
            new EpochStarted(START),
            new EpochStarted(START + 1),
            new EpochStarted(START + 86_400_000));
  }

  @Test
  void nothingIsGrantedUntilEveryAdmittedAttemptHasSynced() {
    kit.given(RECOVERING);
    kit.step(update(OTHER, START + 1, 1, false));
    assertThat(kit.sent).doesNotHaveAnyElementsOfTypes(Offer.class);
    assertThat(
            ((Standings) kit.ask(new Explain(List.of(OTHER), 1)))
                .byAttempt()
                .get(OTHER)
                .waits()
                .get(0)
                .oneLine())
        .isEqualTo(
            "Waiting for the master's container (1 GB, 1 vcore): the scheduler has just started, and is collecting the state of running applications. It resumes by itself.");
    kit.step(update(ATTEMPT, START + 1, 2, false));
    assertThat(kit.sent).filteredOn(Offer.class::isInstance).hasSize(2);
  }

  @Test
  void aStandInFencesAnAttemptThatDoesNotReportAndSaysWhatItHolds() {
    String journal = Address.to(ATTEMPT).toString();
    Allocation master =
        new Allocation(ATTEMPT.container(1), Samples.grant(RequestKey.MASTER), true);
    kit.given(RECOVERING);
    kit.store(
        journal,
        new AttemptStarted(
            new AttemptSpec(
                "ann",
                List.of(MASTER_ASK),
                null,
                false,
                Acl.NOBODY,
                Acl.NOBODY,
                List.of(),
                List.of(),
                null,
                Terms.NONE),
            PLACEMENT,
            0),
        new Synced(START),
        new Granted(1, List.of(master), false));

    kit.step(Duration.ofSeconds(5));
    kit.step(new SchedulerTick());
    assertThat(kit.sent).contains(new Task.CallStandIn(ATTEMPT, START + 1));
    kit.spawn(StandIn::keeper).tell(new Task.CallStandIn(ATTEMPT, START + 1));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> kit.sent.stream().anyMatch(UpdateAttempt.class::isInstance));
    kit.sent.stream().filter(UpdateAttempt.class::isInstance).findFirst().ifPresent(kit::step);

    assertThat(kit.eventsOf(journal)).last().isEqualTo(new Synced(START + 1));
    ClusterView cluster = (ClusterView) kit.ask(new DescribeCluster(false, false));
    assertThat(cluster.awaited()).isEmpty();
    assertThat(cluster.used()).isEqualTo(SIZE);
  }

  @Test
  void anUnansweredOfferIsSentAgain() {
    kit.given(then(BUSY, Duration.ofMillis(400)));
    kit.step(Duration.ofMillis(600));
    kit.step(new SchedulerTick());
    assertThat(kit.sent).contains(new Offer(START, 1, List.of(Samples.grant(RequestKey.MASTER))));
  }

  @Test
  void aLateReportDoesNotBringADismissedAttemptBack() {
    kit.given(then(BUSY, update(ATTEMPT, START, 2, true), update(ATTEMPT, START, 1, false)));
    assertThat(kit.events()).last().isEqualTo(new Dismissed(ATTEMPT));
  }

  @Test
  void aNodeThatHasNotReportedYetStillSetsTheLargestSize() {
    NodeInfo small = new NodeInfo(NodeId.parse("h2:1"), 2, "/r1", SIZE, "", "test");
    kit.given(
        then(
            READY,
            RESTART,
            new NodesCalled(List.of(NODE, small.id())),
            new UpdateNode(
                new NodeView(
                    1,
                    small,
                    NodePhase.RUNNING,
                    true,
                    "",
                    START,
                    START,
                    0,
                    0,
                    List.of(),
                    List.of(),
                    false)),
            Duration.ofSeconds(5)));
    assertThat(
            kit.ask(
                new PlaceApp(
                    ANN,
                    "default",
                    "job",
                    null,
                    List.of(Ask.anywhere(RequestKey.MASTER, 1, INFO.capacity())),
                    null,
                    0)))
        .isInstanceOf(Placed.class);
    kit.step(new RemoveNode(NODE));
    assertThat(((ClusterView) kit.ask(new DescribeCluster(false, false))).maxContainer())
        .isEqualTo(SIZE);
  }

  private static UpdateAttempt update(AttemptId id, long epoch, long version, boolean settled) {
    Request request = new Request(Map.of());
    request.update(List.of(MASTER_ASK), START);
    return new UpdateAttempt(
        id,
        new UpdateAttempt.Header(
            epoch,
            UpdateAttempt.WHOLE,
            version,
            0,
            new UpdateAttempt.Profile("ann", PLACEMENT, "", List.of(), 0, 0, Terms.NONE, Map.of()),
            settled ? UpdateAttempt.Stage.SETTLED : UpdateAttempt.Stage.WANTS_MASTER,
            null),
        0,
        1,
        new UpdateAttempt.Body(
            Map.of(RequestKey.MASTER, request), List.of(), List.of(), List.of()));
  }
}
