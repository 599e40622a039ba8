package dev.bobbin.attempt;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersStopping;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Resend;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.SetAside;
import dev.bobbin.model.StartBlame;
import dev.bobbin.model.Time;
import dev.bobbin.protocol.AttemptCommand.CannotStart;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.Settled;
import dev.bobbin.protocol.NodeCommand.StartFailed;
import dev.bobbin.protocol.NodeCommand.StopContainers;
import dev.bobbin.protocol.NodeCommand.Unstarted;
import dev.bobbin.protocol.NodeCommand.VerifyContainers;
import dev.bobbin.protocol.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An attempt's dealings with the nodes that hold its containers. */
final class NodeLink {
  /** How often containers are checked against their nodes, in case word of a loss went missing. */
  private static final long VERIFY_MS = 30_000;

  /** An attempt on many nodes checks less often. The nodes point out what they lack meanwhile. */
  private static final long VERIFY_MS_PER_NODE = 500;

  /**
   * A little longer than busy masters leave between calls, whose writes then take the news along.
   */
  private static final long GATHER_MS = 300;

  /** An attempt with no more containers than this has too little news to gather. */
  private static final int FEW_CONTAINERS = 8;

  /** A container that has not started after this long makes its node look at the worker's port. */
  private static final long START_MS = 3000;

  final Avoidance avoidance = new Avoidance();

  private final AttemptId id;
  private final Policy policy;
  private final long verifyMs;
  private final boolean gathers;
  private final Resend stops = new Resend();

  /** Gathered until the next tick, so that one write serves many nodes. */
  private final List<Observed> inbox = new ArrayList<>();

  private long verifyAt;
  private long startsDueAt;
  private long digestedAt;

  /** Whether some of the news may end more than the containers that it names. */
  private boolean grave;

  private boolean gathering;

  NodeLink(AttemptId id, Policy policy, boolean gathers) {
    this.gathers = gathers;
    this.id = id;
    this.policy = policy;
    verifyMs = Math.min(VERIFY_MS, policy.containerExpiryMs() / 2);
  }

  void receive(AttemptState state, Observed observed) {
    inbox.add(observed);
    grave |= state.outcome != null || !observed.absent().isEmpty();
    for (Exit exit : observed.ended()) {
      grave |= state.master != null && exit.container().equals(state.master.id());
    }
    gathering = gathers && !grave && state.containers.live.size() > FEW_CONTAINERS;
  }

  boolean isDigestDue(long now) {
    return hasNews() && (!gathering || now >= digestedAt + GATHER_MS);
  }

  /**
   * Starts a decision with the news, if that leaves the attempt as it is but for some containers.
   */
  Decision<AttemptEvent> digestWith(AttemptState state, long now) {
    Decision<AttemptEvent> decision =
        hasNews() && !grave && state.outcome == null ? digest(state, now) : Decision.none();
    decision.endCause();
    return decision;
  }

  boolean hasNews() {
    return !inbox.isEmpty();
  }

  /** Journals what the nodes have observed, and tells them so. */
  Decision<AttemptEvent> digest(AttemptState state, long now) {
    Decision<AttemptEvent> decision = Decision.none();
    Set<ContainerKey> started = new LinkedHashSet<>();
    Map<ContainerKey, Exit> ended = new LinkedHashMap<>();
    List<ContainerKey> expired = new ArrayList<>();
    for (Observed all : inbox) {
      Observed observed = own(state, all, decision);
      List<ContainerKey> strays = new ArrayList<>();
      for (ContainerKey container : observed.running()) {
        HeldContainer held = heldOn(state, container, observed.node());
        if (held == null) {
          strays.add(container);
        } else if (!held.running()) {
          started.add(container);
        }
      }
      for (Exit exit : observed.ended()) {
        HeldContainer held = heldOn(state, exit.container(), observed.node());
        if (held != null && !ended.containsKey(held.id())) {
          // A master releases a container whose start was refused, and must still hear why.
          Exit told =
              exit.status() == Exit.INVALID || held.stop() == null
                  ? exit
                  : held.stop().with(exit.use());
          ended.put(held.id(), told);
          if (told.status() == Exit.INVALID) {
            startFailed(state, held.node(), exit, now, decision);
          }
        }
      }
      for (ContainerKey container : observed.absent()) {
        if (heldOn(state, container, observed.node()) != null) {
          expired.add(container);
        }
      }
      acknowledge(state, observed, strays, decision);
    }
    inbox.stream()
        .filter(
            observed ->
                observed.ended().stream().anyMatch(exit -> ended.containsKey(exit.container()))
                    || !Collections.disjoint(observed.running(), started))
        .findFirst()
        .or(() -> inbox.stream().findFirst())
        .ifPresent(observed -> decision.because(observed, to(observed.node())));
    inbox.clear();
    grave = false;
    digestedAt = now;
    expired.removeIf(container -> ended.containsKey(container) || started.contains(container));
    if (!started.isEmpty() || !ended.isEmpty()) {
      decision.persist(
          new ContainersChanged(
              List.copyOf(started), Exit.bounded(ended.values(), state.undeliveredExits)));
    }
    Exit masterExit = state.master == null ? null : ended.get(state.master.id());
    if (masterExit == null) {
      return Endings.stop(
          state,
          expired,
          Exit.ABORTED,
          "The worker does not have the container: it was not started in time, or was lost in a restart.",
          decision);
    }
    if (state.outcome == null) {
      return Endings.end(state, Endings.ofMaster(state, masterExit, now), ended.keySet(), decision);
    }
    return state.phase() == AttemptPhase.FINISHING
        ? Endings.stopAll(state, held -> !ended.containsKey(held.id()), decision)
        : decision;
  }

