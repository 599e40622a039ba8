package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Constraint;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.NodeIndex;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/** Says whether nodes meet the constraint of one request, as containers stand at one moment. */
final class Conditions {
  private record Count(Constraint leaf, String tag, String rack) {}

  private final Tenant tenant;
  private final NodeIndex nodes;
  private final Placing placing;
  private final Map<Count, Integer> inRacks = new HashMap<>();

  /** Containers of this request that a plan has put on nodes. */
  private final Map<NodeSlot, Integer> planned = new HashMap<>();

  Conditions(Seat seat, RequestKey key) {
    tenant = seat.tenant;
    nodes = seat.partition.nodes;
    placing = tenant.placingOf(key);
  }

  static boolean applyTo(Tenant tenant, RequestKey key) {
    return tenant.terms.images() || tenant.placingOf(key).constraint() != null;
  }

  void plan(NodeSlot node) {
    planned.merge(node, 1, Integer::sum);
    inRacks.clear();
  }

  boolean areMetBy(NodeSlot node) {
    NodeInfo info = requireNonNull(node.view).info();
    return (!tenant.terms.images() || info.runsImages())
        && (placing.constraint() == null || holds(placing.constraint(), node, true));
  }

  /** Whether they could be met there, if other containers came and went. */
  boolean mayBeMetBy(NodeSlot node) {
    return (!tenant.terms.images() || requireNonNull(node.view).info().runsImages())
        && (placing.constraint() == null || holds(placing.constraint(), node, false));
  }

  /**
   * How many of its containers one node or rack can hold at once, by its own rule against itself.
   */
  long mostTogether(boolean perRack) {
    return placing.constraint() == null
        ? Long.MAX_VALUE
        : mostTogether(placing.constraint(), perRack);
  }

  private long mostTogether(Constraint constraint, boolean perRack) {
    LongStream parts = constraint.parts().stream().mapToLong(part -> mostTogether(part, perRack));
    return switch (constraint.op()) {
      case ALL -> parts.min().orElse(Long.MAX_VALUE);
      case ANY -> parts.max().orElse(Long.MAX_VALUE);
      case COUNT ->
          constraint.perRack() == perRack
                  && counts(constraint, tenant)
                  && !Collections.disjoint(constraint.values(), placing.tags())
              ? constraint.max() + 1L
              : Long.MAX_VALUE;
      default -> Long.MAX_VALUE;
    };
  }

  private boolean holds(Constraint constraint, NodeSlot node, boolean withCounts) {
    return switch (constraint.op()) {
      case ALL -> constraint.parts().stream().allMatch(part -> holds(part, node, withCounts));
      case ANY -> constraint.parts().stream().anyMatch(part -> holds(part, node, withCounts));
      case IS, IS_NOT -> {
        String value = requireNonNull(node.view).info().attributes().get(constraint.attribute());
        yield (value != null
                && (constraint.values().isEmpty() || constraint.values().contains(value)))
            == (constraint.op() == Constraint.Op.IS);
      }
      case COUNT ->
          !withCounts
              || constraint.values().stream()
                  .mapToInt(tag -> count(constraint, tag, node))
                  .allMatch(count -> count >= constraint.min() && count <= constraint.max());
    };
  }

  private int count(Constraint leaf, String tag, NodeSlot node) {
    return !leaf.perRack()
        ? countOn(node, leaf, tag)
        : inRacks.computeIfAbsent(
            new Count(leaf, tag, node.rack),
            unused ->
                nodes.inRack(node.rack).stream()
                    .mapToInt(other -> countOn(other, leaf, tag))
                    .sum());
  }

  private int countOn(NodeSlot node, Constraint leaf, String tag) {
    int count =
        counts(leaf, tenant) && placing.tags().contains(tag) ? planned.getOrDefault(node, 0) : 0;
    for (Holding holding : node.holdings) {
      count += counts(leaf, holding.tenant) && holding.tags().contains(tag) ? 1 : 0;
    }
    return count;
  }

  private boolean counts(Constraint leaf, Tenant holder) {
    return switch (leaf.whose()) {
      case SELF -> holder.id.app().equals(tenant.id.app());
      case OTHERS -> !holder.id.app().equals(tenant.id.app());
      case EVERYBODY -> true;
      case APP -> holder.id.app().toString().equals(leaf.attribute());
    };
  }
}
