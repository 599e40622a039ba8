package dev.bobbin.simulation;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AppCommand.MoveTo;
import dev.bobbin.protocol.AppCommand.SetPriority;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.protocol.SchedulerCommand.DescribeCluster;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One seed's cluster, applications and faults. */
final class Scenario {
  /** What goes wrong. */
  enum Trouble {
    CALM,
    /** Parts that are broken, dead or greedy, on a network that works. */
    BROKEN_PARTS,
    /** Those, and every fault of the network, the managers and the clocks. */
    STORM
  }

  static final String LIMITED_QUEUE = "root.batch.limited";

  private static final Policy POLICY =
      new Policy(
          Resources.of(1024, 1),
          Policy.DEFAULT.maximum(),
          60_000,
          40_000,
          40_000,
          1000,
          1000,
          true,
          3000,
          10,
          Policy.DEFAULT.maxRows());
  private static final List<String> LEAVES =
      List.of("root.online", "root.batch.capped", LIMITED_QUEUE);
  private static final List<String> OVERSIZED =
      IntStream.range(0, 130).mapToObj(i -> i + "x".repeat(2000)).toList();
  private static final int MAX_APPS = 5;
  private static final long BUSY_MS = 60_000;
  private static final long MUSTER_MS = 7000;
  private static final long TIME_TO_FINISH_MS = 1_800_000;

  final World world;
  final Promises promises;

  private final SimManager services;
  private final Map<AttemptId, SimMaster> masters = new LinkedHashMap<>();
  private final List<SimWorker> workers = new ArrayList<>();

  /** No request names these. */
  private final List<SimWorker> spares = new ArrayList<>();

  private final Trouble kind;
  private final Mute mute = new Mute();
  private int appCount;

  Scenario(long seed, Trouble kind) {
    this.kind = kind;
    world = new World(seed, POLICY);
    services = new SimManager(world);
    promises = new Promises(world, services);
    world.witness = promises;
    world.mutation = mute::filter;
    services.onMasterStarted = this::startMaster;
  }

  void run() {
    buildCluster();
    appCount = 2 + world.random.nextInt(MAX_APPS - 1);
    for (int i = 0; i < appCount; i++) {
      world.after(world.random.nextInt(20_000), this::submit);
    }
    sprinkle(4, this::actAsUser);
    if (kind != Trouble.CALM) {
      addBrokenParts();
    }
    if (kind == Trouble.BROKEN_PARTS) {
      promises.afterSending = new Containment(world, services, mute)::check;
      sprinkle(2, this::restartScheduler);
    } else if (kind == Trouble.STORM) {
      world.weather =
          new Weather(
              world.random.nextDouble(0.15),
              world.random.nextDouble(0.15),
              world.random.nextDouble(0.2),
              world.random.nextDouble(0.1));
      sprinkle(40, this::breakManager);
      sprinkle(3, this::breakWorker);
    } else {
      promises.afterSchedulerStep = new Fairness(world, services, masters, promises.seen)::check;
    }
    world.run(BUSY_MS);
    world.weather = Weather.CALM;
    world.after(BUSY_MS / 2, mute.attempts::clear);
    world.every(
        20_000,
        () ->
            allWorkers()
                .forEach(
                    worker -> {
                      worker.healthy = true;
                      worker.boot();
                    }));
    Promises.require(
        world.runUntil(this::isOver, TIME_TO_FINISH_MS),
        "Work did not end once the faults had stopped",
        leftOver());
  }

