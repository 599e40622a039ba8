package dev.bobbin.scheduler;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;
import static dev.bobbin.simulation.Bench.gb;
import static dev.bobbin.simulation.QueueSpec.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.Acl;
import dev.bobbin.model.Caller;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.SchedulerCommand.CheckMove;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.UserCaps;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import dev.bobbin.simulation.QueueSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Queues on demand, caps on running applications, weights, priorities, and scheduling by memory
 * alone.
 */
class QueuePoliciesTest {
  private final Bench bench = new Bench();

  @Test
  void queuesThatAreMadeOnDemandShareTheirParentAndGoWhenIdle() {
    bench.queues(queue("users", 100).growing(10));
    HandMaster ann = bench.app("root.users.ann").want(99, gb(1));
    HandMaster bob = bench.app("users.team.bob").want(99, gb(1));
    bench.node("h1", "/r1", 8);

    assertThat(List.of(ann.holds(), bob.holds())).containsExactly(4, 4);
    bench.restart();
    assertThat(bench.queue("root.users.team.bob").used().memoryMb()).isEqualTo(4096);

    kill(bob);
    assertThat(bench.queue("root.users.team")).isNull();
    assertThat(bench.queue("root.users.ann").guaranteed().memoryMb()).isEqualTo(8192);
    assertThat(ann.holds()).isEqualTo(8);
  }

  @Test
  void aQueueIsNotMadePastTheLimitOrInAnothersPlace() {
    bench.queues(queue("users", 100).growing(2));
    HandMaster ann = bench.app("root.users.ann");
    bench.app("root.users.team.bob");

    assertThat(refusalOf("root.users.eve", 0)).endsWith("root.users has its limit of 2 queues.");
    assertThat(refusalOf("root.users.ann.x", 0)).endsWith("root.users.ann holds applications.");
    assertThat(refusalOf("root.users.team", 0)).endsWith("root.users.team holds other queues.");
    assertThat(refusalOf("root.users.a.b.c", 0)).contains("does not exist");
    Caller caller = new Caller("ann", List.of(), false);
    assertThat(bench.ask(SCHEDULER, new CheckMove(caller, ann.id, "root.users.team.bob")))
        .isInstanceOf(Placed.class);
    assertThat(bench.ask(SCHEDULER, new CheckMove(caller, ann.id, "root.users.team.eve")))
        .isInstanceOf(Refusal.class);
  }

  @Test
  void aParentRunsNoMoreApplicationsThanItsCap() {
    bench.queues(
        queue("p", 100)
            .policy(new QueuePolicy(0, 1, Map.of(), List.of(), null, null))
            .with(queue("a", 50), queue("b", 50)));
    bench.node("h1", "/r1", 16);
    HandMaster first = bench.managed("a", 1);
    HandMaster second = bench.managed("b", 1);

    assertThat(second.why().reason()).isEqualTo(Wait.Reason.QUEUE_RUNNING_LIMIT);
    assertThat(second.why().cause())
        .isEqualTo(
            "queue root.p runs its limit of 1 application at once. It is behind %s.",
            first.id.app());
    kill(first);
    assertThat(second.hasMaster()).isTrue();
  }

  @Test
  void aUsersCapHoldsAcrossQueuesAndKeepsNobodyElseWaiting() {
    Queue root = QueueSpec.tree(queue("a", 50), queue("b", 50)).root();
    bench.ask(
        SCHEDULER,
        new SetQueues(new Queues(root, List.of(), false, new UserCaps(1, Map.of()), false, false)));
    bench.node("h1", "/r1", 16);
    HandMaster first = bench.managed("a", 1);
    HandMaster second = bench.managed("b", 1);

    assertThat(second.why().reason()).isEqualTo(Wait.Reason.USER_RUNNING_LIMIT);
    assertThat(bench.managed("b", "bob", 1, 1).hasMaster()).isTrue();
    kill(first);
    assertThat(second.hasMaster()).isTrue();
  }