  private void startFailed(
      AttemptState state, NodeId node, Exit exit, long now, Decision<AttemptEvent> decision) {
    avoidance.startFailed(node, now);
    StartBlame.of(exit)
        .ifPresent(
            blame ->
                decision.send(
                    to(node),
                    new StartFailed(
                        blame == StartBlame.USER
                            ? requireNonNull(state.spec).user()
                            : SetAside.EVERYBODY,
                        blame.causeOf(exit))));
  }

  /** Gives up the containers that no master can start, since their worker cannot be reached. */
  Decision<AttemptEvent> cannotStart(AttemptState state, CannotStart news, long now) {
    if (state.phase() == AttemptPhase.ALLOCATED
        && news.containers().contains(requireNonNull(state.master).id())) {
      return Endings.end(
          state,
          Outcome.failed(
              "The master of %s could not be launched. %s".formatted(id, news.cause()), true, now));
    }
    List<ContainerKey> tasks =
        news.containers().stream()
            .map(state.containers.live::get)
            .filter(held -> held != null && mayBeUnstarted(held) && !held.allocation().master())
            .map(held -> requireNonNull(held).id())
            .toList();
    return Endings.stop(
        state,
        state.outcome == null ? tasks : List.of(),
        Exit.INVALID,
        StartBlame.MACHINE.diagnostics(news.cause()),
        Decision.none());
  }

  /** Asks a node that has changed about the containers there. */
  Decision<AttemptEvent> verify(AttemptState state, NodeId node, long now) {
    stops.hurry();
    return verify(
        state,
        node,
        state.containers.nodes.containsKey(node)
            ? state.containers.live.keySet().stream()
            : Stream.empty(),
        now);
  }

  /** Asks a node about those of these containers that are there. */
  Decision<AttemptEvent> verify(
      AttemptState state, NodeId node, Stream<ContainerKey> containers, long now) {
    List<ContainerKey> there =
        containers.filter(container -> heldOn(state, container, node) != null).toList();
    return there.isEmpty()
        ? Decision.none()
        : Decision.<AttemptEvent>none().send(to(node), question(state, there, now));
  }

  private VerifyContainers question(AttemptState state, List<ContainerKey> containers, long now) {
    return new VerifyContainers(
        containers,
        containers.stream()
            .map(container -> requireNonNull(state.containers.live.get(container)))
            .filter(held -> held.running() || now - held.since() >= policy.containerExpiryMs())
            .map(HeldContainer::id)
            .toList(),
        state.collector);
  }

  void followUp(AttemptState state, List<AttemptEvent> applied, long now, Agenda agenda) {
    if (hasNews()) {
      agenda.wakeAt(gathering ? digestedAt + GATHER_MS : now);
    }
    if (!state.resizes.shrunk.isEmpty()
        && (now >= verifyAt || applied.stream().anyMatch(NodeLink::mayOutdateWorker))) {
      for (ContainerKey container : state.resizes.shrunk) {
        HeldContainer held = state.containers.live.get(container);
        if (held != null) {
          agenda.send(
              to(held.node()),
              new NodeCommand.Shrink(held.allocation(), requireNonNull(state.spec).user()));
        }
      }
    }
    Holdings containers = state.containers;
    for (AttemptEvent event : applied) {
      if (event instanceof AttemptEvent.CollectorChanged changed) {
        containers.live.values().stream()
            .map(HeldContainer::node)
            .distinct()
            .forEach(
                node ->
                    agenda.send(
                        to(node), new NodeCommand.CollectorKnown(id.app(), changed.data(), null)));
      }
    }
    if (!containers.stopping.isEmpty()) {
      Stream<ContainerKey> due =
          stops.isDue(now, agenda)
              ? containers.stopping.stream()
              : applied.stream()
                  .flatMap(
                      event ->
                          event instanceof ContainersStopping stopping
                              ? stopping.stops().stream().map(Exit::container)
                              : Stream.empty());
      byNode(due.map(containers.live::get).filter(Objects::nonNull))
          .forEach((node, ids) -> agenda.send(to(node), new StopContainers(ids)));
    }
    if (now >= verifyAt) {
      long pauseMs =
          Math.min(
              policy.containerExpiryMs() / 2,
              VERIFY_MS_PER_NODE * Math.min(containers.nodes.size(), containers.live.size()));
      // In a failover, a wide attempt's questions would hold up everybody's recovery.
      boolean waits = verifyAt == 0 && pauseMs > verifyMs;
      verifyAt = now + Math.max(verifyMs, pauseMs);
      byNode(
              containers.live.values().stream()
                  .filter(held -> !waits && now - held.since() >= verifyMs))
          .forEach((node, ids) -> agenda.send(to(node), question(state, ids, now)));
    }
    if (!containers.live.isEmpty()) {
      agenda.wakeAt(verifyAt);
    }
    watchStarts(state, applied, now, agenda);
  }

