package dev.bobbin.attempt;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.AttemptMoved;
import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptEvent.RequestsForgotten;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Patience;
import dev.bobbin.model.Progress;
import dev.bobbin.protocol.AttemptCommand.Offer;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.ReportParts;
import dev.bobbin.protocol.SchedulerCommand.RefreshOutlook;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * An attempt's dealings with the scheduler: it judges offers, and keeps the scheduler's copy true.
 */
final class SchedulerLink {

  private static final long PROGRESS_MS = 1000;
  private static final String PREEMPTED =
      "The container was preempted, to give another queue its guaranteed share.";

  private final AttemptId id;
  private final RowLimits rows;
  private final Avoidance avoidance;
  private final Patience patience = new Patience();
  private final Set<RequestKey> changedKeys = new TreeSet<>();
  private @Nullable Outlook outlook;
  private int clusterNodes;

  /** A master's call waits for an outlook of this version or later; -1 if none does. */
  private long awaitedVersion = -1;

  private boolean refreshWanted;

  /** Its last whole report had several parts. */
  private boolean sendingParts;

  /** The version that the last report led to; -1 when the next must be whole. */
  private long sentVersion = -1;

  private long notedVersion = -1;

  private float done;
  private long progressDueAt;

  SchedulerLink(AttemptId id, RowLimits rows, Avoidance avoidance) {
    this.id = id;
    this.rows = rows;
    this.avoidance = avoidance;
  }

  /** Null until the scheduler has answered since recovery. */
  @Nullable Outlook outlook() {
    return outlook;
  }

  float done() {
    return done;
  }

  void setDone(float share) {
    progressDueAt = share == done ? progressDueAt : 0;
    done = share;
  }

  int clusterNodes() {
    return clusterNodes;
  }

  /** Whether the scheduler has placed what it could, and said so, since {@link #refreshOutlook}. */
  boolean isRefreshed() {
    return !refreshWanted && awaitedVersion < 0;
  }

  boolean isUpToDate() {
    return sentVersion >= 0 && notedVersion >= sentVersion;
  }

  void resync() {
    sentVersion = -1;
  }

  /** Headroom changes with other applications, so a master that calls gets it refreshed. */
  void refreshOutlook() {
    refreshWanted = true;
  }

  Decision<AttemptEvent> receive(AttemptState state, Outlook received, long now) {
    if (received.epoch() < state.epoch) {
      return Decision.none();
    }
    // An attempt that has settled can accept no grant, so it has nothing to fence.
    boolean newEpoch = received.epoch() > state.epoch && !state.isSettled();
    if (!newEpoch && received.version() < 0 && sendingParts && !isUpToDate()) {
      // It is repeated anyway, and a copy for each reminder could fill the heap.
      return Decision.none();
    }
    if (newEpoch || received.version() < 0) {
      resync();
      notedVersion = -1;
      return newEpoch ? Decision.of(new Synced(received.epoch())) : Decision.none();
    }
    outlook = received;
    clusterNodes = received.clusterNodes() < 0 ? clusterNodes : received.clusterNodes();
    awaitedVersion = received.version() >= awaitedVersion ? -1 : awaitedVersion;
    if (received.version() > notedVersion) {
      notedVersion = received.version();
      patience.restart(now);
    }
    List<ContainerKey> doomed =
        state.outcome != null && state.phase() != AttemptPhase.FINISHING
            ? List.of()
            : received.doomed();
    if (state.terms().gang() && !doomed.isEmpty()) {
      return preemptGang(state, doomed);
    }
    return Endings.stop(state, doomed, Exit.PREEMPTED, PREEMPTED, Decision.none());
  }

  /** A gang loses all its tasks or none. */
  private static Decision<AttemptEvent> preemptGang(AttemptState state, List<ContainerKey> doomed) {
    List<ContainerKey> tasks =
        state.containers.live.values().stream()
            .filter(held -> !held.allocation().master())
            .map(HeldContainer::id)
            .toList();
    Set<ContainerKey> all = new LinkedHashSet<>(doomed);
    all.addAll(tasks.stream().anyMatch(all::contains) ? tasks : List.of());
    return Endings.stop(
        state,
        all,
        Exit.PREEMPTED,
        tasks.isEmpty() && state.waits() ? Exit.GAVE_WAY : PREEMPTED,
        Decision.none());
  }

  /** Accepts the grants that are still wanted. The epoch fences out a deposed scheduler. */
  Decision<AttemptEvent> judge(AttemptState state, Offer offer, boolean masterWaits) {
    if (offer.epoch() < state.epoch) {
      return Decision.none();
    }
    if (offer.number() <= state.lastOffer || state.isSettled()) {
      resync();
      return Decision.none();
    }
    Map<RequestKey, Request> remaining = new HashMap<>();
    List<Allocation> accepted = new ArrayList<>();
    Decision<AttemptEvent> decision = Decision.none();
    boolean forMaster = state.phase() == AttemptPhase.SCHEDULED;
    for (Grant grant : offer.grants()) {
      Request request = state.requests.get(grant.key());
      if (request == null || isBlacklisted(state, grant) || (forMaster && !accepted.isEmpty())) {
        continue;
      }
      Request left = remaining.computeIfAbsent(grant.key(), key -> request.copy());
      if (left.wants(grant)) {
        left.consume(grant);
        Resizes.Growth growth = state.resizes.growing.get(grant.key());
        if (growth == null) {
          accepted.add(
              new Allocation(
                  id.container(state.lastContainer + accepted.size() + 1), grant, forMaster));
        } else {
          decision.persist(
              new AttemptEvent.ContainerResized(
                  requireNonNull(state.containers.live.get(growth.container()))
                      .allocation()
                      .resized(growth.size()),
                  true));
        }
      }
    }
    if (state.terms().gang() && !forMaster) {
      // The master may have changed its mind since the scheduler placed the gang.
      Set<String> unmet = new HashSet<>();
      state.requests.forEach(
          (key, request) -> {
            if (key.priority() != RequestKey.GROWTH_PRIORITY
                && remaining.getOrDefault(key, request).demand() > 0) {
              unmet.add(request.leadingRow().label());
            }
          });
      if (accepted.stream().anyMatch(container -> unmet.contains(container.grant().label()))) {
        accepted.clear();
      }
    }
    // The scheduler has charged every grant to its copy, which is right if all are accepted.
    if (forMaster || accepted.size() < offer.grants().size()) {
      offer.grants().forEach(grant -> changedKeys.add(grant.key()));
    }
    return decision.persist(
        new Granted(offer.number(), accepted, masterWaits && !accepted.isEmpty()));
  }

