package dev.bobbin.scheduler;

import dev.bobbin.app.AppCommand;
import dev.bobbin.attempt.AttemptCommand.NodeChanged;
import dev.bobbin.attempt.AttemptCommand.Offer;
import dev.bobbin.entity.Agenda;
import dev.bobbin.entity.Busy;
import dev.bobbin.entity.Decision;
import dev.bobbin.entity.Done;
import dev.bobbin.entity.Reply;
import dev.bobbin.entity.Resend;
import dev.bobbin.entity.Rules;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.node.NodeCommand.ViewNoted;
import dev.bobbin.node.NodeView;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerCommand.CheckInvariants;
import dev.bobbin.scheduler.SchedulerCommand.CheckMove;
import dev.bobbin.scheduler.SchedulerCommand.DescribeCluster;
import dev.bobbin.scheduler.SchedulerCommand.Explain;
import dev.bobbin.scheduler.SchedulerCommand.GetEpoch;
import dev.bobbin.scheduler.SchedulerCommand.GetQueues;
import dev.bobbin.scheduler.SchedulerCommand.NodesCalled;
import dev.bobbin.scheduler.SchedulerCommand.PlaceApp;
import dev.bobbin.scheduler.SchedulerCommand.RefreshOutlook;
import dev.bobbin.scheduler.SchedulerCommand.RemoveNode;
import dev.bobbin.scheduler.SchedulerCommand.SchedulerTick;
import dev.bobbin.scheduler.SchedulerCommand.SetQueues;
import dev.bobbin.scheduler.SchedulerCommand.UpdateAttempt;
import dev.bobbin.scheduler.SchedulerCommand.UpdateNode;
import dev.bobbin.scheduler.SchedulerEvent.Admitted;
import dev.bobbin.scheduler.SchedulerEvent.Dismissed;
import dev.bobbin.scheduler.SchedulerEvent.EpochStarted;
import dev.bobbin.scheduler.SchedulerEvent.LargestNodeChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueuesChanged;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The scheduler's conversation with attempts and nodes. {@link Round} does the placing. */
public final class SchedulerRules
    implements Rules<SchedulerCommand, SchedulerEvent, SchedulerState> {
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

  /** Attempts of earlier epochs. Nothing is granted until each has said what it holds. */
  private final Set<AttemptId> unsynced = new LinkedHashSet<>();

  /** They hear how they stand once the next round is over, so that no offer comes behind that. */
  private final Set<Tenant> updated = new LinkedHashSet<>();

  private long epoch;
  private long lastOffer;
  private long roundAt = Agenda.NEVER;
  private long sweepAt;

  public SchedulerRules(Policy policy, long now) {
    ledger = new Ledger(policy, Queues.DEFAULT);
    sync = new TenantSync(ledger);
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
      work(decision, now);
      ledger.resize();
      updated.forEach(tenant -> decision.send(tenant.id, Views.outlook(ledger, epoch, tenant)));
      updated.clear();
    } else if (command instanceof RefreshOutlook refresh) {
      Tenant tenant = ledger.tenants.get(refresh.id());
      ledger.resize();
      decision.send(
          refresh.id(),
          tenant == null ? Views.bareOutlook(epoch, -1) : Views.outlook(ledger, epoch, tenant));
      if (tenant != null && tenant.version >= 0) {
        tenant.heardAt = now;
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
      decision.send(ask.app(), new AppCommand.EpochIs(epoch));
    } else if (command instanceof SetQueues set) {
      if (!set.queues().equals(state.queues)) {
        decision.persist(new QueuesChanged(set.queues()));
        ledger.setQueues(set.queues());
        roundAt = 0;
      }
      decision.reply(new Done());
    } else {
      decision.reply(answer(command, now));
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
    if (!updated.isEmpty()) {
      agenda.wakeAt(now);
    }
    if (unsynced.isEmpty()) {
      agenda.wakeAt(Math.min(roundAt, preemption.dueAt()));
    }
    return agenda;
  }

  private void startEpoch(SchedulerState state, Decision<SchedulerEvent> decision, long now) {
    epoch = Math.max(now, state.epoch + 1);
    decision.persist(new EpochStarted(epoch));
    ledger.setQueues(state.queues);
    ledger.expectNodesUpTo(state.largestNode);
    unsynced.addAll(state.admitted);
    state.admitted.forEach(id -> ledger.tenants.put(id, new Tenant(id)));
  }

  private Reply answer(SchedulerCommand question, long now) {
    ledger.resize();
    if (question instanceof Explain explain) {
      return Views.standings(ledger, explain, !unsynced.isEmpty(), now);
    }
    if (question instanceof GetQueues) {
      return ledger.queues();
    }
    if (question instanceof CheckInvariants) {
      return Invariants.check(ledger);
    }
    if (rollCall.isWorthAwaiting(now)) {
      return new Busy();
    }
    if (question instanceof PlaceApp app) {
      return new Admission(ledger).place(app);
    }
    if (question instanceof CheckMove move) {
      return new Admission(ledger).checkMove(move);
    }
    return Views.cluster(ledger, epoch, (DescribeCluster) question);
  }

  private void updateAttempt(UpdateAttempt update, Decision<SchedulerEvent> decision, long now) {
    if (update.epoch() > epoch) {
      return;
    }
    Tenant tenant = ledger.tenants.get(update.id());
    if (update.settled()) {
      if (dismissed.add(update.id()) && dismissed.size() > DISMISSALS_REMEMBERED) {
        dismissed.remove(dismissed.iterator().next());
      }
      if (tenant != null) {
        ledger.dismiss(tenant);
        updated.remove(tenant);
        unsynced.remove(tenant.id);
        decision.persist(new Dismissed(tenant.id));
        roundAt = 0;
      }
      decision.send(update.id(), Views.bareOutlook(epoch, update.version()));
      return;
    }
    if (dismissed.contains(update.id())) {
      return;
    }
    if (tenant == null) {
      tenant = new Tenant(update.id());
      ledger.tenants.put(tenant.id, tenant);
      decision.persist(new Admitted(tenant.id));
    }
    tenant.heardAt = now;
    if (update.version() < tenant.version
        || (update.version() == tenant.version && update.after() >= 0)) {
      return;
    }
    if (update.epoch() < epoch || (update.after() >= 0 && update.after() != tenant.version)) {
      decision.send(tenant.id, Views.bareOutlook(epoch, -1));
      return;
    }
    sync.apply(tenant, update);
    unsynced.remove(tenant.id);
    roundAt = 0;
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
        ledger.tenants.keySet().forEach(id -> decision.send(id, new NodeChanged(view, true)));
      } else if (before == null || before.registeredAt() != view.registeredAt()) {
        node.holdings.stream()
            .map(holding -> holding.tenant.id)
            .distinct()
            .forEach(id -> decision.send(id, new NodeChanged(view, false)));
      }
    }
    // Until every attempt has synced, the node may have containers that are not counted yet.
    decision.send(node.id, new ViewNoted(view, node.holdings.size() + unsynced.size()));
  }

  private void work(Decision<SchedulerEvent> decision, long now) {
    if (now >= sweepAt) {
      sweep(decision, now);
    }
    if (!unsynced.isEmpty()) {
      return;
    }
    if (now >= roundAt) {
      Round round = new Round(ledger, now);
      round.run();
      roundAt = round.nextAt();
      round.granted().forEach(tenant -> offer(tenant, decision, now));
      preemption.reconsider();
    }
    if (now >= preemption.dueAt()) {
      List<Reservation> reserved = ledger.reservations();
      preemption
          .plan(now)
          .forEach(tenant -> decision.send(tenant.id, Views.outlook(ledger, epoch, tenant)));
      if (!reserved.equals(ledger.reservations())) {
        roundAt = 0;
      }
    }
  }

  private void offer(Tenant tenant, Decision<SchedulerEvent> decision, long now) {
    if (tenant.offered.isEmpty() && !tenant.unoffered.isEmpty()) {
      tenant.offered = tenant.unoffered;
      tenant.unoffered = new ArrayList<>();
      tenant.offerNumber = ++lastOffer;
      tenant.offerPatience.restart(now);
      sendOffer(tenant, decision);
    }
  }

  private void sendOffer(Tenant tenant, Decision<SchedulerEvent> decision) {
    decision.send(
        tenant.id,
        new Offer(
            epoch,
            tenant.offerNumber,
            tenant.offered.stream().map(holding -> holding.grant).toList()));
  }

  /** Sends again whatever has gone unanswered. */
  private void sweep(Decision<SchedulerEvent> decision, long now) {
    sweepAt = now + Resend.INTERVAL_MS / 2;
    rollCall.repeat(decision);
    for (Tenant tenant : ledger.tenants.values()) {
      if (tenant.version < 0 || now - tenant.heardAt >= PROBE_MS) {
        decision.send(tenant.id, Views.bareOutlook(epoch, -1));
      } else if (!tenant.offered.isEmpty() && tenant.offerPatience.runsOut(now)) {
        sendOffer(tenant, decision);
      }
    }
  }
}
