package dev.bobbin.attempt;

import static dev.bobbin.protocol.Address.TASKS;
import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.AttemptMoved;
import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.CollectorChanged;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptEvent.MasterLaunched;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Liveness;
import dev.bobbin.engine.Resend;
import dev.bobbin.engine.Rules;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.protocol.AppCommand.CollectorDelivered;
import dev.bobbin.protocol.AppCommand.NoteAttempt;
import dev.bobbin.protocol.AppPhase;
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
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Fate;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.NodeCommand.MasterStarted;
import dev.bobbin.protocol.NodeCommand.StartFailed;
import dev.bobbin.protocol.NodeCommand.StartWorked;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Task;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** An attempt's life: from asking for a master, to the end of its last container. */
final class AttemptRules implements Rules<AttemptCommand, AttemptEvent, AttemptState> {
  private static final int MAX_BLACKLIST_SHOWN = 1000;

  /** Long enough for a worker to restart between the grant and the launch. */
  private static final long LAUNCH_TIMEOUT_MS = 60_000;

  private final AttemptId id;
  private final Policy policy;
  private final SchedulerLink scheduler;
  private final NodeLink nodes;
  private final RowLimits rows;
  private final MasterSession master;
  private final Liveness masterLiveness;
  private final Liveness launchLiveness;
  private final Resend launch = new Resend();
  private final Resend report = new Resend();
  private final Resend masterNotice = new Resend();
  private boolean masterNoted;
  private int sentRevision;
  private int notedRevision;

  AttemptRules(AttemptId id, Policy policy, boolean gathers, long now) {
    this.id = id;
    this.policy = policy;
    rows = new RowLimits(id);
    nodes = new NodeLink(id, policy, gathers);
    scheduler = new SchedulerLink(id, rows, nodes.avoidance);
    master = new MasterSession(id, policy, scheduler, nodes, rows, now);
    masterLiveness = new Liveness(policy.masterExpiryMs(), now);
    launchLiveness = new Liveness(LAUNCH_TIMEOUT_MS, now);
  }

  @Override
  public AttemptCommand tick() {
    return new AttemptTick();
  }

  @Override
  public Decision<AttemptEvent> decide(AttemptState state, AttemptCommand command, long now) {
    Decision<AttemptEvent> decision = choose(state, command, now);
    scheduler.beforeChange(state, decision.events());
    return decision;
  }

  private Decision<AttemptEvent> choose(AttemptState state, AttemptCommand command, long now) {
    if (command instanceof Observed observed) {
      nodes.receive(state, observed);
      return Decision.none();
    }
    if (command instanceof AttemptTick) {
      return nodes.isDigestDue(now) ? nodes.digest(state, now) : checkDeadlines(state, now);
    }
    if (command instanceof Direct direct) {
      return follow(state, direct, now);
    }
    if (state.spec == null
        && (command instanceof DescribeAttempt || command instanceof FailAttempt)) {
      // Only attempts that an application has named are asked, so its orders are on their way.
      return Decision.answer(new Busy());
    }
    if (state.spec == null) {
      return Decision.answer(
          new Refusal(Refusal.Kind.NO_SUCH_ATTEMPT, "Attempt %s does not exist.".formatted(id)));
    }
    if (command instanceof Offer offer) {
      return scheduler.judge(state, offer, master.awaitsGrants());
    }
    if (command instanceof Outlook outlook) {
      return scheduler.receive(state, outlook, now);
    }
    if (command instanceof DescribeAttempt describe) {
      return Decision.answer(view(state, describe.withContainers(), now));
    }
    if (command instanceof LaunchAnswered answer) {
      return launchAnswered(state, answer.failure(), now);
    }
    if (command instanceof CannotStart news) {
      return nodes.cannotStart(state, news, now);
    }
    if (command instanceof StartSeen seen) {
      return Decision.<AttemptEvent>none()
          .send(to(seen.node()), new StartWorked(state.spec.user()));
    }
    if (command instanceof AttemptCommand.WaitExplained why) {
      return state.waits()
          ? Decision.of(new AttemptEvent.WaitChanged(why.reason(), why.limit(), why.behind()))
          : Decision.none();
    }
    if (command instanceof RowsAllowed answer) {
      rows.receive(answer, now);
      return Decision.none();
    }
    if (command instanceof NodeChanged changed) {
      if (state.phase() == AttemptPhase.RUNNING) {
        master.nodeChanged(changed.node());
      }
      return nodes.verify(state, changed.node().info().id(), now);
    }
    if (command instanceof Lacking lacking) {
      return nodes.verify(state, lacking.node(), lacking.containers().stream(), now);
    }
    if (command instanceof FailAttempt fail) {
      return (state.outcome == null
              ? Endings.end(state, Outcome.failed(fail.diagnostics(), false, now))
              : Decision.<AttemptEvent>none())
          .reply(new Done());
    }
    if (command instanceof CollectorIs news) {
      return learn(state, news.data());
    }
    if (command instanceof MasterNoted) {
      masterNoted = true;
      return Decision.none();
    }
    if (command instanceof WakeAttempt) {
      report.hurry();
      launch.hurry();
      return Decision.none();
    }
    if (command instanceof Allocate
        || command instanceof ConfirmedAllocate
        || command instanceof RegisterMaster
        || command instanceof UnregisterMaster) {
      return fromMaster(state, command, now);
    }
    throw new Unhandled(command);
  }

