package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.model.Words;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Seat;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Keeps gangs from starving and from deadlock. In each partition one waiting gang has room held for
 * it, and the others hold nothing but their masters, which give way to it. Held room is lent to
 * work that ends in time.
 */
public final class Gangs {
  /**
   * A gang that its queue's guarantee covers goes first, then the higher priority, and then the
   * older.
   */
  private static final Comparator<Seat> ORDER =
      Comparator.<Seat, Boolean>comparing(seat -> !isOwed(seat))
          .thenComparingInt(seat -> -seat.priority)
          .thenComparing(seat -> seat.tenant.id);

  /** So many may be passed over in one round because the nodes in service could not hold them. */
  private static final int PLANS_PER_ROUND = 8;

  private Gangs() {}

  public static boolean waits(Seat seat) {
    return seat.tenant.terms.gang() && !seat.open.isEmpty() && seat.isInGang(seat.open.last());
  }

  /** Whether another application's request may have room that is held for a gang. */
  static boolean mayUse(GangHold hold, Seat seat, RequestKey key, long now) {
    if (hold.seat().equals(seat)) {
      return false;
    }

    Resources size =
        seat.isInGang(key)
            ? seat.gangTotal()
            : requireNonNull(seat.tenant.requests.get(key)).leadingRow().size();
    return (!seat.tenant.wantsMaster && endsInTime(seat, now))
        || (seat.partition.inTheWay.contains(seat.tenant) && !seat.isInGang(key))
        || (!seat.queue.equals(hold.seat().queue)
            && !isOwed(hold.seat())
            && seat.queue.used.plus(size).fitsIn(seat.queue.guarantee)
            && !seat.isInGang(key)
            && !(seat.tenant.wantsMaster && seat.tenant.terms.gang()));
  }

  /** Whether a container that it got now would be gone before the gang could start. */
  static boolean endsInTime(Seat seat, long now) {
    long limitMs = seat.tenant.terms.limitMs();
    long startsBy = seat.partition.holdStartsBy;
    return limitMs > 0 && startsBy != Time.NEVER && now + limitMs <= startsBy;
  }

  /** Call before a round. */
  static void refresh(Partition partition) {
    GangHold hold = partition.hold;
    if (hold != null) {
      partition.holdStartsBy = hold.startsBy();
      partition.inTheWay =
          hold.mastersInTheWay().stream().map(master -> master.tenant).collect(Collectors.toSet());
    }
  }

  /** Call after a round. Says whether the room that is held has changed. */
  static boolean review(Ledger ledger, Partition partition, long now) {
    GangHold before = partition.hold;
    List<Seat> waiting =
        ledger.gangs.stream()
            .map(tenant -> tenant.seats.get(partition.label))
            .filter(
                seat ->
                    seat != null
                        && waits(seat)
                        && seat.gangSize() <= Terms.MAX_GANG
                        && fitsItsLimits(seat))
            .sorted(ORDER)
            .limit(PLANS_PER_ROUND)
            .toList();
    for (Seat seat : waiting) {
      boolean holds = before != null && before.seat().equals(seat);
      if (holds && now < requireNonNull(before).reviewAt()) {
        return false;
      }
      Map<NodeSlot, Resources> amounts = GangPlan.of(seat, now);
      if (!amounts.isEmpty()) {
        seat.patienceMs = holds ? 2 * seat.patienceMs : Reservation.FIRST_PATIENCE_MS;
        ledger.setHold(partition, new GangHold(seat, amounts, now + seat.patienceMs));
        return true;
      }
    }
    ledger.setHold(partition, null);
    return before != null;
  }

  /**
   * The masters of other waiting gangs that must go. They have started no work, and could wait for
   * ever.
   */
  public static List<Holding> mastersToEvict(Partition partition) {
    return partition.hold == null
        ? List.of()
        : partition.hold.mastersInTheWay().stream()
            .filter(
                master ->
                    master.id != null
                        && master.tenant.holdingCount() == 1
                        && master.tenant.seats.values().stream().anyMatch(Gangs::waits))
            .toList();
  }

  /**
   * Why the gang could not start even on an empty cluster with every known node in service, if it
   * could not.
   */
  public static Optional<String> obstacle(Ledger ledger, Seat seat) {
    List<NodeSlot> known =
        ledger.nodes.values().stream()
            .filter(
                node -> node.view != null && node.view.info().label().equals(seat.partition.label))
            .toList();
    String gang =
        "The gang of %s (%s in all) can never start: "
            .formatted(Words.count(seat.gangSize(), "container"), seat.gangTotal());
    if (seat.gangSize() > Terms.MAX_GANG) {
      return Optional.of(gang + "a gang has at most %d.".formatted(Terms.MAX_GANG));
    }
    if (known.isEmpty()) {
      return Optional.empty();
    }
    for (RequestKey key : seat.gangKeys()) {
      Request request = requireNonNull(seat.tenant.requests.get(key));
      long most = mostAtOnce(seat, key, request.leadingRow().size(), known);
      if (most < request.demand()) {
        return Optional.of(
            gang
                + "beside its master, the %s could hold only %d of %s%s. Ask for fewer or smaller ones, or add workers."
                    .formatted(
                        known.size() == 1 ? "one node" : known.size() + " nodes",
                        most,
                        request.leadingRow().size(),
                        Conditions.applyTo(seat.tenant, key) ? " under its constraints" : ""));
      }
    }
    Resources all = Resources.sum(known.stream().map(node -> node.capacity));
    Resources needed = seat.gangTotal().plus(seat.used);
    // A maximum is a share of the nodes in service, and grows when the others are back.
    Resources maximum = seat.partition.total().equals(all) ? seat.queue.maximum : all;
    return needed.fitsIn(maximum)
        ? Optional.empty()
        : Optional.of(
            gang
                + "queue %s can have at most %s, its master included. Ask for less, or use another queue."
                    .formatted(seat.queue.config.path(), ledger.shown(maximum)));
  }

  private static long mostAtOnce(Seat seat, RequestKey key, Resources size, List<NodeSlot> nodes) {
    Conditions conditions = new Conditions(seat, key);
    Map<String, Long> byRack = new HashMap<>();
    for (NodeSlot node : nodes) {
      Resources room =
          node.capacity.beyond(
              Resources.sum(
                  node.holdings.stream()
                      .filter(holding -> holding.master && holding.tenant.equals(seat.tenant))
                      .map(Holding::size)));
      long fit =
          size.fitsIn(room) && conditions.mayBeMetBy(node)
              ? (long) (1 / size.shareOf(room) + 1e-9)
              : 0;
      byRack.merge(node.rack, Math.min(fit, conditions.mostTogether(false)), Long::sum);
    }
    return byRack.values().stream()
        .mapToLong(fit -> Math.min(fit, conditions.mostTogether(true)))
        .sum();
  }

  static boolean isOwed(Seat seat) {
    return seat.queue.used.plus(seat.gangTotal()).fitsIn(seat.queue.guarantee)
        || seat.queue.guarantee.equals(seat.partition.total());
  }

  /** No room is held for one that its user's limit or its queue's maximum would keep out anyway. */
  private static boolean fitsItsLimits(Seat seat) {
    Limits.Breach breach =
        Limits.check(
            seat,
            requireNonNull(seat.tenant.requests.get(seat.open.last())).leadingRow().size(),
            false,
            true);
    return (breach == null || breach.reason() == Wait.Reason.QUEUE_MAXIMUM)
        && seat.gangTotal().plus(seat.used).fitsIn(seat.queue.maximum);
  }
}
