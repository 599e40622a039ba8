package dev.bobbin.scheduler;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Terms;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Rules;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Time;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.placement.explain.Survey;
import dev.bobbin.placement.explain.Views;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.RowBudget;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.placement.plan.Preemption;
import dev.bobbin.placement.plan.Round;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand.NodeChanged;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.AttemptCommand.RowsAllowed;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.NodeCommand.ViewNoted;
import dev.bobbin.protocol.ReportParts;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.SchedulerCommand.ChangeLabels;
import dev.bobbin.protocol.SchedulerCommand.CheckInvariants;
import dev.bobbin.protocol.SchedulerCommand.CheckMove;
import dev.bobbin.protocol.SchedulerCommand.DescribeCluster;
import dev.bobbin.protocol.SchedulerCommand.EditQueues;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import dev.bobbin.protocol.SchedulerCommand.GetEpoch;
import dev.bobbin.protocol.SchedulerCommand.GetQueueSource;
import dev.bobbin.protocol.SchedulerCommand.GetQueues;
import dev.bobbin.protocol.SchedulerCommand.NodesCalled;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.RefreshOutlook;
import dev.bobbin.protocol.SchedulerCommand.RemoveNode;
import dev.bobbin.protocol.SchedulerCommand.RequestRows;
import dev.bobbin.protocol.SchedulerCommand.SchedulerTick;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import dev.bobbin.protocol.SchedulerCommand.UpdateNode;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent.EpochStarted;
import dev.bobbin.scheduler.SchedulerEvent.LargestNodeChanged;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The scheduler's conversation with attempts and nodes. {@link Round} does the placing. */
final class SchedulerRules implements Rules<SchedulerCommand, SchedulerEvent, SchedulerState> {
  /** Far more than can end while one message is on its way. */
  private static final int DISMISSALS_REMEMBERED = 10_000;

  /** A tenant that is quiet for this long is asked for a whole report. */
  private static final long PROBE_MS = 30_000;

  private final Ledger ledger;
  private final TenantSync sync;
  private final Preemption preemption;
  private final RollCall rollCall;

  /** A late report from one of these must not bring its containers back. */
  private final Set<AttemptId> dismissed = new LinkedHashSet<>();

  private final Admissions admissions = new Admissions();
  private final Survey survey;
  private final @Nullable WaitNotices notices;
  private final GangRefusals refusals;
  private final Muster muster = new Muster();

  private final ReportParts parts = new ReportParts();

  /** They hear how they stand once the next round is over, so that no offer comes behind that. */
  private final Set<Tenant> updated = new LinkedHashSet<>();

  private long epoch;
  private long lastOffer;
  private long roundAt = Time.NEVER;
  private long restUntil;
  private long sweepAt;

  SchedulerRules(Policy policy, boolean explainsWaits, long now) {
    ledger = new Ledger(policy, Queues.DEFAULT);
    sync = new TenantSync(ledger);
    survey = new Survey(ledger);
    refusals = new GangRefusals(ledger);
    notices = explainsWaits ? new WaitNotices(ledger, survey) : null;
    preemption = new Preemption(ledger);
    rollCall = new RollCall(ledger, now);
  }

  @Override
  public SchedulerCommand tick() {
    return new SchedulerTick();
  }

  @Override
  public Decision<SchedulerEvent> decide(SchedulerState state, SchedulerCommand command, long now) {
    Decision<SchedulerEvent> decision = Decision.none();
    if (epoch == 0) {
      startEpoch(state, decision, now);
    }
    if (command instanceof UpdateAttempt update) {
      updateAttempt(update, decision, now);
    } else if (command instanceof SchedulerTick) {
      for (AttemptId id : admissions.writeIfDue(decision, now)) {
        Tenant tenant = requireNonNull(ledger.tenants.get(id));
        if (tenant.version >= 0) {
          updated.add(tenant);
          offer(tenant, decision, now);
        }
      }
      work(decision, now);
      ledger.resize();
      if (outlooksAt() <= now) {
        updated.forEach(tenant -> tell(tenant, decision));
        updated.clear();
      }
    } else if (command instanceof RefreshOutlook refresh) {
      Tenant tenant = ledger.tenants.get(refresh.id());
      ledger.resize();
      if (tenant == null) {
        decision.send(to(refresh.id()), Outlook.bare(epoch, -1));
      } else {
        tell(tenant, decision);
        tenant.progress = requireNonNullElse(refresh.progress(), tenant.progress);
        tenant.heardAt = tenant.version >= 0 ? now : tenant.heardAt;
      }
    } else if (command instanceof RequestRows request) {
      Tenant tenant = ledger.tenants.get(request.id());
      if (tenant != null && tenant.version >= 0 && muster.isOver()) {
        decision.send(
            to(tenant.id),
            new RowsAllowed(request.needed(), RowBudget.allow(ledger, tenant, request.needed())));
      }
    } else if (command instanceof UpdateNode update) {
      updateNode(update.view(), decision);
    } else if (command instanceof RemoveNode remove) {
      NodeSlot node = ledger.node(remove.node());
      if (node.view == null || node.view.phase().isGone()) {
        ledger.setNode(node, null);
      }
      rollCall.answered(node.id);
    } else if (command instanceof NodesCalled called) {
      rollCall.called(called.nodes());
    } else if (command instanceof GetEpoch ask) {
      decision.send(to(ask.app()), new AppCommand.EpochIs(epoch));
    } else if (command instanceof SetQueues set) {
      Reconfiguration.setQueues(state, set.queues(), ledger, decision);
      roundAt = 0;
    } else if (command instanceof EditQueues edit) {
      Reconfiguration.edit(state, edit, ledger, decision);
      roundAt = 0;
    } else if (command instanceof ChangeLabels change) {
      Reconfiguration.changeLabels(state, change, decision);
    } else {
      decision.reply(answer(state, command, now));
    }
    if (!ledger.largestNode().equals(state.largestNode)) {
      decision.persist(new LargestNodeChanged(ledger.largestNode()));
    }
    return decision;
  }

