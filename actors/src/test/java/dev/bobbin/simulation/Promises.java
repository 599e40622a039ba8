package dev.bobbin.simulation;

import dev.bobbin.app.AppEvent.AppEnded;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.ContainersStopping;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Grant;
import dev.bobbin.engine.Journaled;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Resources;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.NodeCommand.VerifyContainers;
import dev.bobbin.protocol.NodeOrders;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.ReportParts;
import dev.bobbin.protocol.SchedulerCommand.CheckInvariants;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Checks Bobbin's promises after every step, against the journals and what the workers really run.
 */
final class Promises implements Witness {
  /** No message, and no chain of a question and its answer, takes longer. */
  private static final long IN_FLIGHT_MS = 4L * Weather.MAX_DELAY_MS;

  /** Containers that some attempt has journaled, and none has ended. */
  final Map<ContainerKey, Allocation> live = new LinkedHashMap<>();

  /** The simple names of the events and commands seen, to show that a run tried something. */
  final Set<String> seen = new TreeSet<>();

  Consumer<SimEntity<?, ?, ?>> afterSchedulerStep = scheduler -> {};
  Consumer<Letter> afterSending = letter -> {};

  final CollectorPromises collectors;

  private record Note(long at, Address<?> who, int serial, Object what) {}

  private final List<Note> notes = new ArrayList<>();
  private final World world;
  private final SimManager services;
  private final Map<String, AttemptState> attempts = new HashMap<>();
  private final Map<ContainerKey, Long> grantedAt = new HashMap<>();
  private final Set<ContainerKey> delivered = new HashSet<>();
  private final Set<ContainerKey> overdue = new HashSet<>();
  private final Set<Object> excused = new HashSet<>();
  private final Set<NodeId> nodesThatLeft = new HashSet<>();
  private final Map<ContainerKey, NodeId> nodeOf = new HashMap<>();
  private int newestGrantingScheduler;

  Promises(World world, SimManager services) {
    this.world = world;
    this.services = services;
    collectors = new CollectorPromises(world);
  }

  static void require(boolean holds, String promise, Object evidence) {
    if (!holds) {
      throw new AssertionError(promise + ": " + evidence);
    }
  }

  static void requireBounded(Letter letter) {
    if (letter.command() instanceof UpdateAttempt update) {
      require(
          ReportParts.weight(update.body()) <= ReportParts.MAX_WEIGHT,
          "A message grows with a master's input",
          update.id());
    }
  }

  /** The attempt, or every attempt of the application, has a reason of its own to end. */
  void excuseEndOf(Object attemptOrApp) {
    excused.add(attemptOrApp);
  }

  void excuseStopOf(ContainerKey container) {
    excused.add(container);
  }

  void delivered(Allocation container) {
    require(
        grantedAt.containsKey(container.id()),
        "Promise 1: a grant was delivered before it was journaled",
        container);
    require(delivered.add(container.id()), "Promise 3: a container was delivered twice", container);
  }

  void killAcknowledged(AppId app) {
    require(
        world.journal(Address.to(app)).stream()
            .anyMatch(stored -> stored.event() instanceof AppEnded),
        "Promise 1: a kill was acknowledged before it was journaled",
        app);
  }

  void ordered(SimWorker worker, NodeOrders orders) {
    for (ContainerKey container : orders.stop()) {
      require(
          !worker.running.containsKey(container)
              || excused.contains(container)
              || nodesThatLeft.contains(worker.info.id()),
          "Promise 2: a container was killed without cause",
          container);
    }
    worker.collectors.forEach(
        (app, data) -> collectors.heard(worker.info.id().toString(), app, data));
  }

  @Override
  public void sent(Letter letter, long sendersClock) {
    requireBounded(letter);
    afterSending.accept(letter);
    if (letter.command() instanceof UpdateAttempt update) {
      seen.add(
          update.header().after() == UpdateAttempt.BY_STAND_IN
              ? "StandIn"
              : update.parts() > 1 ? "Parts" : "Report");
    }
    if (letter.command() instanceof VerifyContainers verify) {
      verify.containers().stream()
          .filter(
              container ->
                  sendersClock - grantedAt.get(container) >= world.policy.containerExpiryMs())
          .forEach(overdue::add);
    }
    if (letter.command() instanceof Offer) {
      newestGrantingScheduler = Math.max(newestGrantingScheduler, letter.sender());
    }
  }

