package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;

/** Chooses the nodes that a gang is to wait for: those where its containers will fit soonest. */
final class GangPlan {
  /**
   * One more container fits on the node at about this time, once {@code gone} of its holdings have
   * ended.
   */
  private record Slot(NodeSlot node, long at, int gone) {}

  /** Added to the time of a master's end, so that no plan counts on one while it has a choice. */
  private static final long MASTER_MS = Long.MAX_VALUE / 4;

  private final Seat seat;
  private final long now;
  private final Map<NodeSlot, Resources> amounts = new LinkedHashMap<>();
  private final Map<NodeSlot, List<Holding>> leaving = new HashMap<>();

  private GangPlan(Seat seat, long now) {
    this.seat = seat;
    this.now = now;
  }

  /**
   * What to keep on each node. Empty if the nodes in service could not hold the gang, whatever
   * ended.
   */
  static Map<NodeSlot, Resources> of(Seat seat, long now) {
    GangPlan plan = new GangPlan(seat, now);
    return seat.gangKeys().stream().allMatch(plan::add) ? plan.amounts : Map.of();
  }

  private boolean add(RequestKey key) {
    Request request = requireNonNull(seat.tenant.requests.get(key)).copy();
    NodeFilter filter = new NodeFilter(seat, key, request, now);
    Resources size = request.leadingRow().size();
    // Where it may go once every wait for locality is over.
    List<Choice> choices = new ArrayList<>(new Expansion(request, filter, 0, now).choices());
    Collections.reverse(choices);
    PriorityQueue<Slot> slots =
        new PriorityQueue<>(
            Comparator.comparingLong(Slot::at)
                .thenComparingInt(Slot::gone)
                .thenComparingInt(slot -> slot.node().serial));
    choices.stream()
        .flatMap(seat.partition.nodes::serving)
        .distinct()
        .forEach(node -> next(node, size).ifPresent(slots::add));
    while (request.demand() > 0 && !slots.isEmpty()) {
      NodeSlot node = slots.remove().node();
      choices.stream()
          .filter(
              choice ->
                  filter.mayTake(node, choice)
                      && request.wants(Round.grantOf(seat, key, choice, node)))
          .findFirst()
          .ifPresent(
              choice -> {
                request.consume(Round.grantOf(seat, key, choice, node));
                filter.plan(node);
                amounts.merge(node, size, Resources::plus);
                next(node, size).ifPresent(slots::add);
              });
    }
    return request.demand() == 0;
  }

  private Optional<Slot> next(NodeSlot node, Resources size) {
    Resources wanted = amounts.getOrDefault(node, Resources.NONE).plus(size);
    List<Holding> inOrder =
        !wanted.fitsIn(node.capacity)
            ? List.of()
            : leaving.computeIfAbsent(
                node,
                unused ->
                    node.holdings.stream()
                        .filter(holding -> !holding.tenant.equals(seat.tenant))
                        .sorted(Comparator.comparingLong(this::endOf))
                        .toList());
    Resources free = node.free();
    int gone = 0;
    while (!wanted.fitsIn(free) && gone < inOrder.size()) {
      free = free.plus(inOrder.get(gone++).size());
    }
    return wanted.fitsIn(free)
        ? Optional.of(new Slot(node, gone == 0 ? now : endOf(inOrder.get(gone - 1)), gone))
        : Optional.empty();
  }

  /**
   * What has no limit is taken to last as long again as it has, so that a plan moves away from a
   * service.
   */
  private long endOf(Holding holding) {
    return holding.endsBy() != Time.NEVER
        ? holding.endsBy()
        : 2 * now - holding.since + (holding.master ? MASTER_MS : 0);
  }
}
