package dev.bobbin.simulation;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand.WakeApp;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.SchedulerCommand.CheckInvariants;
import dev.bobbin.protocol.SchedulerCommand.DescribeCluster;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;

/**
 * A cluster without faults whose masters a test drives by hand. Time passes only when it says so.
 */
public final class Bench {
  private final Mute mute = new Mute();
  private final World world;
  private final SimManager services;

  public Bench() {
    this(Policy.DEFAULT);
  }

  public Bench(Policy policy) {
    world = new World(1, policy);
    world.mutation = mute::filter;
    services = new SimManager(world);
    world.witness =
        new Witness() {
          @Override
          public void sent(Letter letter, long sendersClock) {
            Promises.requireBounded(letter);
          }

          @Override
          public void stepped(SimEntity<?, ?, ?> entity) {
            if (entity.address.equals(Address.SCHEDULER)) {
              assertThat(((Invariants.Violations) entity.peek(new CheckInvariants())).messages())
                  .isEmpty();
            }
          }
        };
    settle();
  }

  public static Resources gb(int memoryGb) {
    return Resources.of(memoryGb * 1024L, 1);
  }

  public SimWorker node(String host, String rack, int memoryGb) {
    return node(host, rack, Resources.of(memoryGb * 1024L, 100), "");
  }

  public SimWorker node(String host, String rack, Resources capacity, String label) {
    SimWorker worker = services.addWorker(host, rack, capacity, label);
    settle();
    return worker;
  }

  /** Adds nodes so that the scheduler hears of them all in the same instant. */
  public void nodesAtOnce(Map<String, Integer> memoryGb, UnaryOperator<String> rackOf) {
    new TreeMap<>(memoryGb)
        .forEach(
            (host, size) ->
                services.addWorker(host, rackOf.apply(host), Resources.of(size * 1024L, 100), ""));
    settle();
  }

  public void queues(QueueSpec... top) {
    ask(SCHEDULER, new SetQueues(QueueSpec.tree(top)));
  }

  /** An unmanaged application whose master has registered. */
  public HandMaster app(String queue) {
    return app(queue, "ann", 0);
  }

  public HandMaster app(String queue, String user, int priority) {
    return submit(queue, user, priority, List.of(), 1).register();
  }

  /** An unmanaged application with these terms. */
  public HandMaster app(String queue, Terms terms) {
    return submit(queue, "ann", 0, List.of(), 1, terms).register();
  }

  /** One whose master of 1 GB has its container, and has registered. */
  public HandMaster started(String queue, Terms terms) {
    return managed(queue, terms).register();
  }

  public HandMaster managed(String queue, Terms terms) {
    return submit(queue, "ann", 0, List.of(Ask.anywhere(RequestKey.MASTER, 1, gb(1))), 1, terms);
  }

  /** An application whose master needs a container, and has not registered. */
  public HandMaster managed(String queue, int masterGb) {
    return managed(queue, "ann", masterGb, 1);
  }

  public HandMaster managed(String queue, String user, int masterGb, int maxAttempts) {
    return submit(
        queue, user, 0, List.of(Ask.anywhere(RequestKey.MASTER, 1, gb(masterGb))), maxAttempts);
  }

  public NodeView view(SimWorker worker) {
    return cluster().nodes().stream()
        .map(ClusterView.NodeLoad::view)
        .filter(view -> view.info().equals(worker.info))
        .findFirst()
        .orElseThrow();
  }

  public ClusterView cluster() {
    return (ClusterView) ask(SCHEDULER, new DescribeCluster(true, true));
  }

  /** From now on, the attempt's own reports do not reach the scheduler, or do again. */
  public void mute(AttemptId id, boolean muted) {
    boolean unused = muted ? mute.attempts.add(id) : mute.attempts.remove(id);
  }

  /** The size of the entity's state, as of a few events ago. */
  public int snapshotBytes(AttemptId id) {
    return world.snapshots.latest.get(to(id)).bytes().length;
  }

  /** The current master of an application exits, and the next heartbeat says so. */
  public void exitMaster(AppView app, int status) {
    Allocation master = app.reportOf(app.currentAttempt()).orElseThrow().master();
    worker(master).exit(master.id(), status);
    pass(1100);
  }

  public <C extends Command> Reply ask(Address<C> to, C command) {
    Reply reply = world.ask(to, command);
    settle();
    return reply;
  }

  public ClusterView.QueueLoad queue(String path) {
    return ((ClusterView) ask(SCHEDULER, new DescribeCluster(false, true)))
        .queues().stream().filter(queue -> queue.path().equals(path)).findFirst().orElse(null);
  }

  public void pass(long ms) {
    world.run(ms);
  }

  /** The worker comes back without its containers. */
  public void reboot(SimWorker worker) {
    worker.halt();
    worker.running.clear();
    worker.boot();
  }

  /** Every entity loses its memory, and the workers register again. */
  public void restart() {
    world.running().forEach(SimEntity::crash);
    world.scheduler();
    services.table.keySet().forEach(app -> world.tell(to(app), new WakeApp()));
    pass(2000);
  }

  SimWorker worker(Allocation container) {
    return services.workers.get(container.grant().node());
  }

  /** Long enough for any chain of messages, and far shorter than any wait. */
  private void settle() {
    pass(20);
  }

  private HandMaster submit(
      String queue, String user, int priority, List<Ask> master, int maxAttempts) {
    return submit(queue, user, priority, master, maxAttempts, Terms.NONE);
  }

  private HandMaster submit(
      String queue, String user, int priority, List<Ask> master, int maxAttempts, Terms terms) {
    AtomicReference<Reply> answer = new AtomicReference<>();
    services.submit(
        new PlaceApp(new Caller(user, List.of(), false), queue, "job", priority, master, null, 0),
        maxAttempts,
        false,
        terms,
        answer::set);
    world.runUntil(() -> answer.get() != null, 60_000);
    assertThat(answer.get()).isInstanceOf(AppView.class);
    settle();
    return new HandMaster(this, ((AppView) answer.get()).currentAttempt());
  }
}
