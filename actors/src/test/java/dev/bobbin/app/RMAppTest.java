package dev.bobbin.app;

import static dev.bobbin.entity.EntityKit.RESTART;
import static dev.bobbin.entity.EntityKit.START;
import static dev.bobbin.entity.EntityKit.then;
import static dev.bobbin.entity.Samples.APP;
import static dev.bobbin.entity.Samples.COLLECTOR;
import static dev.bobbin.entity.Samples.MASTER_ASK;
import static dev.bobbin.entity.Samples.NODE;
import static dev.bobbin.entity.Samples.PLACEMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Terms;
import dev.bobbin.entity.EntityKit;
import dev.bobbin.model.Acl;
import dev.bobbin.model.Secret;
import dev.bobbin.model.Usage;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AppCommand.AppTick;
import dev.bobbin.protocol.AppCommand.CollectorDelivered;
import dev.bobbin.protocol.AppCommand.CollectorEnded;
import dev.bobbin.protocol.AppCommand.DescribeApp;
import dev.bobbin.protocol.AppCommand.EpochIs;
import dev.bobbin.protocol.AppCommand.GetSubmission;
import dev.bobbin.protocol.AppCommand.HasFilesOn;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AppCommand.MoveTo;
import dev.bobbin.protocol.AppCommand.NoteAttempt;
import dev.bobbin.protocol.AppCommand.Published;
import dev.bobbin.protocol.AppCommand.ReportCollector;
import dev.bobbin.protocol.AppCommand.SetDeadline;
import dev.bobbin.protocol.AppCommand.SetPriority;
import dev.bobbin.protocol.AppCommand.Submit;
import dev.bobbin.protocol.AppCommand.WakeApp;
import dev.bobbin.protocol.AppCommand.WatchCollector;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.Direct;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.Fate;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.protocol.Task;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class RMAppTest {
  private static final List<Object> ACCEPTED = List.of(submit("ann"));
  private static final List<Object> RUNNING =
      then(ACCEPTED, report(1, 1, AttemptPhase.RUNNING, null));
  private static final Outcome SUCCESS =
      new Outcome(AppPhase.FINISHED, Outcome.FinalStatus.SUCCEEDED, "", false, START);

  private static EntityKit<?> kit;

  @BeforeAll
  static void start() {
    kit = new EntityKit<>(Kind.APP, around -> new RMApp(APP, around));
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
            "ACCEPTED",
            ACCEPTED,
            "RUNNING",
            RUNNING,
            "RETRYING",
            then(RUNNING, failure(1, false, START)),
            "FINISHED",
            then(RUNNING, report(1, 5, AttemptPhase.FINISHED, SUCCESS)),
            "FAILED",
            then(RUNNING, failure(1, false, START), failure(2, false, START)),
            "KILLED",
            then(RUNNING, new Kill(""))),
        EntityKit.named(
            List.of(
                submit("ann"),
                new Kill(""),
                new AppCommand.Reject("too large"),
                new MoveTo("root.other"),
                new SetPriority(3),
                new SetDeadline(START + 5),
                new DescribeApp(),
                new GetSubmission(),
                report(1, 2, AttemptPhase.RUNNING, null),
                new HasFilesOn(NODE),
                new Published(1),
                new ReportCollector(COLLECTOR, NODE, 1),
                new EpochIs(1),
                new WatchCollector(NODE),
                new CollectorDelivered(APP.attempt(1), COLLECTOR.stamp()),
                new CollectorEnded(),
                new WakeApp(),
                new AppTick()),
            "Submit by another",
            submit("bob"),
            "attempt failed",
            failure(1, false, START),
            "attempt finished",
            report(1, 5, AttemptPhase.FINISHED, SUCCESS)),
        """
        *                 | NEW                       | > NO_SUCH_APP
        Submit            | NEW                       | Submitted AttemptCreated > Done
        Submit            | *                         | > Done
        Submit by another | NEW                       | Submitted AttemptCreated > Done
        Submit by another | *                         | > DENIED
        Kill              | ACCEPTED RUNNING RETRYING | AppEnded > Done
        Kill              | *                         | > Done
        Reject            | ACCEPTED RUNNING RETRYING | AppEnded
        Reject            | *                         |
        MoveTo            | ACCEPTED RUNNING RETRYING | Moved > Done
        MoveTo            | *                         | > INVALID
        SetPriority       | ACCEPTED RUNNING RETRYING | Moved > Done
        SetPriority       | *                         | > INVALID
        SetDeadline       | ACCEPTED RUNNING RETRYING | DeadlineChanged > Done
        SetDeadline       | *                         | > INVALID
        DescribeApp       | *                         | > AppView
        GetSubmission     | *                         | > Submission
        NoteAttempt       | ACCEPTED RUNNING KILLED   | AttemptChanged
        attempt failed    | ACCEPTED RUNNING          | AttemptChanged AttemptCreated
        attempt failed    | KILLED                    | AttemptChanged
        attempt finished  | ACCEPTED RUNNING          | AttemptChanged AppEnded
        attempt finished  | KILLED                    | AttemptChanged
        HasFilesOn        | NEW                       |
        WatchCollector    | NEW                       |
        ReportCollector   | NEW                       |
        ReportCollector   | *                         | CollectorStamped
        CollectorEnded    | *                         | CollectorClosed
        """);
  }

  @Test
  void afterRecoveryItStartsTheAttemptThatNeverReported() {
    kit.given(ACCEPTED);
    kit.step(RESTART);
    assertThat(kit.sent)
        .anyMatch(command -> command instanceof Direct direct && direct.spec() != null)
        .anyMatch(Task.PublishApp.class::isInstance);
  }

  @Test
  void afterRecoveryItRepeatsAKill() {
    kit.given(then(RUNNING, new Kill("enough")));
    kit.step(RESTART);
    assertThat(kit.sent).contains(new Direct(null, PLACEMENT, 0, 1, Fate.STOP, "enough", 0));
  }

  @Test
  void itsLifetimeEndsEvenIfItWasDownAtTheTime() {
    kit.given(then(RUNNING, Duration.ofHours(2), RESTART));
    assertThat(view().outcome().diagnostics())
        .isEqualTo("The application was killed at the end of its lifetime of 3600 s.");
    assertThat(view().phase()).isEqualTo(AppPhase.KILLED);
  }

  @Test
  void blamelessAndOldFailuresUseUpNoAttempt() {
    kit.given(
        then(
            ACCEPTED,
            failure(1, false, START),
            Duration.ofMinutes(2),
            failure(2, true, START + 120_000),
            failure(3, false, START + 120_000)));
    assertThat(view().attemptCount()).isEqualTo(4);
    kit.step(failure(4, false, START + 120_000));
    assertThat(view().outcome().diagnostics())
        .isEqualTo("Application " + APP + " failed after 4 attempts. it broke");
  }

  private static AppView view() {
    return (AppView) kit.ask(new DescribeApp());
  }

  private static Submit submit(String user) {
    return new Submit(
        new Submission(
            user,
            "name",
            "TEST",
            List.of(),
            PLACEMENT,
            List.of(MASTER_ASK),
            null,
            2,
            60_000,
            false,
            3_600_000,
            Acl.NOBODY,
            Acl.NOBODY,
            new Secret(""),
            null,
            Terms.NONE),
        0);
  }

  private static NoteAttempt failure(int attempt, boolean blameless, long at) {
    return report(attempt, 5, AttemptPhase.FAILED, Outcome.failed("it broke", blameless, at));
  }

  private static NoteAttempt report(
      int attempt, int revision, AttemptPhase phase, Outcome outcome) {
    return new NoteAttempt(
        new AttemptReport(
            APP.attempt(attempt),
            revision,
            0,
            phase,
            START,
            START,
            null,
            null,
            outcome,
            List.of(),
            outcome != null,
            Usage.NONE,
            Map.of(NODE, 1)));
  }
}
