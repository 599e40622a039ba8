package dev.bobbin.node;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.TASKS;
import static dev.bobbin.protocol.Address.to;

import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Liveness;
import dev.bobbin.engine.Rules;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.SetAside;
import dev.bobbin.model.Time;
import dev.bobbin.node.NodeEvent.CapacitySet;
import dev.bobbin.node.NodeEvent.DrainCancelled;
import dev.bobbin.node.NodeEvent.DrainStarted;
import dev.bobbin.node.NodeEvent.HealthChanged;
import dev.bobbin.node.NodeEvent.KeptOut;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.node.NodeEvent.NodeRegistered;
import dev.bobbin.node.NodeEvent.Relabelled;
import dev.bobbin.node.NodeEvent.StraysStopped;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Draining;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.CancelDrain;
import dev.bobbin.protocol.NodeCommand.CleanUpApp;
import dev.bobbin.protocol.NodeCommand.CollectorKnown;
import dev.bobbin.protocol.NodeCommand.Drain;
import dev.bobbin.protocol.NodeCommand.Heartbeat;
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
import dev.bobbin.protocol.Restored;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.Task;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a node answers its worker, the attempts and the scheduler. */
final class NodeRules implements Rules<NodeCommand, NodeEvent, NodeState> {
  /** A worker that misses this many heartbeats gets no new containers, long before it is lost. */
  private static final int MISSED_HEARTBEATS = 10;

  /** A report can hold figures that differ in every heartbeat, and each new one is an event. */
  private static final long HEALTH_REWORDING_MS = 60_000;

  private static final long FORGET_AFTER_MS = 24 * 3_600_000;

  private static final String STAYS_OUT =
      "It stays out of service until \"bobbin nodes drain --cancel\".";

  private final NodeId id;
  private final Policy policy;
  private final NodeCollectors collectors;
  private final StartWatch starts;
  private final Liveness expiry;
  private final Liveness silence;
  private final ViewReports views = new ViewReports();
  private @Nullable WorkerSession session;

  private long registeredAt;
  private long heardAt;
  private boolean silent;

  private long healthStandsUntil;
  private boolean forgotten;
  private boolean aboutContainers;

  NodeRules(NodeId id, Policy policy, long now) {
    this.id = id;
    this.policy = policy;
    collectors = new NodeCollectors(id);
    starts = new StartWatch(id);
    heardAt = now;
    expiry = new Liveness(policy.nodeExpiryMs(), now);
    silence = new Liveness(Math.max(5000, MISSED_HEARTBEATS * policy.heartbeatMs()), now);
  }

  @Override
  public NodeCommand tick() {
    return new NodeTick();
  }

  @Override
  public Decision<NodeEvent> decide(NodeState state, NodeCommand command, long now) {
    aboutContainers = command instanceof Settled || command instanceof CleanUpApp;
    if (command instanceof Heartbeat heartbeat) {
      return heartbeat(state, heartbeat, now);
    }
    if (command instanceof Settled settled) {
      withSession(worker -> worker.settle(settled));
      return Decision.none();
    }
    if (command instanceof RegisterNode register) {
      return register(state, register, now);
    }
    if (command instanceof StopContainers stop) {
      return stop(state, stop.containers());
    }
    if (command instanceof VerifyContainers verify) {
      withSession(
          worker ->
              verify.containers().stream()
                  .limit(1)
                  .forEach(
                      container ->
                          worker.learnIfHere(container.attempt().app(), verify.collector())));

      if (session != null && !state.hasStrays) {
        session.lookFor(verify.due());
      }
      return reportIfLost(state, verify.containers());
    }
    if (command instanceof ViewNoted noted) {
      return viewNoted(state, noted, now);
    }
    if (command instanceof NodeTick) {
      return checkDeadlines(state, now);
    }
    if (command instanceof Drain drain) {
      return drain(state, drain, now);
    }
    if (command instanceof CancelDrain) {
      return cancelDrain(state);
    }
    if (command instanceof Relabel relabel) {
      return adjust(state, new Relabelled(relabel.label()));
    }
    if (command instanceof NodeCommand.SetAttributes set) {
      return adjust(state, new NodeEvent.AttributesSet(set.attributes()));
    }
    if (command instanceof SetCapacity set) {
      return adjust(state, new CapacitySet(set.capacity()));
    }
    if (command instanceof StartFailed failure) {
      return starts.failed(state, failure, now);
    }
    if (command instanceof StartWorked worked) {
      return StartWatch.takeBack(
          state,
          entry -> entry.concerns(worked.user()) && entry.kind() != SetAside.Kind.UNREACHABLE);
    }
    if (command instanceof Unstarted late) {
      return starts.unstarted(state, late, session, silent, now);
    }
    if (command instanceof Probed probed) {
      return starts.probed(state, probed.failure());
    }
    if (command instanceof UnregisterNode) {
      return (state.isPresent()
              ? leave(NodePhase.SHUTDOWN, "The worker shut down.")
              : Decision.<NodeEvent>none())
          .reply(new Done());
    }
    Decision<NodeEvent> decision = Decision.none();
    if (command instanceof WakeNode) {
      views.forget();
      forgotten = false;
    } else if (command instanceof NodeCommand.Shrink shrink) {
      withSession(worker -> worker.shrink(shrink));
    } else if (command instanceof CleanUpApp cleanUp) {
      collectors.forget(state, cleanUp.app(), decision);
      withSession(worker -> worker.cleanUp(cleanUp.app()));
    } else {
      if (command instanceof CollectorKnown known) {
        withSession(
            worker -> {
              if (state.collectors.containsKey(known.app())) {
                worker.learn(known.app(), known.data());
              } else {
                worker.learnIfHere(known.app(), known.data());
              }
            });
      }
      return collectors.decide(state, command);
    }
    return decision;
  }