  /** An inherited one may well be running, on a worker that is down and has yet to say so. */
  private boolean mayBeUnstarted(HeldContainer held) {
    return !held.running() && held.id().attempt().equals(id);
  }

  private void watchStarts(
      AttemptState state, List<AttemptEvent> applied, long now, Agenda agenda) {
    if (now >= startsDueAt) {
      List<HeldContainer> unstarted =
          state.containers.live.values().stream()
              .filter(held -> !held.running() && held.stop() == null)
              .toList();
      startsDueAt = unstarted.isEmpty() || state.outcome != null ? Time.NEVER : now + START_MS;
      byNode(
              unstarted.stream()
                  .filter(
                      held ->
                          now - held.since() >= START_MS
                              && !state.containers.fresh.contains(held.id())))
          .forEach(
              (node, ids) ->
                  agenda.send(
                      to(node), new Unstarted(id, ids, state.phase() == AttemptPhase.ALLOCATED)));
    } else if (startsDueAt == Time.NEVER && applied.stream().anyMatch(Granted.class::isInstance)) {
      startsDueAt = now + START_MS;
    }
    agenda.wakeAt(startsDueAt);
  }

  /** A master can start a container with the token that it had before the decrease. */
  private static boolean mayOutdateWorker(AttemptEvent event) {
    return event instanceof AttemptEvent.ContainerResized
        || (event instanceof ContainersChanged changed && !changed.running().isEmpty());
  }

  /** The part of an observation that is this attempt's to settle. The rest goes to its heir. */
  private Observed own(AttemptState state, Observed observed, Decision<AttemptEvent> decision) {
    boolean failed = state.phase() == AttemptPhase.FAILED;
    if (!failed || !requireNonNull(state.spec).keepContainers()) {
      return observed;
    }
    // Survivors stay unsettled until the handover, so that the heir hears of their ends.
    Predicate<ContainerKey> mine =
        container ->
            state.containers.stopping.contains(container)
                || (!state.handedOver && !state.containers.live.containsKey(container));
    if (state.handedOver) {
      Observed rest = only(observed, mine.negate());
      if (!rest.running().isEmpty() || !rest.ended().isEmpty() || !rest.absent().isEmpty()) {
        decision.send(to(id.app().attempt(id.number() + 1)), rest);
      }
    }
    return only(observed, mine);
  }

  private static Observed only(Observed observed, Predicate<ContainerKey> which) {
    return new Observed(
        observed.node(),
        observed.running().stream().filter(which).toList(),
        observed.ended().stream().filter(exit -> which.test(exit.container())).toList(),
        observed.absent().stream().filter(which).toList());
  }

  private static void acknowledge(
      AttemptState state,
      Observed observed,
      List<ContainerKey> strays,
      Decision<AttemptEvent> decision) {
    List<ContainerKey> running = observed.running();
    if (!strays.isEmpty()) {
      // Left unsettled, a stray is reported again until it has been stopped.
      decision.send(to(observed.node()), new StopContainers(strays));
      running = running.stream().filter(container -> !strays.contains(container)).toList();
    }
    if (!running.isEmpty() || !observed.ended().isEmpty()) {
      decision.send(
          to(observed.node()),
          new Settled(
              running,
              observed.ended().stream().map(Exit::container).toList(),
              running.isEmpty() ? null : state.collector));
    }
  }

  private static @Nullable HeldContainer heldOn(
      AttemptState state, ContainerKey container, NodeId node) {
    HeldContainer held = state.containers.live.get(container);
    return held != null && held.node().equals(node) ? held : null;
  }

  private static Map<NodeId, List<ContainerKey>> byNode(Stream<HeldContainer> containers) {
    return containers.collect(
        Collectors.groupingBy(
            HeldContainer::node,
            LinkedHashMap::new,
            Collectors.mapping(HeldContainer::id, Collectors.toList())));
  }
}
