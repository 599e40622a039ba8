package dev.bobbin.attempt;

import static dev.bobbin.entity.EntityKit.RESTART;
import static dev.bobbin.entity.EntityKit.then;
import static dev.bobbin.entity.Samples.ATTEMPT;
import static dev.bobbin.entity.Samples.COLLECTOR;
import static dev.bobbin.entity.Samples.MASTER_ASK;
import static dev.bobbin.entity.Samples.NODE;
import static dev.bobbin.entity.Samples.PLACEMENT;
import static dev.bobbin.entity.Samples.SIZE;
import static dev.bobbin.entity.Samples.VIEW;
import static dev.bobbin.entity.Samples.grant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.entity.EntityKit;
import dev.bobbin.model.Acl;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppCommand.NoteAttempt;
import dev.bobbin.protocol.AskAgain;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.AttemptCommand.Allocate;
import dev.bobbin.protocol.AttemptCommand.AttemptTick;
import dev.bobbin.protocol.AttemptCommand.CannotStart;
import dev.bobbin.protocol.AttemptCommand.CollectorIs;
import dev.bobbin.protocol.AttemptCommand.ConfirmedAllocate;
import dev.bobbin.protocol.AttemptCommand.DescribeAttempt;
import dev.bobbin.protocol.AttemptCommand.Direct;
import dev.bobbin.protocol.AttemptCommand.FailAttempt;
import dev.bobbin.protocol.AttemptCommand.Lacking;
import dev.bobbin.protocol.AttemptCommand.LaunchAnswered;
import dev.bobbin.protocol.AttemptCommand.MasterNoted;
import dev.bobbin.protocol.AttemptCommand.NodeChanged;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.AttemptCommand.RegisterMaster;
import dev.bobbin.protocol.AttemptCommand.RowsAllowed;
import dev.bobbin.protocol.AttemptCommand.StartSeen;
import dev.bobbin.protocol.AttemptCommand.UnregisterMaster;
import dev.bobbin.protocol.AttemptCommand.WakeAttempt;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.Fate;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.StopContainers;
import dev.bobbin.protocol.NodeCommand.VerifyContainers;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Resize;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import dev.bobbin.protocol.Task;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class RMAppAttemptTest {
  private static final long EPOCH = 5;
  private static final RequestKey KEY = new RequestKey(1, 0);
  private static final ContainerKey MASTER = ATTEMPT.container(1);
  private static final ContainerKey TASK = ATTEMPT.container(2);
  private static final Direct BEGIN =
      new Direct(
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
          0,
          0,
          Fate.RUN,
          "",
          0);
  private static final Direct STOP = new Direct(null, PLACEMENT, 0, 0, Fate.STOP, "", 0);
  private static final Outlook OUTLOOK = outlook(EPOCH, List.of());
  private static final UnregisterMaster UNREGISTER =
      new UnregisterMaster(Outcome.FinalStatus.SUCCEEDED, "", "");

  private static final List<Object> SCHEDULED = List.of(BEGIN, OUTLOOK, OUTLOOK);
  private static final List<Object> ALLOCATED =
      then(SCHEDULED, new Offer(EPOCH, 1, List.of(grant(RequestKey.MASTER))));
  private static final List<Object> LAUNCHED = then(ALLOCATED, new LaunchAnswered(""));

  /** It has asked for two containers, and been told of one, in the reply with id 2. */
  private static final List<Object> RUNNING =
      then(
          LAUNCHED,
          register("first"),
          allocate(0, Ask.anywhere(KEY, 2, SIZE)),
          Duration.ofSeconds(1),
          new AttemptTick(),
          new Offer(EPOCH, 2, List.of(grant(KEY))),
          allocate(1),
          OUTLOOK);

  private static EntityKit<?> kit;

  @BeforeAll
  static void start() {
    kit =
        new EntityKit<>(Kind.ATTEMPT, around -> new RMAppAttempt(ATTEMPT, Policy.DEFAULT, around));
  }

  @AfterAll
  static void stop() {
    kit.close();
  }

  @TestFactory
  Stream<DynamicTest> everyCommandInEveryState() {
    Allocate asking = allocate(2, Ask.anywhere(KEY, 0, SIZE));
    return kit.everyCase(
        Map.of(
            "NEW",
            List.of(),
            "SCHEDULED",
            SCHEDULED,
            "ALLOCATED",
            ALLOCATED,
            "LAUNCHED",
            LAUNCHED,
            "RUNNING",
            RUNNING,
            "FINISHING",
            then(RUNNING, UNREGISTER),
            "FINISHED",
            then(RUNNING, UNREGISTER, exited(MASTER)),
            "FAILED",
            then(RUNNING, new FailAttempt("")),
            "KILLED",
            then(RUNNING, STOP)),
        EntityKit.named(
            List.of(
                BEGIN,
                register("second"),
                asking,
                new ConfirmedAllocate(asking, EntityKit.START),
                UNREGISTER,
                new FailAttempt(""),
                new Offer(EPOCH, 3, List.of(grant(KEY))),
                outlook(EPOCH + 1, List.of()),
                new NodeChanged(VIEW),
                new Lacking(VIEW.info().id(), List.of()),
                exited(MASTER),
                new LaunchAnswered(""),
                new DescribeAttempt(true),
                new CollectorIs(COLLECTOR),
                new MasterNoted(),
                new RowsAllowed(100, 100),
                new AttemptCommand.WaitExplained(
                    Wait.Reason.CLUSTER_FULL, "no node has room.", List.of()),
                new CannotStart(List.of(MASTER, TASK), "refused"),
                new StartSeen(NODE),
                new WakeAttempt(),
                new AttemptTick()),
            "move",
            new Direct(null, new QueuePosition("root.other", 1), 1, 0, Fate.RUN, "", 0),
            "stop",
            STOP,
            "old Offer",
            new Offer(EPOCH - 1, 3, List.of(grant(KEY))),
            "preempt",
            outlook(EPOCH, List.of(TASK)),
            "launch failed",
            new LaunchAnswered("no such file")),
        """
        *                 | NEW                                  | > NO_SUCH_ATTEMPT
        Direct            | NEW                                  | AttemptStarted
        DescribeAttempt   | NEW                                  | > Busy
        FailAttempt       | NEW                                  | > Busy
        CannotStart       | ALLOCATED                            | AttemptEnded ContainersStopping
        CannotStart       | RUNNING                              | ContainersStopping
        move              | NEW                                  |
        move              | SCHEDULED ALLOCATED LAUNCHED RUNNING | AttemptMoved
        stop              | NEW                                  |
        stop              | SCHEDULED                            | AttemptEnded
        stop              | ALLOCATED LAUNCHED RUNNING           | AttemptEnded ContainersStopping
        RegisterMaster    | SCHEDULED                            | > NOT_REGISTERED
        RegisterMaster    | ALLOCATED LAUNCHED                   | MasterRegistered > Registration
        RegisterMaster    | RUNNING                              | > ALREADY_REGISTERED
        RegisterMaster    | *                                    | > NO_SUCH_ATTEMPT
        Allocate          | SCHEDULED ALLOCATED LAUNCHED         | > NOT_REGISTERED
        Allocate          | RUNNING                              | Allocated
        Allocate          | FINISHING                            | > Delivery
        Allocate          | *                                    | > NO_SUCH_ATTEMPT
        ConfirmedAllocate | SCHEDULED ALLOCATED LAUNCHED         | > NOT_REGISTERED
        ConfirmedAllocate | RUNNING                              | Allocated
        ConfirmedAllocate | FINISHING                            | > Delivery
        ConfirmedAllocate | *                                    | > NO_SUCH_ATTEMPT
        UnregisterMaster  | SCHEDULED ALLOCATED LAUNCHED         | > NOT_REGISTERED
        UnregisterMaster  | RUNNING                              | AttemptEnded > Busy
        UnregisterMaster  | FINISHING FINISHED                   | > Busy
        UnregisterMaster  | *                                    | > NO_SUCH_ATTEMPT
        FailAttempt       | SCHEDULED                            | AttemptEnded > Done
        FailAttempt       | ALLOCATED LAUNCHED RUNNING           | AttemptEnded ContainersStopping > Done
        FailAttempt       | *                                    | > Done
        Offer             | *                                    | Granted
        Outlook           | *                                    | Synced
        preempt           | RUNNING FINISHING                    | ContainersStopping
        Observed          | NEW SCHEDULED FINISHED               |
        Observed          | ALLOCATED LAUNCHED                   | ContainersChanged AttemptEnded
        Observed          | RUNNING                              | ContainersChanged AttemptEnded ContainersStopping
        Observed          | FINISHING                            | ContainersChanged ContainersStopping
        Observed          | FAILED KILLED                        | ContainersChanged
        LaunchAnswered    | ALLOCATED                            | MasterLaunched
        launch failed     | ALLOCATED                            | AttemptEnded ContainersStopping
        DescribeAttempt   | *                                    | > AttemptView
        WaitExplained     | SCHEDULED RUNNING                    | WaitChanged
        CollectorIs       | *                                    | CollectorChanged
        AttemptTick       | NEW                                  |
        """);
  }

  @Test
  void grantsBeyondItsDemandAreRefused() {
    kit.given(
        then(
            RUNNING,
            new Offer(EPOCH, 3, List.of(grant(KEY), grant(KEY), grant(new RequestKey(9, 9))))));
    assertThat(((Delivery) kit.ask(allocate(2), OUTLOOK)).granted())
        .extracting(Allocation::id)
        .containsExactly(ATTEMPT.container(3));
  }

  @Test
  void grantsJoinTheReplyToTheCallThatAskedForThem() {
    kit.given(RUNNING);
    Offer offer = new Offer(EPOCH, 3, List.of(grant(KEY)));
    Delivery reply = (Delivery) kit.ask(allocate(2, Ask.anywhere(KEY, 1, SIZE)), offer, OUTLOOK);
    assertThat(reply.granted()).extracting(Allocation::id).containsExactly(ATTEMPT.container(3));
    kit.step(RESTART);
    kit.step(OUTLOOK);
    assertThat(confirmed(allocate(2)).granted()).isEqualTo(reply.granted());
    assertThat(((Delivery) kit.ask(allocate(3), OUTLOOK)).granted()).isEmpty();
  }

  @Test
  void aCallIsAnsweredWithoutGrantsIfTheSchedulerIsSilent() {
    kit.given(RUNNING);
    Delivery reply =
        (Delivery)
            kit.ask(
                allocate(2, Ask.anywhere(KEY, 1, SIZE)),
                Duration.ofMillis(200),
                new AttemptTick(),
                new Offer(EPOCH, 3, List.of(grant(KEY))));
    assertThat(reply.granted()).isEmpty();
    assertThat(((Delivery) kit.ask(allocate(3), OUTLOOK)).granted()).hasSize(1);
  }

  @Test
  void aBusyAttemptsCompletionsShareTheWriteOfItsNextCall() {
    kit.given(
        then(
            RUNNING,
            allocate(2, Ask.anywhere(KEY, 20, SIZE)),
            new Offer(EPOCH, 3, Collections.nCopies(20, grant(KEY))),
            OUTLOOK,
            exited(TASK)));
    List<Object> before = kit.events();
    kit.step(exited(ATTEMPT.container(3)));
    assertThat(kit.events()).isEqualTo(before);
    assertThat(((Delivery) kit.ask(allocate(3), OUTLOOK)).ended())
        .extracting(Exit::container)
        .containsExactly(TASK, ATTEMPT.container(3));
  }

  @Test
  void anIdleAllocateWritesNothing() {
    kit.given(RUNNING);
    List<Object> before = kit.events();
    assertThat(((Delivery) kit.ask(allocate(2), OUTLOOK)).responseId()).isEqualTo(3);
    assertThat(kit.events()).isEqualTo(before);
  }

  @Test
  void afterRecoveryItRepeatsItsLastReply() {
    kit.given(then(RUNNING, RESTART));
    assertThat(kit.ask(allocate(1))).isEqualTo(new Busy());
    kit.step(OUTLOOK);
    assertThat(confirmed(allocate(1)).granted()).extracting(Allocation::id).containsExactly(TASK);
  }

  @Test
  void afterRecoveryALateCopyOfAnIdleCallTakesNoContainerAway() {
    kit.given(
        then(
            RUNNING,
            allocate(2),
            OUTLOOK,
            allocate(3),
            OUTLOOK,
            RESTART,
            OUTLOOK,
            new Offer(EPOCH, 3, List.of(grant(KEY))),
            allocate(2),
            allocate(3)));
    assertThat(confirmed(allocate(4)).granted()).hasSize(1);
  }

  @Test
  void afterRecoveryALateCopyOfTheRegistrationDoesNotResetTheIds() {
    kit.given(
        then(
            LAUNCHED,
            register("first"),
            allocate(0),
            OUTLOOK,
            RESTART,
            OUTLOOK,
            register("first")));
    assertThat(confirmed(allocate(1)).responseId()).isEqualTo(2);
  }

  @Test
  void aResizedContainerIsChargedEachSizeForItsTimeAndItsWorkerHearsOfADecrease() {
    Resources wide = Resources.of(1024, 3);
    RequestKey key = new RequestKey(2, 0);
    kit.given(
        then(
            RUNNING,
            exited(TASK),
            allocate(2, Ask.anywhere(key, 1, wide)),
            new Offer(
                EPOCH, 3, List.of(new Allocation(TASK, grant(key), false).resized(wide).grant())),
            OUTLOOK,
            Duration.ofSeconds(10)));
    kit.step(
        new Allocate(
            3,
            0,
            List.of(),
            List.of(),
            List.of(new Resize(ATTEMPT.container(3), 0, false, SIZE)),
            List.of(),
            List.of(),
            "",
            1));
    assertThat(kit.sent).hasAtLeastOneElementOfType(NodeCommand.Shrink.class);
    kit.step(Duration.ofSeconds(5));
    assertThat(view().report().usage().seconds())
        .containsEntry(Resources.VCORES, 16 + 3 * 10 + 5.0);
  }

  @Test
  void theResponseIdWrapsToZero() {
    kit.given(then(RUNNING, RESTART, OUTLOOK));
    confirmed(allocate(1 << 30, Ask.anywhere(KEY, 0, SIZE)));
    kit.step(RESTART);
    kit.step(OUTLOOK);
    assertThat(confirmed(allocate(Integer.MAX_VALUE)).responseId()).isZero();
    assertThat(((Delivery) kit.ask(allocate(Integer.MAX_VALUE), OUTLOOK)).responseId()).isZero();
    assertThat(((Delivery) kit.ask(allocate(0), OUTLOOK)).responseId()).isOne();
  }

  @Test
  void afterRecoveryItLaunchesAndStopsAgain() {
    kit.given(ALLOCATED);
    kit.step(RESTART);
    assertThat(kit.sent)
        .hasAtLeastOneElementOfType(Task.LaunchMaster.class)
        .hasAtLeastOneElementOfType(UpdateAttempt.class)
        .hasAtLeastOneElementOfType(NoteAttempt.class);
    kit.given(then(RUNNING, STOP));
    kit.step(RESTART);
    assertThat(kit.sent).contains(new StopContainers(List.of(MASTER, TASK)));
  }

  @Test
  void onlyAContainerThatMustHaveStartedCanBeFoundAbsent() {
    kit.given(then(RUNNING, new Observed(NODE, List.of(MASTER), List.of(), List.of())));
    kit.step(new NodeChanged(VIEW));
    assertThat(kit.sent)
        .contains(new VerifyContainers(List.of(MASTER, TASK), List.of(MASTER), null));
  }

  @Test
  void aSilentMasterExpiresButNotThroughPausesOfTheManager() {
    kit.given(
        then(
            RUNNING,
            Duration.ofHours(1),
            new AttemptTick(),
            Duration.ofHours(1),
            new AttemptTick()));
    assertThat(view().report().phase()).isEqualTo(AttemptPhase.RUNNING);
    kit.step(Duration.ofSeconds(10));
    kit.step(new AttemptTick());
    assertThat(view().report().outcome().diagnostics())
        .contains("timed out: it made no call for 900 s");
  }

  @Test
  void usageAddsUpEachContainerForAsLongAsItWasHeld() {
    kit.given(then(RUNNING, Duration.ofSeconds(10), exited(TASK), RESTART, Duration.ofSeconds(5)));
    assertThat(view().report().usage().seconds())
        .isEqualTo(Map.of(Resources.MEMORY, 26 * 1024.0, Resources.VCORES, 26.0));
  }

  private static Delivery confirmed(Allocate call) {
    return (Delivery) kit.ask(((AskAgain) kit.ask(call)).command(), OUTLOOK);
  }

  private static AttemptView view() {
    return (AttemptView) kit.ask(new DescribeAttempt(false));
  }

  private static Outlook outlook(long epoch, List<ContainerKey> doomed) {
    return new Outlook(
        epoch,
        1000,
        new Allowance("root.default", Resources.of(8192, 8), List.of(), ""),
        SIZE,
        1,
        doomed,
        doomed);
  }

  private static RegisterMaster register(String call) {
    return new RegisterMaster(new MasterAddress("h1", 3, ""), call, 1);
  }

  private static Allocate allocate(int responseId, Ask... asks) {
    return new Allocate(
        responseId, 0, List.of(asks), List.of(), List.of(), List.of(), List.of(), "", 1);
  }

  private static Observed exited(ContainerKey container) {
    return new Observed(NODE, List.of(), List.of(new Exit(container, 0, "")), List.of());
  }
}