  @Override
  public Agenda followUp(SchedulerState state, List<SchedulerEvent> applied, long now) {
    Agenda agenda = new Agenda();
    if (epoch == 0 || !ledger.tenants.isEmpty() || !rollCall.isOver()) {
      agenda.wakeAt(sweepAt);
    }
    agenda.wakeAt(Math.min(admissions.dueAt(), outlooksAt()));
    if (muster.isOver()) {
      agenda.wakeAt(Math.min(Math.max(roundAt, restUntil), preemption.dueAt()));
    }
    return agenda;
  }

  private long outlooksAt() {
    return updated.isEmpty() ? Time.NEVER : roundAt == 0 ? restUntil : 0;
  }

  private void tell(Tenant tenant, Decision<SchedulerEvent> decision) {
    if (!admissions.isNew(tenant.id)) {
      decision.send(to(tenant.id), outlook(tenant));
    }
  }

  private void startEpoch(SchedulerState state, Decision<SchedulerEvent> decision, long now) {
    epoch = Math.max(now, state.epoch + 1);
    decision.persist(new EpochStarted(epoch));
    if (!ledger.policy.equals(state.policy)) {
      decision.persist(new SchedulerEvent.PolicyChanged(ledger.policy));
    }
    ledger.setQueues(state.queues);
    ledger.expectNodesUpTo(state.largestNode);
    muster.start(state.admitted, now);
    state.admitted.forEach(id -> ledger.tenants.put(id, new Tenant(id)));
  }

  private Reply answer(SchedulerState state, SchedulerCommand question, long now) {
    ledger.resize();
    if (question instanceof Explain explain) {
      return Views.standings(
          ledger, survey, explain.attempts(), explain.maxWaits(), !muster.isOver(), now);
    }
    if (question instanceof GetQueues) {
      return ledger.queues();
    }
    if (question instanceof GetQueueSource) {
      return state.queueSource;
    }
    if (question instanceof CheckInvariants) {
      return Invariants.check(ledger);
    }
    if (rollCall.isWorthAwaiting(now)) {
      return new Busy();
    }
    if (question instanceof PlaceApp app) {
      return new QueueAdmission(ledger, epoch).place(app);
    }
    if (question instanceof CheckMove move) {
      return new QueueAdmission(ledger, epoch).checkMove(move);
    }
    if (question instanceof DescribeCluster query) {
      return Views.cluster(
          ledger,
          epoch,
          state.labels,
          query.withNodes(),
          query.withQueues(),
          muster.unknown(),
          muster.spokenFor());
    }
    throw new Unhandled(question);
  }

  private void updateAttempt(UpdateAttempt update, Decision<SchedulerEvent> decision, long now) {
    UpdateAttempt.Header header = update.header();
    if (header.epoch() > epoch) {
      return;
    }
    Tenant tenant = ledger.tenants.get(update.id());
    if (header.stage() == UpdateAttempt.Stage.SETTLED) {
      if (dismissed.add(update.id()) && dismissed.size() > DISMISSALS_REMEMBERED) {
        dismissed.remove(dismissed.iterator().next());
      }
      if (tenant != null) {
        ledger.dismiss(tenant);
        updated.remove(tenant);
        muster.reported(tenant.id, now);
        admissions.dismiss(tenant.id);
        roundAt = 0;
      }
      decision.send(to(update.id()), Outlook.bare(epoch, header.version()));
      return;
    }
    boolean byStandIn = header.after() == UpdateAttempt.BY_STAND_IN;
    if (dismissed.contains(update.id()) || (byStandIn && (tenant == null || tenant.version >= 0))) {
      return;
    }
    if (tenant == null) {
      tenant = new Tenant(update.id());
      ledger.tenants.put(tenant.id, tenant);
      admissions.admit(tenant.id);
    }
    tenant.heardAt = now;
    if (header.version() < tenant.version
        || (header.version() == tenant.version && header.after() >= 0)) {
      return;
    }
    if (header.epoch() < epoch || (header.after() >= 0 && header.after() != tenant.version)) {
      if (update.part() == 0) {
        decision.send(to(tenant.id), Outlook.bare(epoch, -1));
      }
      return;
    }
    UpdateAttempt.Body body = parts.take(update, now);
    if (body == null) {
      return;
    }
    sync.apply(tenant, header, body, now);
    roundAt = 0;
    if (byStandIn) {
      muster.standInReported(tenant.id, now);
      return;
    }
    muster.reported(tenant.id, now);
    updated.add(tenant);
    offer(tenant, decision, now);
  }