  /**
   * Notes the keys of containers that may end before the master hears of them, or while they grow.
   */
  void beforeChange(AttemptState state, List<AttemptEvent> events) {
    for (AttemptEvent event : events) {
      if (event instanceof ContainersChanged && !state.resizes.growing.isEmpty()) {
        changedKeys.addAll(state.resizes.growing.keySet());
      }
      if (event instanceof ContainersChanged changed && !state.containers.fresh.isEmpty()) {
        changed.ended().stream()
            .map(Exit::container)
            .filter(state.containers.fresh::contains)
            .forEach(
                container ->
                    changedKeys.add(
                        requireNonNull(state.containers.live.get(container))
                            .allocation()
                            .grant()
                            .key()));
      }
    }
  }

  void followUp(AttemptState state, List<AttemptEvent> applied, long now, Agenda agenda) {
    List<Allocation> added = new ArrayList<>();
    List<ContainerKey> removed = new ArrayList<>();
    boolean changed = false;
    boolean blacklistChanged = false;
    for (AttemptEvent event : applied) {
      if (event instanceof Granted granted) {
        added.addAll(granted.containers());
        changed = true;
      } else if (event instanceof ContainersChanged containers) {
        containers.ended().forEach(exit -> removed.add(exit.container()));
      } else if (event instanceof RequestsForgotten || event instanceof AttemptEvent.Constrained) {
        changed = true;
      } else if (event instanceof AttemptEvent.GrowthAsked asked) {
        changedKeys.add(Resizes.keyOf(asked.container()));
      } else if (event instanceof AttemptEvent.ContainerResized resized) {
        changedKeys.add(Resizes.keyOf(resized.container().id()));
        added.add(resized.container());
      } else if (event instanceof Allocated allocated) {
        allocated.asks().forEach(ask -> changedKeys.add(ask.key()));
        blacklistChanged =
            !allocated.blacklisted().isEmpty() || !allocated.unblacklisted().isEmpty();
      } else if (event instanceof AttemptMoved
          || event instanceof AttemptEnded
          || event instanceof HandedOver) {
        resync();
      }
    }
    changed |= blacklistChanged || !removed.isEmpty() || !changedKeys.isEmpty();
    if (isUpToDate() || sentVersion < 0) {
      patience.restart(now);
    }
    if (sentVersion < 0 || (!isUpToDate() && patience.runsOut(now))) {
      changedKeys.addAll(state.requests.keySet());
      progressDueAt = 0;
      send(state, -1, Reports.holdings(state), List.of(), true, now, agenda);
    } else if (changed) {
      send(state, sentVersion, added, removed, blacklistChanged, now, agenda);
    } else if (refreshWanted) {
      agenda.send(SCHEDULER, new RefreshOutlook(id, progressIfDue(state, now)));
    }
    if (refreshWanted) {
      refreshWanted = false;
      awaitedVersion = sentVersion;
    }
    if (!isUpToDate()) {
      agenda.wakeAt(patience.endsAt());
    }
  }

  private void send(
      AttemptState state,
      long after,
      List<Allocation> added,
      List<ContainerKey> removed,
      boolean withBlacklist,
      long now,
      Agenda agenda) {
    Map<RequestKey, Request> requests = new LinkedHashMap<>();
    for (RequestKey key : changedKeys) {
      Request request = state.requests.get(key);
      boolean open = request != null && request.demand() > 0;
      if (open || after >= 0) {
        requests.put(key, request != null && open ? request.copy() : new Request(Map.of()));
      }
    }
    changedKeys.clear();
    sentVersion = state.version;
    List<UpdateAttempt> parts =
        ReportParts.split(
            id,
            Reports.header(
                state, after, avoidance, rows.claim(state, now), progressIfDue(state, now)),
            new UpdateAttempt.Body(
                requests,
                !withBlacklist
                    ? null
                    : state.outcome == null ? List.copyOf(state.blacklist) : List.of(),
                added,
                removed));
    sendingParts = after < 0 ? parts.size() > 1 : sendingParts;
    parts.forEach(part -> agenda.send(SCHEDULER, part));
  }

  private @Nullable Progress progressIfDue(AttemptState state, long now) {
    if (now < progressDueAt) {
      return null;
    }
    progressDueAt = now + PROGRESS_MS;
    return new Progress(done, state.containers.usage(now), now);
  }

  private static boolean isBlacklisted(AttemptState state, Grant grant) {
    return !state.blacklist.isEmpty()
        && (state.blacklist.contains(grant.host().toLowerCase(Locale.ROOT))
            || state.blacklist.contains(grant.rack()));
  }
}