  @Override
  public void stepped(SimEntity<?, ?, ?> entity) {
    // A deposed scheduler misses reports, so its books may count a container twice. It can grant
    // nothing.
    if (entity.address.equals(Address.SCHEDULER) && world.running().contains(entity)) {
      List<String> violations =
          ((Invariants.Violations) entity.peek(new CheckInvariants())).messages();
      require(violations.isEmpty(), "The scheduler's books are wrong", violations);
      afterSchedulerStep.accept(entity);
    }
  }

  @Override
  public void noted(Address<?> entity, int serial, Object what) {
    notes.add(new Note(world.now() - World.START, entity, serial, what));
  }

  /** Every command, event and reply so far. */
  List<String> trace() {
    return notes.stream()
        .map(note -> "%7d %s#%d %s".formatted(note.at(), note.who(), note.serial(), note.what()))
        .toList();
  }

  @Override
  public void journaled(Address<?> address, Journaled stored, int cause) {
    String entity = address.id();
    seen.add(stored.event().getClass().getSimpleName());
    collectors.journaled(entity, stored);
    if (stored.event() instanceof NodeLeft left) {
      require(
          left.phase() != NodePhase.LOST || services.worker(NodeId.parse(entity)).wasEverDown,
          "Promise 2: a live node was given up",
          entity);
      nodesThatLeft.add(NodeId.parse(entity));
    } else if (stored.event() instanceof AttemptEvent event) {
      AttemptState state = attempts.computeIfAbsent(entity, unused -> new AttemptState());
      List<HeldContainer> before = List.copyOf(state.liveContainers());
      if (event instanceof Granted granted) {
        granted.containers().forEach(container -> granted(container, cause, stored.at()));
      } else if (event instanceof ContainersStopping stopping) {
        stopping.stops().forEach(stop -> stopping(state, stop));
      } else if (event instanceof AttemptEnded ended) {
        attemptEnded(AttemptId.parse(entity), ended.outcome());
      }
      state.apply(event, stored.at());
      if (!(event instanceof HandedOver)) {
        Set<ContainerKey> after =
            state.liveContainers().stream().map(HeldContainer::id).collect(Collectors.toSet());
        before.stream()
            .map(HeldContainer::id)
            .filter(id -> !after.contains(id))
            .forEach(live::remove);
      }
    }
  }

  private void granted(Allocation container, int scheduler, long at) {
    require(
        scheduler >= newestGrantingScheduler, "Promise 2: a deposed scheduler granted", container);
    require(
        grantedAt.put(container.id(), at) == null,
        "Promise 3: a container id was used again",
        container);
    live.put(container.id(), container);
    NodeId node = container.grant().node();
    nodeOf.put(container.id(), node);
    Resources held =
        live.values().stream()
            .map(Allocation::grant)
            .filter(grant -> grant.node().equals(node))
            .map(Grant::size)
            .reduce(Resources.NONE, Resources::plus);
    require(
        held.fitsIn(services.workers.get(node).info.capacity()),
        "Promise 3: a node is over-committed",
        node + " holds " + held);
  }

  private void stopping(AttemptState state, Exit stop) {
    ContainerKey container = stop.container();
    Long startedAt = services.workers.get(nodeOf.get(container)).running.get(container);
    boolean launchedTooLate =
        overdue.contains(container)
            && (startedAt == null || world.now() - startedAt < IN_FLIGHT_MS);
    boolean attemptIsOver =
        switch (state.phase()) {
          case FINISHING, FINISHED, FAILED, KILLED -> true;
          default -> false;
        };
    if (stop.status() == Exit.PREEMPTED) {
      seen.add("Preempted");
    }
    if (attemptIsOver || launchedTooLate || stop.status() == Exit.PREEMPTED) {
      excused.add(container);
    }
  }

  private void attemptEnded(AttemptId id, Outcome outcome) {
    ContainerKey master = id.container(1);
    require(
        excused.contains(id)
            || excused.contains(id.app())
            || excused.contains(master)
            || (nodeOf.containsKey(master)
                && (nodesThatLeft.contains(nodeOf.get(master))
                    || services.workers.get(nodeOf.get(master)).wasEverDown
                    || services.workers.get(nodeOf.get(master)).fails(services.userOf(id.app())))),
        "Promise 2: an attempt ended without cause",
        id + " " + outcome);
  }
}