  private void withSession(Consumer<WorkerSession> action) {
    if (session != null) {
      action.accept(session);
    }
  }

  @Override
  public Agenda followUp(NodeState state, List<NodeEvent> applied, long now) {
    Agenda agenda = new Agenda();
    collectors.followUp(state, applied, now, agenda);
    if (state.info == null || (state.left != null && now >= state.changedAt + FORGET_AFTER_MS)) {
      if (state.info != null && !forgotten) {
        forgotten = true;
        agenda.send(TASKS, new Task.ForgetNode(id, state.changedAt));
        agenda.send(SCHEDULER, new SchedulerCommand.RemoveNode(id));
      }
      return state.collectors.isEmpty() ? agenda.finish() : agenda;
    }
    // Most messages are about containers, and change nothing that the scheduler sees.
    if (views.isFresh(now) && applied.isEmpty() && aboutContainers) {
      return agenda;
    }
    views.followUp(view(state, state.adjusted(state.info), now), now, agenda);
    if (state.isPresent()) {
      agenda.wakeAt(expiry.deadline());
      agenda.wakeAt(silent ? Time.NEVER : silence.deadline());
      agenda.wakeAt(state.drainDeadline == 0 ? Time.NEVER : state.drainDeadline);
    }
    return agenda;
  }

  /** A heartbeat comes each second, so the start of a trial needs no alarm. */
  private NodeView view(NodeState state, NodeInfo info, long now) {
    boolean inCluster = !state.phase().isGone();
    boolean doubted = inCluster && !state.setAside.isEmpty();
    return new NodeView(
        state.version,
        info,
        state.phase(),
        session != null && !silent && !state.hasStrays && state.phase() == NodePhase.RUNNING,
        state.keptOut && !inCluster ? (state.health + " " + STAYS_OUT).strip() : state.health,
        state.changedAt,
        registeredAt,
        state.drainDeadline,
        silent && inCluster ? heardAt : 0,
        doubted
            ? state.setAside.values().stream().filter(entry -> !entry.isOnTrial(now)).toList()
            : List.of(),
        doubted
            ? state.setAside.values().stream().filter(entry -> entry.isOnTrial(now)).toList()
            : List.of(),
        state.capacity != null);
  }

  private Decision<NodeEvent> register(NodeState state, RegisterNode register, long now) {
    Decision<NodeEvent> decision = Decision.answer(new Done());
    boolean strays = (state.hasStrays || !state.isPresent()) && !register.running().isEmpty();
    if (!state.isPresent() || !register.info().equals(state.info) || strays != state.hasStrays) {
      decision.persist(new NodeRegistered(register.info(), strays));
    }
    session = new WorkerSession(id, register.apps());
    for (Map.Entry<AppId, NodeCollector> held : state.collectors.entrySet()) {
      session.learn(held.getKey(), held.getValue().known());
    }
    session.observe(strays ? List.of() : register.running(), register.ended(), now, decision);
    registeredAt = now;
    forgotten = false;
    heard(now);
    starts.registered();
    return decision;
  }