  @Test
  void aUsersWeightMultipliesTheirPart() {
    bench.queues(
        queue("a", 100)
            .fifo(true)
            .userLimit(-1, 1)
            .policy(
                new QueuePolicy(0, Integer.MAX_VALUE, Map.of("bob", 3.0), List.of(), null, null)));
    HandMaster ann = bench.app("a", "ann", 0).want(99, gb(1));
    HandMaster bob = bench.app("a", "bob", 0).want(99, gb(1));
    bench.node("h1", "/r1", 16);

    assertThat(List.of(ann.holds(), bob.holds())).containsExactly(4, 12);
  }

  @Test
  void theQueueWithPriorityGetsWhatIsLeftOnceBothHaveTheirGuarantees() {
    bench.queues(
        queue("a", 25),
        queue("b", 25)
            .policy(new QueuePolicy(1, Integer.MAX_VALUE, Map.of(), List.of(), null, null)),
        queue("idle", 50));
    HandMaster a = bench.app("a").want(99, gb(1));
    HandMaster b = bench.app("b").want(99, gb(1));
    bench.node("h1", "/r1", 16);

    assertThat(List.of(a.holds(), b.holds())).containsExactly(4, 12);
  }

  @Test
  void aPriorityAboveTheUsersRightIsRefused() {
    bench.queues(
        queue("a", 100)
            .policy(
                new QueuePolicy(
                    0,
                    Integer.MAX_VALUE,
                    Map.of(),
                    List.of(new QueuePolicy.PriorityRight(Acl.EVERYONE, 2, null)),
                    null,
                    null)));

    assertThat(bench.app("a", "ann", 2).app().placement().priority()).isEqualTo(2);
    assertThat(refusalOf("a", 3))
        .startsWith("User ann may not use the priority 3 in queue root.a.");
  }

  @Test
  void aQueuePreemptsOnlyOnceItHasStarvedForItsTimeout() {
    bench.queues(
        queue("hog", 50),
        queue("patient", 25).policy(starving(60_000)),
        queue("meek", 25).policy(starving(Time.NEVER)));
    bench.node("h1", "/r1", 8);
    bench.app("hog").want(8, gb(1));
    HandMaster patient = bench.app("patient").want(2, gb(1));
    bench.app("meek").want(2, gb(1));

    assertThat(patient.after(60_000).holds()).isZero();
    assertThat(patient.after(Policy.DEFAULT.preemptionGraceMs() + 10_000).holds()).isPositive();

    assertThat(bench.queue("root.hog").used().memoryMb()).isEqualTo(6144);
  }

  @Test
  void byMemoryAloneVcoresAreCountedButHoldNothingBack() {
    bench.node("h1", "/r1", Resources.of(8192, 1), "");
    HandMaster master = bench.app("default").want(9, gb(1));
    assertThat(master.holds()).isEqualTo(1);

    bench.ask(
        SCHEDULER,
        new SetQueues(
            new Queues(Queues.DEFAULT.root(), List.of(), false, UserCaps.NONE, true, false)));

    assertThat(master.holds()).isEqualTo(8);
    assertThat(bench.cluster().total()).isEqualTo(Resources.of(8192, 1));
    assertThat(bench.cluster().used()).isEqualTo(Resources.of(8192, 8));
    assertThat(master.why().cause()).contains("has nothing free and lacks 1 GB.");
  }

  private static QueuePolicy starving(long timeoutMs) {
    return new QueuePolicy(
        0,
        Integer.MAX_VALUE,
        Map.of(),
        List.of(),
        new QueuePolicy.Starvation(Time.NEVER, timeoutMs, 1),
        null);
  }

  private String refusalOf(String queue, int priority) {
    return ((Refusal)
            bench.ask(
                SCHEDULER,
                new PlaceApp(
                    new Caller("ann", List.of(), false),
                    queue,
                    "job",
                    priority,
                    List.of(),
                    null,
                    0)))
        .message();
  }

  private void kill(HandMaster master) {
    bench.ask(to(master.id.app()), new Kill(""));
    bench.pass(5000);
  }
}