  private void updateNode(NodeView view, Decision<SchedulerEvent> decision) {
    NodeSlot node = ledger.node(view.info().id());
    NodeView before = node.view;
    rollCall.answered(node.id);
    if (before != null && view.version() < before.version()) {
      return;
    }
    if (!view.equals(before)) {
      ledger.setNode(node, view);
      roundAt = 0;
      if (before != null && before.phase() != view.phase()) {
        ledger.tenants.keySet().forEach(id -> decision.send(to(id), new NodeChanged(view)));
      }
    }
    // Until every attempt has synced, the node may have containers that are not counted yet.
    decision.send(
        to(node.id),
        new ViewNoted(
            view,
            node.holdings.size() + muster.unknown().size(),
            node.holdings.stream()
                .filter(holding -> holding.id != null)
                .map(
                    holding ->
                        new ViewNoted.Expected(
                            requireNonNull(holding.id), holding.tenant.id.number()))
                .toList()));
  }

  private void work(Decision<SchedulerEvent> decision, long now) {
    if (now >= sweepAt) {
      sweep(decision, now);
    }
    if (!muster.isOver()) {
      return;
    }
    if (now >= Math.max(roundAt, restUntil)) {
      Round round = new Round(ledger, now);
      round.run();
      roundAt = round.nextAt();
      restUntil = now + round.restMs();
      round.granted().forEach(tenant -> offer(tenant, decision, now));
      preemption.reconsider();
    }
    if (now >= preemption.dueAt()) {
      List<Reservation> reserved = ledger.reservations();
      preemption.plan(now).forEach(tenant -> tell(tenant, decision));
      if (!reserved.equals(ledger.reservations())) {
        roundAt = 0;
      }
    }
  }

  private Outlook outlook(Tenant tenant) {
    return tenant.version < 0
        ? Outlook.bare(epoch, -1)
        : new Outlook(
            epoch,
            tenant.version,
            ledger.allowance(ledger.seat(tenant, "").queue.config),
            Views.headroom(ledger, tenant),
            rollCall.clusterNodes(),
            List.copyOf(tenant.warned),
            List.copyOf(tenant.doomed));
  }

  private void offer(Tenant tenant, Decision<SchedulerEvent> decision, long now) {
    if (tenant.offered.isEmpty() && !tenant.unoffered.isEmpty() && !admissions.isNew(tenant.id)) {
      List<Holding> first =
          tenant.unoffered.subList(0, Math.min(Terms.MAX_GANG, tenant.unoffered.size()));
      tenant.offered = List.copyOf(first);
      first.clear();
      tenant.offerNumber = ++lastOffer;
      tenant.offerPatience.restart(now);
      sendOffer(tenant, decision);
    }
  }

  private void sendOffer(Tenant tenant, Decision<SchedulerEvent> decision) {
    decision.send(
        to(tenant.id),
        new Offer(
            epoch,
            tenant.offerNumber,
            tenant.offered.stream().map(holding -> holding.grant).toList()));
  }

  /** Sends again whatever has gone unanswered. */
  private void sweep(Decision<SchedulerEvent> decision, long now) {
    sweepAt = now + Time.RESEND_MS / 2;
    rollCall.repeat(decision);
    muster.callStandIns(epoch, now, decision);
    parts.dropStale(now);
    if (rollCall.isOver() && muster.isOver()) {
      refusals.sweep(decision, now);
    }
    if (notices != null && muster.isOver()) {
      notices.sweep(decision, now);
    }
    for (Tenant tenant : ledger.tenants.values()) {
      if (tenant.version < 0 || now - tenant.heardAt >= PROBE_MS) {
        decision.send(to(tenant.id), Outlook.bare(epoch, -1));
      } else if (!tenant.offered.isEmpty() && tenant.offerPatience.runsOut(now)) {
        sendOffer(tenant, decision);
      }
    }
  }
}