  private Decision<NodeEvent> heartbeat(NodeState state, Heartbeat heartbeat, long now) {
    if (state.left == NodePhase.DECOMMISSIONED) {
      return Decision.answer(NodeOrders.only(NodeOrders.Action.SHUTDOWN, state.health));
    }
    if (session == null) {
      return Decision.answer(
          NodeOrders.only(
              NodeOrders.Action.RESYNC, "The manager needs this worker to register again."));
    }
    heard(now);
    NodeOrders last = session.lastOrders();
    if (((heartbeat.responseId() + 1) & Integer.MAX_VALUE) == last.responseId()) {
      return Decision.answer(last);
    }
    if (heartbeat.responseId() != last.responseId()) {
      return Decision.answer(
          NodeOrders.only(
              NodeOrders.Action.RESYNC,
              "Heartbeat %d arrived, but %d was expected."
                  .formatted(heartbeat.responseId(), last.responseId())));
    }
    Decision<NodeEvent> decision = Decision.none();
    if (heartbeat.healthy() != state.healthy
        || heartbeat.health().isEmpty() != state.health.isEmpty()
        || (now >= healthStandsUntil && !heartbeat.health().equals(state.health))) {
      healthStandsUntil = now + HEALTH_REWORDING_MS;
      decision.persist(new HealthChanged(heartbeat.healthy(), heartbeat.health()));
    }
    if (state.hasStrays) {
      session.stop(heartbeat.running());
      if (heartbeat.running().isEmpty()) {
        decision.persist(new StraysStopped());
      }
    }
    starts.heartbeat(state, heartbeat, session, now, decision);
    session.observe(heartbeat.running(), heartbeat.ended(), now, decision);
    collectors.heartbeat(state, heartbeat, decision);
    return decision.reply(session.nextOrders());
  }

  private Decision<NodeEvent> stop(NodeState state, List<ContainerKey> containers) {
    withSession(worker -> worker.stop(containers));
    return reportIfLost(state, containers);
  }

  private Decision<NodeEvent> reportIfLost(NodeState state, List<ContainerKey> containers) {
    Decision<NodeEvent> decision = Decision.none();
    if (!state.isPresent()) {
      String diagnostics =
          "The container was lost with its node %s. %s".formatted(id, state.health).strip();
      for (ContainerKey container : containers) {
        Exit lost = new Exit(container, Exit.ABORTED, diagnostics);
        decision.send(
            to(container.attempt()), new Observed(id, List.of(), List.of(lost), List.of()));
      }
    }
    return decision;
  }

  private Decision<NodeEvent> viewNoted(NodeState state, ViewNoted noted, long now) {
    Decision<NodeEvent> decision = Decision.none();
    if (!views.noted(noted.view(), now)) {
      return decision;
    }
    if (state.phase() == NodePhase.DECOMMISSIONING
        && noted.containers() == 0
        && session != null
        && session.isEmpty()) {
      return leave(NodePhase.DECOMMISSIONED, "The node was drained.");
    }
    ViewReports.pointOut(
        noted,
        container -> session == null ? !state.isPresent() : !session.knows(container),
        decision);
    return decision;
  }

  private Decision<NodeEvent> checkDeadlines(NodeState state, long now) {
    if (!state.isPresent()) {
      return Decision.none();
    }
    silent = silence.hasExpired(now);
    if (state.drainDeadline != 0 && now >= state.drainDeadline) {
      return leave(NodePhase.DECOMMISSIONED, "The time for draining the node ran out.");
    }
    return expiry.hasExpired(now)
        ? leave(
            NodePhase.LOST,
            "The worker sent no heartbeat for %d s.".formatted(policy.nodeExpiryMs() / 1000))
        : Decision.none();
  }

  private Decision<NodeEvent> drain(NodeState state, Drain drain, long now) {
    if (!state.isPresent()) {
      return notInCluster();
    }
    long deadline = now + Math.min(drain.timeoutMs(), Long.MAX_VALUE / 2);
    Decision<NodeEvent> decision = Decision.of(new DrainStarted(deadline));
    if (drain.keepOut() && !state.keptOut) {
      decision.persist(new KeptOut());
    }
    Set<AppId> apps = session == null ? state.collectors.keySet() : session.apps();
    return decision.reply(
        new Draining(
            id, deadline, apps.size(), apps.stream().sorted().limit(Draining.MAX_APPS).toList()));
  }

  private Decision<NodeEvent> cancelDrain(NodeState state) {
    if (state.info == null) {
      return notInCluster();
    }
    Decision<NodeEvent> decision =
        StartWatch.takeBack(state, entry -> true).reply(new Restored(id, state.isPresent()));
    return state.drainDeadline != 0 || state.keptOut
        ? decision.persist(new DrainCancelled())
        : decision;
  }

  private Decision<NodeEvent> adjust(NodeState state, NodeEvent event) {
    return state.info == null ? notInCluster() : Decision.of(event).reply(new Done());
  }

  private Decision<NodeEvent> notInCluster() {
    return Decision.answer(
        Refusal.invalid(
            "Node %s is not in the cluster. \"bobbin nodes\" lists those that are.".formatted(id)));
  }

  private Decision<NodeEvent> leave(NodePhase phase, String reason) {
    session = null;
    return Decision.of(new NodeLeft(phase, reason));
  }

  private void heard(long now) {
    expiry.heard(now);
    silence.heard(now);
    heardAt = now;
    silent = false;
  }
}
