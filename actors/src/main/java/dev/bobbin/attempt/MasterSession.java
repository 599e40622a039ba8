package dev.bobbin.attempt;

import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptCommand.Allocate;
import dev.bobbin.attempt.AttemptCommand.ConfirmedAllocate;
import dev.bobbin.attempt.AttemptCommand.Outlook;
import dev.bobbin.attempt.AttemptCommand.RegisterMaster;
import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Ask;
import dev.bobbin.entity.AskAgain;
import dev.bobbin.entity.Busy;
import dev.bobbin.entity.Decision;
import dev.bobbin.entity.Refusal;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.node.NodeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An attempt's dealings with its master: the register and allocate calls. */
final class MasterSession {

  /** The most rows and blacklist entries that an attempt remembers. */
  static final int MAX_ROWS = 2_000_000;

  private final AttemptId id;
  private final Policy policy;
  private final SchedulerLink scheduler;
  private final long recoveredAt;
  private final Map<String, NodeView> changedNodes = new LinkedHashMap<>();

  /** The key of the NM token that the master holds for each node. */
  private final Map<String, Integer> nodeKeys = new HashMap<>();

  /** Null after recovery, when idle calls may have advanced the id beyond what is journaled. */
  private @Nullable Integer lastResponseId;

  private @Nullable Delivery lastDelivery;
  private @Nullable String registerCall;
  private float progress;

  MasterSession(AttemptId id, Policy policy, SchedulerLink scheduler, long now) {
    this.id = id;
    this.policy = policy;
    this.scheduler = scheduler;
    recoveredAt = now;
  }

  boolean isSession(long session) {
    return session == recoveredAt;
  }

  float progress() {
    return progress;
  }

  void nodeChanged(NodeView node) {
    changedNodes.put(node.info().id(), node);
  }

  Decision<AttemptEvent> register(AttemptState state, RegisterMaster call) {
    AttemptSpec spec = requireNonNull(state.spec);
    Outlook outlook = scheduler.outlook();
    if (outlook == null) {
      return Decision.answer(new Busy());
    }
    // The reply to the first call may have been lost, in transit or in a crash.
    boolean repeat =
        call.address().equals(state.address)
            && (registerCall == null
                ? state.answered == null && lastDelivery == null
                : registerCall.equals(call.call()));
    if (state.address != null && !repeat && !(spec.unmanaged() && spec.keepContainers())) {
      return Decision.answer(new Refusal(Refusal.Kind.ALREADY_REGISTERED, id.app().toString()));
    }
    Decision<AttemptEvent> decision =
        repeat
            ? Decision.none()
            : Decision.of(new MasterRegistered(call.address(), outlook.allowance().maximum()));
    registerCall = call.call();
    if (!repeat) {
      lastResponseId = 0;
      lastDelivery = null;
    }
    List<Allocation> inherited =
        state.containers.live.values().stream()
            .filter(
                held -> !held.allocation().master() && !state.containers.fresh.contains(held.id()))
            .map(HeldContainer::allocation)
            .toList();
    inherited.forEach(container -> nodeKeys.put(container.grant().node(), call.nodeKeyId()));
    return decision.reply(
        new Registration(
            spec,
            requireNonNull(state.placement).queue(),
            outlook.allowance().maximum(),
            inherited));
  }