  private Decision<AttemptEvent> fromMaster(AttemptState state, AttemptCommand received, long now) {
    AttemptCommand command = received instanceof ConfirmedAllocate again ? again.call() : received;
    boolean confirmed =
        received instanceof ConfirmedAllocate again && master.isSession(again.session());
    Outcome outcome = state.outcome;
    if (outcome != null) {
      if (outcome.phase() == AppPhase.FINISHED && command instanceof UnregisterMaster) {
        // A client must find the application ended once its master hears that it is.
        return Decision.answer(notedRevision >= state.revision ? new Done() : new Busy());
      }
      if (state.phase() == AttemptPhase.FINISHING && command instanceof Allocate call) {
        return master.allocate(state, call.withoutChanges(), confirmed, now);
      }
      return Decision.answer(
          new Refusal(
              Refusal.Kind.NO_SUCH_ATTEMPT,
              "Attempt %s has ended: %s. %s"
                  .formatted(id, state.phase(), outcome.diagnostics())
                  .strip()));
    }
    masterLiveness.heard(now);
    if (command instanceof RegisterMaster call && state.phase() != AttemptPhase.SCHEDULED) {
      return master.register(state, call);
    }
    if (state.address != null && command instanceof Allocate call) {
      return master.allocate(state, call, confirmed, now);
    }
    if (state.address != null && command instanceof UnregisterMaster call) {
      Outcome finished =
          new Outcome(
              AppPhase.FINISHED,
              call.status(),
              Diagnostics.bounded(call.diagnostics()),
              false,
              now);
      Decision<AttemptEvent> decision = Decision.answer(new Busy());
      // Without a history server, it is empty: the master's own pages are gone.
      if (!call.trackingUrl().equals(state.address.trackingUrl())) {
        decision.persist(new TrackingUrlChanged(call.trackingUrl()));
      }
      return Endings.end(state, finished, Set.of(), decision);
    }
    return Decision.answer(
        new Refusal(
            Refusal.Kind.NOT_REGISTERED, "The master of %s has not registered.".formatted(id)));
  }

  private Decision<AttemptEvent> follow(AttemptState state, Direct direct, long now) {
    if (state.spec == null) {
      masterLiveness.heard(now);
      if (direct.spec() == null) {
        return Decision.none();
      }
      Decision<AttemptEvent> decision =
          Decision.of(new AttemptStarted(direct.spec(), direct.placement(), direct.moves()));
      return direct.epoch() == 0 ? decision : decision.persist(new Synced(direct.epoch()));
    }
    notedRevision = Math.max(notedRevision, direct.notedRevision());
    if (state.outcome == null) {
      if (direct.fate() == Fate.STOP) {
        return Endings.end(state, Outcome.killed(direct.reason(), now));
      }
      return direct.moves() > state.moves
          ? Decision.of(new AttemptMoved(direct.placement(), direct.moves()))
          : Decision.none();
    }
    if (direct.fate() == Fate.RUN || state.survivors().isEmpty()) {
      return Decision.none();
    }
    return direct.fate() == Fate.HAND_OVER
        ? Decision.of(new HandedOver())
        : Endings.stopAll(state, held -> true, Decision.none());
  }

  private Decision<AttemptEvent> learn(AttemptState state, CollectorData data) {
    boolean newer = CollectorData.happensBefore(state.collector, data);
    Decision<AttemptEvent> decision =
        newer ? Decision.of(new CollectorChanged(data)) : Decision.none();
    return decision.send(
        to(id.app()),
        new CollectorDelivered(id, (newer ? data : requireNonNull(state.collector)).stamp()));
  }

