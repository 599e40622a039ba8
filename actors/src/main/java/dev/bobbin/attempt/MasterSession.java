package dev.bobbin.attempt;

import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.attempt.AttemptEvent.RequestsForgotten;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.protocol.AskAgain;
import dev.bobbin.protocol.AttemptCommand.Allocate;
import dev.bobbin.protocol.AttemptCommand.ConfirmedAllocate;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.AttemptCommand.RegisterMaster;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.Registration;
import dev.bobbin.protocol.Resize;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An attempt's dealings with its master: the register and allocate calls. */
final class MasterSession {

  /** The longest that a call waits for a scheduler that is busy, or starting. */
  private static final long HOLD_MS = 200;

  /**
   * A call that is not yet answered. It waits for the scheduler's word, so that its headroom is
   * current. If it is {@code journaled}, grants can join its reply meanwhile.
   */
  private record Held(
      Allocate call, List<Resize.Refused> notResized, boolean journaled, long until) {}

  private final AttemptId id;
  private final Policy policy;
  private final SchedulerLink scheduler;
  private final NodeLink nodes;
  private final RowLimits rows;
  private final long recoveredAt;
  private final Map<NodeId, NodeView> changedNodes = new LinkedHashMap<>();

  /** The key of the NM token that the master holds for each node. */
  private final Map<NodeId, Integer> nodeKeys = new HashMap<>();

  /** Null after recovery, when idle calls may have advanced the id beyond what is journaled. */
  private @Nullable Integer lastResponseId;

  private @Nullable Delivery lastDelivery;
  private @Nullable String registerCall;
  private @Nullable Held held;

  MasterSession(
      AttemptId id,
      Policy policy,
      SchedulerLink scheduler,
      NodeLink nodes,
      RowLimits rows,
      long now) {
    this.rows = rows;
    this.nodes = nodes;
    this.id = id;
    this.policy = policy;
    this.scheduler = scheduler;
    recoveredAt = now;
  }

  boolean isSession(long session) {
    return session == recoveredAt;
  }

  boolean awaitsGrants() {
    return held != null && held.journaled();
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
    if (!repeat && !call.placings().isEmpty()) {
      decision.persist(new AttemptEvent.ConstraintsRegistered(call.placings()));
    }
    registerCall = call.call();
    if (!repeat) {
      lastResponseId = 0;
      held = null;
      lastDelivery = null;
    }
    List<Allocation> inherited =
        state.containers.live.values().stream()
            .filter(
                kept -> !kept.allocation().master() && !state.containers.fresh.contains(kept.id()))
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
    int responseId = answerTo(call);
    if (held != null) {
      // Only a repeat can be valid now. Its caller may have given up on the first copy.
      return held.call().responseId() == call.responseId()
          ? Decision.<AttemptEvent>none().holdCaller()
          : Decision.answer(new Busy());
    }
    if (lastDelivery != null && lastDelivery.responseId() == responseId) {
      return Decision.answer(lastDelivery);
    }
    AttemptState.Answered answered = state.answered;
    if (lastResponseId == null && answered != null && answered.responseId() == responseId) {
      return Decision.answer(deliver(state, answered, state.resizes.answered, List.of(), call));
    }
    Optional<Refusal> refusal =
        checkId(state, call.responseId())
            .or(() -> Placings.check(state, call))
            .or(() -> check(state, call, outlook.allowance().withAtLeast(state.promisedMaximum)));
    if (refusal.isPresent()) {
      return Decision.answer(refusal.get());
    }
    List<RequestKey> spent = state.outcome == null ? rows.spent(state, call, now) : List.of();
    Decision<AttemptEvent> obstacle = rows.check(state, call, spent);
    if (obstacle != null) {
      return obstacle;
    }
    scheduler.setDone(call.progress() > 0 ? Math.min(1, call.progress()) : 0);
    // What the nodes have reported shares the write, unless a resize must see its outcome.
    Decision<AttemptEvent> decision =
        call.resizes().isEmpty() ? nodes.digestWith(state, now) : Decision.none();
    Allowance allowance = outlook.allowance().withAtLeast(state.promisedMaximum);
    List<Resize.Refused> notResized =
        Resizes.decide(state, call.resizes(), allowance.maximum(), policy, decision);
    if (!spent.isEmpty()) {
      decision.persist(new RequestsForgotten(spent));
    }
    SortedMap<RequestKey, Placing> placings = Placings.changed(state, call);
    if (!placings.isEmpty()) {
      decision.persist(new AttemptEvent.Constrained(placings));
    }
    if (!call.tasks().isEmpty()) {
      SortedMap<Long, Integer> tasks = new TreeMap<>(call.tasks());
      decision.persist(
          new AttemptEvent.TasksAssigned(List.copyOf(tasks.keySet()), List.copyOf(tasks.values())));
    }
    boolean journaled =
        !decision.events().isEmpty()
            || !state.containers.fresh.isEmpty()
            || !state.undeliveredExits.isEmpty()
            || !state.resizes.undelivered.isEmpty()
            || !call.asks().isEmpty()
            || !call.blacklisted().isEmpty()
            || !call.unblacklisted().isEmpty();
    if (journaled) {
      List<Ask> asks =
          call.asks().stream()
              .map(ask -> allowance.resolve(ask, requireNonNull(state.spec).label(), policy))
              .toList();
      Withdrawals.decide(state, asks, decision);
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
    scheduler.refreshOutlook();
    lastResponseId = call.responseId();
    held = new Held(call, notResized, journaled, now + HOLD_MS);
    return decision.holdCaller();
  }

  /** Answers the held call once the scheduler has placed what it could. */
  void followUp(AttemptState state, long now, Agenda agenda) {
    Held waiting = held;
    if (waiting == null) {
      return;
    }
    if (now < waiting.until() && state.outcome == null && !scheduler.isRefreshed()) {
      agenda.wakeAt(waiting.until());
      return;
    }
    held = null;
    agenda.answer(
        deliver(
            state,
            waiting.journaled()
                ? requireNonNull(state.answered)
                : new AttemptState.Answered(answerTo(waiting.call()), List.of(), List.of()),
            waiting.journaled() ? state.resizes.answered : List.of(),
            waiting.notResized(),
            waiting.call()));
  }

  private static int answerTo(Allocate call) {
    return (call.responseId() + 1) & Integer.MAX_VALUE;
  }

  private Delivery deliver(
      AttemptState state,
      AttemptState.Answered answer,
      List<Resize.Done> resized,
      List<Resize.Refused> notResized,
      Allocate call) {
    Outlook outlook = requireNonNull(scheduler.outlook());
    int responseId = answer.responseId();
    List<Allocation> granted = answer.granted();
    List<NodeId> newNodes = new ArrayList<>();
    for (Allocation container : granted) {
      Integer key = nodeKeys.put(container.grant().node(), call.nodeKeyId());
      if (key == null || key != call.nodeKeyId()) {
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
            answer.ended(),
            List.copyOf(resized),
            notResized,
            newNodes,
            List.copyOf(changedNodes.values()),
            outlook.headroom(),
            scheduler.clusterNodes(),
            warned,
            state.collector,
            state.spec.logPatterns(),
            tagsOf(state, granted));
    changedNodes.clear();
    return lastDelivery;
  }

  private static Map<RequestKey, List<String>> tagsOf(
      AttemptState state, List<Allocation> granted) {
    return state.placings.isEmpty()
        ? Map.of()
        : granted.stream()
            .map(container -> container.grant().key())
            .distinct()
            .collect(
                Collectors.toMap(
                    key -> key, key -> state.placings.getOrDefault(key, Placing.NONE).tags()));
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