  Decision<AttemptEvent> allocate(AttemptState state, Allocate call, boolean confirmed, long now) {
    Outlook outlook = scheduler.outlook();
    if (outlook == null) {
      return Decision.answer(new Busy());
    }
    // This may be a late copy of an idle call that was answered before recovery. Nobody would read
    // a second answer, so the containers in it would be lost.
    if (lastResponseId == null && !confirmed) {
      return Decision.answer(new AskAgain(new ConfirmedAllocate(call, recoveredAt)));
    }
    int responseId = (call.responseId() + 1) & Integer.MAX_VALUE;
    if (lastDelivery != null && lastDelivery.responseId() == responseId) {
      return Decision.answer(lastDelivery);
    }
    AttemptState.Answered answered = state.answered;
    if (lastResponseId == null && answered != null && answered.responseId() == responseId) {
      return Decision.answer(
          deliver(state, responseId, answered.granted(), answered.ended(), call, outlook));
    }
    Optional<Refusal> refusal =
        checkId(state, call.responseId())
            .or(() -> check(state, call, outlook.allowance().withAtLeast(state.promisedMaximum)));
    if (refusal.isPresent()) {
      return Decision.answer(refusal.get());
    }
    progress = call.progress() > 0 ? Math.min(1, call.progress()) : 0;
    Decision<AttemptEvent> decision = Decision.none();
    List<Allocation> granted = state.freshContainers();
    if (!granted.isEmpty()
        || !state.undeliveredExits.isEmpty()
        || !call.asks().isEmpty()
        || !call.blacklisted().isEmpty()
        || !call.unblacklisted().isEmpty()) {
      Allowance allowance = outlook.allowance().withAtLeast(state.promisedMaximum);
      List<Ask> asks =
          call.asks().stream()
              .map(ask -> allowance.resolve(ask, requireNonNull(state.spec).label(), policy))
              .toList();
      decision.persist(new Allocated(responseId, asks, call.blacklisted(), call.unblacklisted()));
    }
    if (!call.trackingUrl().isEmpty()
        && !call.trackingUrl().equals(requireNonNull(state.address).trackingUrl())) {
      decision.persist(new TrackingUrlChanged(call.trackingUrl()));
    }
    if (!call.releases().isEmpty()) {
      List<ContainerKey> released =
          call.releases().stream()
              .filter(
                  container ->
                      !state.containers.fresh.contains(container)
                          && (state.master == null || !container.equals(state.master.id())))
              .toList();
      Endings.stop(state, released, Exit.ABORTED, "Container released by application", decision);
    }
    scheduler.refreshOutlook(now, decision);
    return decision.reply(
        deliver(state, responseId, granted, List.copyOf(state.undeliveredExits), call, outlook));
  }

  private Delivery deliver(
      AttemptState state,
      int responseId,
      List<Allocation> granted,
      List<Exit> ended,
      Allocate call,
      Outlook outlook) {
    List<String> newNodes = new ArrayList<>();
    for (Allocation container : granted) {
      Integer held = nodeKeys.put(container.grant().node(), call.nodeKeyId());
      if (held == null || held != call.nodeKeyId()) {
        newNodes.add(container.grant().node());
      }
    }
    List<Allocation> warned =
        outlook.warned().stream()
            .map(state.containers.live::get)
            .filter(Objects::nonNull)
            .map(HeldContainer::allocation)
            .toList();
    lastResponseId = responseId;
    lastDelivery =
        new Delivery(
            responseId,
            requireNonNull(state.spec).user(),
            requireNonNull(state.placement).priority(),
            granted,
            ended,
            newNodes,
            List.copyOf(changedNodes.values()),
            outlook.headroom(),
            outlook.clusterNodes(),
            warned,
            state.collector);
    changedNodes.clear();
    return lastDelivery;
  }

  private Optional<Refusal> checkId(AttemptState state, int given) {
    int expected =
        lastResponseId != null
            ? lastResponseId
            : state.answered == null ? 0 : state.answered.responseId();
    boolean later = given >= 0 && ((given - expected) & Integer.MAX_VALUE) < 1 << 30;
    return given == expected || (lastResponseId == null && later)
        ? Optional.empty()
        : Optional.of(
            new Refusal(
                Refusal.Kind.BAD_MASTER_CALL,
                "Invalid responseId in AllocateRequest from %s: it is %d, but %d was expected."
                    .formatted(id, given, expected)));
  }

  private Optional<Refusal> check(AttemptState state, Allocate call, Allowance allowance) {

    long added =
        call.blacklisted().size()
            + call.asks().stream()
                .filter(
                    ask ->
                        !state.requests.containsKey(ask.key())
                            || !requireNonNull(state.requests.get(ask.key()))
                                .rows()
                                .containsKey(ask.name()))
                .count();
    if (added > 0 && state.rowCount + state.blacklist.size() + added > MAX_ROWS) {
      return Optional.of(
          new Refusal(
              Refusal.Kind.BAD_SIZE,
              "%s has sent more than %d distinct rows. Reuse priorities and allocation request ids."
                  .formatted(id, MAX_ROWS)));
    }
    if (call.blacklisted().contains(Ask.ANY)) {
      return Optional.of(
          new Refusal(
              Refusal.Kind.BAD_BLACKLIST, "Cannot add * to the blacklist. Name hosts or racks."));
    }
    for (ContainerKey container : call.releases()) {
      boolean kept =
          requireNonNull(state.spec).keepContainers() && container.attempt().app().equals(id.app());
      if (!container.attempt().equals(id) && !kept) {
        return Optional.of(
            new Refusal(
                Refusal.Kind.BAD_RELEASE,
                "Cannot release %s, which does not belong to %s.".formatted(container, id)));
      }
    }
    return call.asks().stream().map(allowance::check).flatMap(Optional::stream).findFirst();
  }
}
