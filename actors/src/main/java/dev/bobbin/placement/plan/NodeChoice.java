package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.NodeIndex;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import java.util.Collection;
import java.util.Comparator;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Which of the nodes that could take a container gets it. Ordinary work spreads, and keeps off the
 * nodes that large and scarce shapes need. docs/scheduling.md gives the order.
 */
final class NodeChoice {
  /** A rack of no more nodes is simply gone through. */
  private static final int FEW_NODES = 128;

  /** A node loses its turn if it would be this much fuller than its partition. */
  private static final double SLACK = 0.25;

  private static final int TURNS_TRIED = 16;

  /** Masters share nodes, so that others stay whole, but a lost node must not take many with it. */
  private static final int MASTERS_TOGETHER = 4;

  /** Containers of one application on one node share its files and its reports. */
  private static final int LONGEST_RUN = 4;

  private static final int DEMAND_PER_RUN_STEP = 32;

  private final Seat seat;
  private final NodeIndex nodes;
  private final Choice choice;
  private final Resources size;
  private final Predicate<NodeSlot> allowed;

  NodeChoice(Seat seat, Choice choice, Predicate<NodeSlot> allowed) {
    this.seat = seat;
    this.choice = choice;
    this.allowed = allowed;
    nodes = seat.partition.nodes;
    size = choice.size();
  }

  /**
   * Call when a request that still wants {@code demand} containers has been granted one on this
   * node.
   */
  static void taken(Seat seat, Choice choice, NodeSlot node, int demand) {
    if (choice.locality() == Locality.HOST || seat.tenant.wantsMaster) {
      return;
    }
    if (node.equals(seat.runNode) && seat.runLeft > 0) {
      seat.runLeft--;
    } else {
      seat.runNode = node;
      seat.runLeft = Math.min(LONGEST_RUN - 1, demand / DEMAND_PER_RUN_STEP);
      seat.partition.nodes.turn = node.serial;
    }
  }

  @Nullable NodeSlot find() {
    Collection<NodeSlot> there = nodes.at(choice);
    if (choice.locality() != Locality.HOST && size.memoryMb() > nodes.mostMemoryMb()) {
      return null;
    }
    boolean few = there != null && there.size() <= FEW_NODES;
    if (!size.named().isEmpty()) {
      return few
          ? best(requireNonNull(there), NodeIndex.TIGHTEST_FIRST)
          : first(nodes.equipped(), this::takes);
    }
    if (seat.tenant.wantsMaster) {
      return forMaster(there);
    }
    return few
        ? best(
            requireNonNull(there),
            Comparator.comparingInt(NodeChoice::worth)
                .thenComparingDouble(node -> node.fullnessWith(size)))
        : forTask();
  }

  /** Beside the request's other containers if it fits there, and else where most will. */
  @Nullable NodeSlot packed(RequestKey key) {
    Collection<NodeSlot> there = nodes.at(choice);
    Predicate<NodeSlot> hasOne =
        node ->
            node.holdings.stream()
                .anyMatch(
                    holding ->
                        holding.tenant.equals(seat.tenant)
                            && !holding.master
                            && holding.grant.key().equals(key));
    NodeSlot last = seat.runNode;
    return last != null && seat.partition.equals(last.partition) && takes(last) && hasOne.test(last)
        ? last
        : best(
            there == null ? nodes.list() : there,
            Comparator.<NodeSlot, Boolean>comparing(node -> !hasOne.test(node))
                .thenComparingInt(node -> size.named().isEmpty() ? worth(node) / 2 : 0)
                .thenComparingDouble(node -> size.shareOf(node.room)));
  }

  private @Nullable NodeSlot forTask() {
    double fullest = seat.partition.root().used.shareOf(seat.partition.total()) + SLACK;
    NodeSlot node = seat.runNode;
    if (node != null
        && seat.runLeft > 0
        && seat.partition.equals(node.partition)
        && worth(node) == 0
        && node.fullnessWith(size) <= fullest
        && takes(node)) {
      return node;
    }
    int serial = nodes.turn;
    for (int i = 0; i < TURNS_TRIED && (node = nodes.ordinary.after(serial)) != null; i++) {
      if (node.fullnessWith(size) <= fullest && takes(node)) {
        return node;
      }
      serial = node.serial;
    }
    node = nodes.ordinary.roomiest(size.memoryMb(), this::takes);
    node = node != null ? node : nodes.spare.tightest(size.memoryMb(), this::takes);
    node =
        node != null
            ? node
            : first(nodes.equipped(), other -> leavesDevicesUsable(other) && takes(other));
    return node != null ? node : first(nodes.equipped(), this::takes);
  }

  /** Whether its free devices would keep at least half of their part of its memory and cores. */
  private boolean leavesDevicesUsable(NodeSlot node) {
    long all = node.capacity.named().values().stream().mapToLong(Long::longValue).sum();
    return 1 - node.fullnessWith(size) >= node.namedRoom / (2.0 * all);
  }

  /**
   * Beside a few other masters. A further node gets masters only while half of all would still have
   * none.
   */
  private @Nullable NodeSlot forMaster(@Nullable Collection<NodeSlot> there) {
    int hosting = nodes.hostingMasters;
    int opening = 2 * (hosting + 1) <= nodes.size() ? 1 : 3;
    ToIntFunction<NodeSlot> rank =
        node ->
            4 * worth(node)
                + (node.masters == 0 ? opening : node.masters < MASTERS_TOGETHER ? 0 : 2);
    return best(
        there == null ? nodes.list() : there,
        Comparator.comparingInt(rank)
            .thenComparingLong(node -> node.capacity.memoryMb())
            .thenComparingLong(node -> -node.room.memoryMb()));
  }

  /** How much ordinary work could spoil there. */
  private static int worth(NodeSlot node) {
    return node.namedRoom > 0 ? 2 : node.spare ? 1 : 0;
  }

  private boolean takes(NodeSlot node) {
    return size.fitsIn(node.room) && allowed.test(node);
  }

  private @Nullable NodeSlot best(Collection<NodeSlot> among, Comparator<NodeSlot> order) {
    NodeSlot best = null;
    for (NodeSlot node : among) {
      if (size.fitsIn(node.room)
          && (best == null || order.compare(node, best) < 0)
          && allowed.test(node)) {
        best = node;
      }
    }
    return best;
  }

  private static @Nullable NodeSlot first(Collection<NodeSlot> among, Predicate<NodeSlot> test) {
    for (NodeSlot node : among) {
      if (test.test(node)) {
        return node;
      }
    }
    return null;
  }
}