  /** Each node holds a task beside all the masters, so that no deadlock is the scenario's own. */
  private void buildCluster() {
    int plain = 2 + world.random.nextInt(3);
    for (int i = 0; i <= plain; i++) {
      Resources capacity =
          new Resources(
              (8 + world.random.nextInt(3)) * 1024L,
              8 + world.random.nextInt(8),
              i == 0 ? Map.of("gpu", 2L) : Map.of());
      SimWorker worker =
          services.addWorker("h" + i, "/r" + i % 2, capacity, i == plain ? "fast" : "");
      worker.beforeObeying = orders -> promises.ordered(worker, orders);
      workers.add(worker);
    }
    int online = 10 * (1 + world.random.nextInt(8));
    world.ask(
        SCHEDULER,
        new SetQueues(
            QueueSpec.tree(
                QueueSpec.queue("online", online).fifo(world.chance(0.5)),
                QueueSpec.queue("batch", 100 - online)
                    .with(
                        QueueSpec.queue("capped", 50).maximum(50),
                        QueueSpec.queue("limited", 50).userLimit(1, 50)))));
    world.run(100);
  }

  /** The two workers are the largest, and so attract every container that may go there. */
  private void addBrokenParts() {
    SimWorker broken = services.addWorker("broken", "/r2", Resources.of(32_768, 32), "");
    broken.fault =
        world.anyOf(
            List.of(
                SimWorker.Fault.NO_JDK,
                SimWorker.Fault.NO_ACCOUNT_FOR_ANN,
                SimWorker.Fault.BLOCKED_PORT));
    SimWorker dying = services.addWorker("dying", "/r2", Resources.of(24_576, 24), "");
    world.after(world.random.nextInt(15_000), dying::halt);
    for (SimWorker worker : List.of(broken, dying)) {
      worker.beforeObeying = orders -> promises.ordered(worker, orders);
      spares.add(worker);
    }
    sprinkle(
        1,
        () -> {
          if (!masters.isEmpty()) {
            mute.attempts.add(world.anyOf(List.copyOf(masters.keySet())));
          }
        });
  }

  private void restartScheduler() {
    world.scheduler().crash();
    SimEntity<?, ?, ?> next = world.scheduler();
    world.after(
        MUSTER_MS,
        () ->
            Promises.require(
                !next.isAlive()
                    || ((ClusterView) next.peek(new DescribeCluster(false, false)))
                        .awaited()
                        .isEmpty(),
                "An attempt that does not report holds up others",
                mute.attempts));
  }

  private Stream<SimWorker> allWorkers() {
    return Stream.concat(workers.stream(), spares.stream());
  }

  /** Takes a safeguard out, by rewriting commands as they arrive. */
  void mutate(UnaryOperator<Command> mutation) {
    world.mutation = command -> mute.filter(mutation.apply(command));
  }

  private void sprinkle(int atMost, Runnable action) {
    for (int i = world.random.nextInt(atMost + 1); i > 0; i--) {
      world.after(world.random.nextLong(BUSY_MS), action);
    }
  }

  private void submit() {
    Caller user = new Caller(world.anyOf(List.of("ann", "bob")), List.of(), false);
    List<Ask> master = List.of(Ask.anywhere(RequestKey.MASTER, 1, Resources.of(1024, 1)));
    services.submit(
        new PlaceApp(user, world.anyOf(LEAVES), "job", world.random.nextInt(2), master, null, 0),
        3,
        world.chance(0.5),
        reply ->
            Promises.require(reply instanceof AppView, "A correct submission was refused", reply));
  }

  private void startMaster(Allocation own) {
    List<Job> jobs = IntStream.rangeClosed(0, world.random.nextInt(3)).mapToObj(this::job).toList();
    // The first node has the GPUs, and strict requests need theirs.
    List<String> blacklist =
        world.chance(0.2) && jobs.stream().noneMatch(Job::strict) ? List.of("h1") : List.of();
    if (kind != Trouble.CALM && world.chance(0.15)) {
      blacklist = Stream.concat(blacklist.stream(), OVERSIZED.stream()).toList();
    }
    masters.put(own.id().attempt(), new SimMaster(world, services, promises, own, jobs, blacklist));
  }