  private Decision<AttemptEvent> launchAnswered(AttemptState state, String failure, long now) {
    if (state.phase() != AttemptPhase.ALLOCATED) {
      return Decision.none();
    }
    masterLiveness.heard(now);
    return failure.isEmpty()
        ? Decision.of(new MasterLaunched())
        : Endings.end(
            state,
            Outcome.failed(
                "The master of %s could not be launched: %s".formatted(id, failure), false, now));
  }

  private Decision<AttemptEvent> checkDeadlines(AttemptState state, long now) {
    if (now >= TimeLimit.nextAt(state)) {
      return TimeLimit.enforce(state, now);
    }
    AttemptPhase phase = state.phase();
    if (phase == AttemptPhase.ALLOCATED && launchLiveness.hasExpired(now)) {
      NodeId node = requireNonNull(state.master).grant().node();
      String cause =
          "The worker %s did not answer the launch of the master of %s.".formatted(node, id);
      // The job's own launch context may be the cause, so this counts only for its user.
      return Endings.end(state, Outcome.failed(cause, true, now))
          .send(to(node), new StartFailed(requireNonNull(state.spec).user(), cause));
    }
    if (!awaitsMaster(state) || !masterLiveness.hasExpired(now)) {
      return Decision.none();
    }
    return phase == AttemptPhase.FINISHING
        ? Endings.stopAll(state, held -> true, Decision.none())
        : Endings.end(
            state,
            Outcome.failed(
                "The master of %s timed out: it made no call for %d s."
                    .formatted(id, policy.masterExpiryMs() / 1000),
                false,
                now));
  }

  private static boolean awaitsMaster(AttemptState state) {
    return switch (state.phase()) {
      case LAUNCHED, RUNNING -> true;
      case FINISHING -> !state.containers.stopping.contains(requireNonNull(state.master).id());
      default -> false;
    };
  }

  @Override
  public Agenda followUp(AttemptState state, List<AttemptEvent> applied, long now) {
    Agenda agenda = new Agenda();
    nodes.followUp(state, applied, now, agenda);
    if (state.spec == null) {
      return nodes.hasNews() ? agenda : agenda.finish();
    }
    scheduler.followUp(state, applied, now, agenda);
    master.followUp(state, now, agenda);
    agenda.wakeAt(TimeLimit.nextAt(state));
    if (state.phase() == AttemptPhase.SCHEDULED) {
      launchLiveness.heard(now);
    }
    if (state.phase() == AttemptPhase.ALLOCATED) {
      if (applied.stream().anyMatch(Granted.class::isInstance)) {
        launchLiveness.heard(now);
      }
      if (launch.isDue(now, agenda)) {
        agenda.send(TASKS, new Task.LaunchMaster(requireNonNull(state.master)));
      }
    } else if (awaitsMaster(state)) {
      agenda.wakeAt(masterLiveness.deadline());
      if (state.master != null && !masterNoted && masterNotice.isDue(now, agenda)) {
        agenda.send(to(state.master.grant().node()), new MasterStarted(id, state.spec.user()));
      }
    }
    // The first report makes the previous attempt let go, so the scheduler must know of the heir.
    boolean mayReport = state.spec.inherited().isEmpty() || scheduler.outlook() != null;
    if (notedRevision < state.revision && mayReport) {
      if (sentRevision != state.revision) {
        report.hurry();
      }
      sentRevision = state.revision;
      if (report.isDue(now, agenda)) {
        agenda.send(to(id.app()), new NoteAttempt(state.report(id, now, true)));
      }
    }
    return state.isSettled()
            && notedRevision >= state.revision
            && scheduler.isUpToDate()
            && !nodes.hasNews()
        ? agenda.finish()
        : agenda;
  }

  private AttemptView view(AttemptState state, boolean withContainers, long now) {
    Collection<HeldContainer> live = state.liveContainers();

    return new AttemptView(
        state.report(id, now, withContainers),
        scheduler.done(),
        live.size(),
        state.containers.total(),
        withContainers ? List.copyOf(live) : List.of(),
        withContainers ? state.blacklist.stream().limit(MAX_BLACKLIST_SHOWN).toList() : List.of(),
        withContainers && state.spec != null ? nodes.avoidance.nodes(state) : List.of());
  }
}
