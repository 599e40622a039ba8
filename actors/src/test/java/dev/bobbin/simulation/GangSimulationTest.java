package dev.bobbin.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.Journaled;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.SchedulerCommand;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Gangs that each want most of a small cluster, beside small work, while messages are lost and
 * entities crash.
 */
class GangSimulationTest {
  private static final int SEEDS = Integer.getInteger("gang.seeds", 150);
  private static final RequestKey KEY = new RequestKey(1, 0);
  private static final Resources SIZE = Resources.of(1024, 1);

  @Test
  void everyGrantIsAWholeGangAndEveryGangRuns() {
    Set<String> seen = new TreeSet<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      try {
        new Run(seed, seen).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
      }
    }
    assertThat(seen).contains("gave way", "preempted", "refused an offer");
  }

  private static final class Run implements Witness {
    private final World world;
    private final SimManager services;
    private final Set<String> seen;
    private final Map<AttemptId, AttemptState> attempts = new HashMap<>();
    private final Map<AppId, Integer> sizes = new HashMap<>();
    private final Set<AppId> gangs = new HashSet<>();

    Run(int seed, Set<String> seen) {
      this.seen = seen;
      world = new World(seed, Policy.DEFAULT);
      services = new SimManager(world);
      world.witness = this;
      services.onMasterStarted = own -> new Master(own).register();
    }

    void run() {
      int nodes = 2 + world.random.nextInt(2);
      IntStream.range(0, nodes)
          .forEach(i -> services.addWorker("h" + i, "/r", Resources.of(4096, 8), ""));
      world.ask(
          Address.SCHEDULER,
          new SchedulerCommand.SetQueues(
              QueueSpec.tree(QueueSpec.queue("a", 50), QueueSpec.queue("b", 50))));
      world.run(100);
      int apps = 3 + world.random.nextInt(4);
      for (int i = 0; i < apps; i++) {
        boolean gang = world.chance(0.7);
        int size = 4 * nodes - 1 - world.random.nextInt(world.chance(0.5) ? 2 : 6);
        Terms terms = new Terms(gang, world.chance(0.5) ? 3_600_000 : 0, false);
        world.after(world.random.nextInt(10_000), () -> submit(terms, size));
      }
      world.weather =
          new Weather(
              world.random.nextDouble(0.15),
              world.random.nextDouble(0.15),
              world.random.nextDouble(0.2),
              world.random.nextDouble(0.1));
      IntStream.range(0, 15)
          .forEach(i -> world.after(world.random.nextInt(90_000), this::breakSomething));
      world.run(90_000);
      world.weather = Weather.CALM;
      boolean ended =
          world.runUntil(
              () ->
                  services.table.size() == apps
                      && services.table.values().stream().allMatch(AppView::retired),
              3_600_000);
      Promises.require(
          ended,
          "Deadlock",
          world.scheduler().peek(new SchedulerCommand.Explain(List.copyOf(attempts.keySet()), 1)));
      assertThat(services.table.values())
          .allSatisfy(
              app ->
                  assertThat(app.outcome().status())
                      .as(app.outcome().diagnostics())
                      .isEqualTo(Outcome.FinalStatus.SUCCEEDED));
    }

    @Override
    public void journaled(Address<?> entity, Journaled stored, int sender) {
      if (!(entity.key() instanceof AttemptId id)) {
        return;
      }
      AttemptState state = attempts.computeIfAbsent(id, unused -> new AttemptState());
      state.apply((AttemptEvent) stored.event(), stored.at());
      if (!gangs.contains(id.app())) {
        return;
      }
      if (stored.event() instanceof AttemptEvent.Granted granted) {
        Promises.require(
            granted.containers().isEmpty() || !state.waits(),
            "A part of a gang was granted",
            granted);
        seen.add(granted.containers().isEmpty() ? "refused an offer" : "granted");
      } else if (stored.event() instanceof AttemptEvent.ContainersStopping stopping
          && stopping.stops().get(0).status() == Exit.PREEMPTED) {
        boolean master = stopping.stops().stream().allMatch(stop -> stop.container().number() == 1);
        Promises.require(
            master
                || state.liveContainers().stream()
                    .allMatch(held -> held.allocation().master() || held.stop() != null),
            "A part of a gang was preempted",
            stopping);
        seen.add(master ? "gave way" : "preempted");
      }
    }

    @Override
    public void stepped(SimEntity<?, ?, ?> entity) {
      if (entity.address.equals(Address.SCHEDULER) && world.running().contains(entity)) {
        assertThat(
                ((Invariants.Violations) entity.peek(new SchedulerCommand.CheckInvariants()))
                    .messages())
            .isEmpty();
      }
    }

    private void submit(Terms terms, int size) {
      AppId id = new AppId(World.START, sizes.size() + 1);
      sizes.put(id, size);
      if (terms.gang()) {
        gangs.add(id);
      }
      services.submit(
          new SchedulerCommand.PlaceApp(
              new Caller("ann", List.of(), false),
              world.anyOf(List.of("a", "b")),
              "job",
              0,
              List.of(Ask.anywhere(RequestKey.MASTER, 1, SIZE)),
              null,
              0),
          100,
          false,
          terms,
          reply -> {});
    }

    private void breakSomething() {
      SimEntity<?, ?, ?> scheduler = world.scheduler();
      if (world.chance(0.3)) {
        world.deposeScheduler(world.random.nextInt(15_000));
      } else {
        world.anyOf(world.running()).crash();
      }
      world.restartSoon(scheduler);
    }

    /** A gang's tasks end only while all of them run, as ranks that talk to each other do. */
    private final class Master {
      private final Allocation own;
      private final boolean gang;
      private final Map<ContainerKey, Allocation> held = new LinkedHashMap<>();
      private int left;
      private int responseId;
      private int wholeFor;
      private boolean changed = true;

      Master(Allocation own) {
        this.own = own;
        gang = gangs.contains(own.id().attempt().app());
        left = sizes.get(own.id().attempt().app());
      }

      void register() {
        call(
            new AttemptCommand.RegisterMaster(new MasterAddress("m", 1, ""), "call", 1),
            reply -> allocate());
      }

      private void allocate() {
        if (left == 0) {
          call(
              new AttemptCommand.UnregisterMaster(Outcome.FinalStatus.SUCCEEDED, "", ""),
              reply -> worker(own).exit(own.id(), 0));
          return;
        }
        // It changes its mind now and then, which can cross an offer.
        if (gang && held.isEmpty() && left > 2 && world.chance(0.05)) {
          left--;
          changed = true;
        }
        List<Ask> asks =
            changed ? List.of(Ask.anywhere(KEY, Math.max(0, left - held.size()), SIZE)) : List.of();
        changed = false;
        call(
            new AttemptCommand.Allocate(
                responseId, 0, asks, List.of(), List.of(), List.of(), List.of(), "", 1),
            reply -> {
              take((Delivery) reply);
              world.after(1000, this::allocate);
            });
      }

      private void take(Delivery delivery) {
        responseId = delivery.responseId();
        for (Allocation container : delivery.granted()) {
          held.put(container.id(), container);
          worker(container).start(container.id(), "ann");
        }
        for (Exit exit : delivery.ended()) {
          held.remove(exit.container());
          left = Math.max(0, left - (exit.status() == 0 ? 1 : 0));
          changed |= exit.status() != 0;
        }
        wholeFor = !held.isEmpty() && (!gang || held.size() >= left) ? wholeFor + 1 : 0;
        if (wholeFor >= 25) {
          wholeFor = 0;
          held.values().forEach(container -> worker(container).exit(container.id(), 0));
        }
      }

      private void call(AttemptCommand command, Consumer<Reply> then) {
        world.call(
            Address.to(own.id().attempt()),
            command,
            () -> worker(own).running.containsKey(own.id()),
            reply -> {
              if (reply instanceof Refusal) {
                worker(own).exit(own.id(), 1);
              } else {
                then.accept(reply);
              }
            });
      }

      private SimWorker worker(Allocation container) {
        return services.worker(container.grant().node());
      }
    }
  }
}