  private Job job(int number) {
    RequestKey key = new RequestKey(world.random.nextInt(2), number);
    Resources size =
        Resources.of(1024L * (1 + world.random.nextInt(3)), 1 + world.random.nextInt(2));
    NodeInfo near = workers.get(world.random.nextInt(workers.size() - 1)).info;
    return switch (world.random.nextInt(8)) {
      case 0 -> new Job(key, null, null, false, false, size, "fast");
      case 1 ->
          new Job(key, null, null, false, false, new Resources(1024, 1, Map.of("gpu", 1L)), "");
      case 2, 3 -> new Job(key, null, null, false, false, size, "");
      default ->
          new Job(
              key,
              world.chance(0.6) ? near.host() : null,
              near.rack(),
              world.chance(0.3),
              world.chance(0.5),
              size,
              "");
    };
  }

  private void actAsUser() {
    if (masters.isEmpty()) {
      return;
    }
    SimMaster master = world.anyOf(List.copyOf(masters.values()));
    AppId app = master.own.id().attempt().app();
    switch (world.random.nextInt(6)) {
      case 0 -> {
        promises.excuseEndOf(app);
        world.call(to(app), new Kill("killed"), done -> promises.killAcknowledged(app));
      }
      case 1 -> world.call(to(app), new MoveTo(world.anyOf(LEAVES)), reply -> {});
      case 2 -> world.call(to(app), new SetPriority(world.random.nextInt(3)), reply -> {});
      default -> master.die(1);
    }
  }

  private void breakManager() {
    SimEntity<?, ?, ?> scheduler = world.scheduler();
    List<SimEntity<?, ?, ?>> running = world.running();
    switch (world.random.nextInt(10)) {
      case 0, 1 -> world.deposeScheduler(world.random.nextInt(15_000));
      case 2 -> {
        long byMs = world.random.nextInt(15_000, 120_000);
        running.stream()
            .filter(entity -> world.chance(0.5))
            .forEach(entity -> entity.jumpClock(byMs));
      }
      case 3 -> running.stream().filter(entity -> world.chance(0.5)).forEach(SimEntity::crash);
      default -> {
        SimEntity<?, ?, ?> victim = world.anyOf(running);
        victim.crash();
        if (world.chance(0.5)) {
          world.restartSoon(victim);
        }
      }
    }
    world.restartSoon(scheduler);
  }

  private void breakWorker() {
    SimWorker worker = world.anyOf(workers);
    switch (world.random.nextInt(4)) {
      case 0 -> worker.healthy = false;
      case 1 ->
          world.call(
              to(worker.info.id()), new Drain(world.random.nextInt(20_000), false), reply -> {});
      default -> {
        worker.halt();
        if (world.chance(0.3)) {
          // The machine lost its disk, and with it all memory of its containers.
          worker.running.keySet().forEach(promises::excuseStopOf);
          worker.running.clear();
          worker.ended.clear();
        }
        world.after(world.random.nextInt(70_000), worker::boot);
      }
    }
  }

  private boolean isOver() {
    return services.table.size() == appCount
        && promises.live.isEmpty()
        && services.table.values().stream().allMatch(app -> app.retired() && !app.collecting())
        && allWorkers()
            .allMatch(
                worker ->
                    worker.running.isEmpty()
                        && worker.ended.isEmpty()
                        && worker.apps.isEmpty()
                        && worker.collectors.isEmpty())
        && world.running().stream()
            .allMatch(
                entity ->
                    entity.address.equals(Address.SCHEDULER)
                        || entity.address.kind().equals(Kind.NODE))
        && world.scheduler().isAtRest()
        && world.scheduler().peek(new DescribeCluster(false, true)) instanceof ClusterView cluster
        && cluster.queues().stream()
            .allMatch(queue -> queue.apps() == 0 && queue.used().equals(Resources.NONE));
  }

  private String leftOver() {
    List<AttemptId> attempts =
        services.table.values().stream()
            .filter(app -> !app.retired())
            .map(AppView::currentAttempt)
            .toList();
    return "attempts %s, containers %s, entities %s, %s"
        .formatted(
            attempts,
            promises.live.keySet(),
            world.running().stream().map(entity -> entity.address).toList(),
            world.ask(SCHEDULER, new Explain(attempts, 3)));
  }
}
