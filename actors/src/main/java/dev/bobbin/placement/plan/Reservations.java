package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeIndex;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Seat;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps large requests from starving. When one has its turn and only scraps of room are free, it
 * holds those scraps on one node, or in its queue, until they add up.
 */
public final class Reservations {

  private static final int MAX_NODES_CONSIDERED = 64;

  private Reservations() {}

  /** Called for a request that had its turn and was not placed. */
  static void consider(Ledger ledger, Seat seat, RequestKey key, Verdict verdict, long now) {
    Limits.Breach breach = verdict.breach();
    boolean lacksRoom = breach == null || breach.reason() == Wait.Reason.QUEUE_MAXIMUM;
    Reservation held = seat.reservation;
    if (held != null) {
      NodeSlot node = held.node();
      boolean useful = lacksRoom && (node == null ? breach != null : verdict.permits(node));
      if (useful || !held.key().equals(key)) {
        return;
      }
      ledger.unreserve(seat);
    }
    if (!lacksRoom || verdict.expansion().widensAt() != Time.NEVER) {
      return;
    }
    if (breach != null) {
      Resources size = requireNonNull(verdict.choice()).size();
      QueueAccount queue = breach.queue();
      if (isLarge(ledger, size)
          && queue.reserved.equals(Resources.NONE)
          && size.plus(queue.masters).plus(tasksOf(seat)).fitsIn(queue.maximum)) {
        reserve(ledger, seat, key, size, null, now);
      }
      return;
    }
    for (Choice choice : verdict.expansion().choices()) {
      Optional<NodeSlot> node =
          !isLarge(ledger, choice.size())
              ? Optional.empty()
              : nearest(seat.partition.nodes, choice)
                  .limit(MAX_NODES_CONSIDERED)
                  .filter(
                      slot ->
                          slot.reserved.equals(Resources.NONE)
                              && verdict.filter().mayTake(slot, choice)
                              && canClear(seat, slot, choice.size()))
                  .findFirst();
      if (node.isPresent()) {
        reserve(ledger, seat, key, choice.size(), node.get(), now);
        return;
      }
    }
  }

  private static Stream<NodeSlot> nearest(NodeIndex nodes, Choice choice) {
    return choice.locality() == Locality.HOST
        ? nodes.serving(choice)
        : choice.locality() == Locality.ANY
            ? nodes.withRoom(choice.size())
            : nodes
                .serving(choice)
                .filter(nodes::hasRoomOn)
                .sorted(Comparator.comparingLong(node -> -node.room.memoryMb()));
  }

  static void reserve(
      Ledger ledger, Seat seat, RequestKey key, Resources size, @Nullable NodeSlot node, long now) {
    ledger.reserve(seat, new Reservation(key, size, node, free(seat, node), now + seat.patienceMs));
  }

  /** Ends a reservation that has stalled, and says whether it did. */
  static boolean giveWayIfStalled(Ledger ledger, Seat seat, long now) {
    Reservation held = requireNonNull(seat.reservation);
    if (now < held.deadline()) {
      return false;
    }
    Resources free = free(seat, held.node());
    if (!free.fitsIn(held.freeAtStart())) {
      seat.reservation =
          new Reservation(held.key(), held.size(), held.node(), free, now + seat.patienceMs);
      return false;
    }
    ledger.unreserve(seat);
    seat.patienceMs *= 2;
    return true;
  }

  /** Masters, and the requester's own containers, may well stay until the request is met. */
  private static boolean canClear(Seat seat, NodeSlot node, Resources size) {
    return node.holdings.stream()
        .filter(holding -> holding.master || holding.tenant.equals(seat.tenant))
        .map(Holding::size)
        .reduce(size, Resources::plus)
        .fitsIn(node.capacity);
  }

  private static Resources tasksOf(Seat seat) {
    return seat.tenant.containers.values().stream()
        .limit(1)
        .filter(holding -> holding.master)
        .map(Holding::size)
        .reduce(seat.used, Resources::beyond);
  }

  private static boolean isLarge(Ledger ledger, Resources size) {
    return !size.fitsIn(ledger.policy.minimum());
  }

  private static Resources free(Seat seat, @Nullable NodeSlot node) {
    return node == null ? seat.queue.room() : node.free();
  }
}
