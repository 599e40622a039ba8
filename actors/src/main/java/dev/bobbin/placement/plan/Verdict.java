package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeIndex;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler's decision on the next container of one request. Placing and explaining both start
 * from it.
 *
 * @param choice the way to serve it, or the one that a limit blocks; null if there is just no room
 * @param node where it goes; null if it waits
 */
public record Verdict(
    NodeFilter filter,
    Expansion expansion,
    @Nullable Choice choice,
    @Nullable NodeSlot node,
    Limits.@Nullable Breach breach) {
  public static Verdict on(Ledger ledger, Seat seat, RequestKey key, long now) {
    GangHold hold = seat.partition.hold;
    if (hold != null && Gangs.mayUse(hold, seat, key, now)) {
      return onHeldRoom(ledger, hold, seat, key, now);
    }
    Verdict beside = besideTheGang(ledger, seat, key, now);
    if (hold == null
        || beside.node() != null
        || !seat.tenant.wantsMaster
        || !Gangs.endsInTime(seat, now)) {
      return beside;
    }
    // A master has no time limit, so it gets only what the gang will not need.
    Verdict lent = onHeldRoom(ledger, hold, seat, key, now);
    return lent.node() != null
            && hold.canSpare(
                lent.node(), requireNonNull(lent.choice()).size(), seat.partition.holdStartsBy)
        ? lent
        : beside;
  }

  private static Verdict onHeldRoom(
      Ledger ledger, GangHold hold, Seat seat, RequestKey key, long now) {
    try (Trial trial = new Trial(ledger)) {
      trial.lift(hold);
      return besideTheGang(ledger, seat, key, now);
    }
  }

  private static Verdict besideTheGang(Ledger ledger, Seat seat, RequestKey key, long now) {
    Reservation held = seat.reservation;
    // The reserved room is for that request, and for those that the master ranks before it.
    if (held == null || key.compareTo(held.key()) > 0) {
      return judge(ledger, seat, key, false, now);
    }
    try (Trial trial = new Trial(ledger)) {
      trial.lift(seat, held);
      return judge(ledger, seat, key, true, now);
    }
  }

  /** Whether the request may go to this node now, if there is room. */
  public boolean permits(NodeSlot slot) {
    return expansion.choices().stream().anyMatch(choice -> filter.mayTake(slot, choice));
  }

  /** Every node that it may go to now, if there is room. */
  public Stream<NodeSlot> permitted(NodeIndex nodes) {
    return expansion.choices().stream()
        .flatMap(choice -> nodes.serving(choice).filter(slot -> filter.mayTake(slot, choice)))
        .distinct();
  }

  static Verdict judge(Ledger ledger, Seat seat, RequestKey key, boolean reserved, long now) {
    Tenant tenant = seat.tenant;
    Request request = requireNonNull(tenant.requests.get(key));
    NodeFilter filter = new NodeFilter(seat, key, request, now);
    Expansion expansion = new Expansion(request, filter, ledger.policy.localityWaitMs(), now);
    Verdict blocked = null;
    Resources checked = null;
    Limits.Breach breach = null;
    for (Choice choice : expansion.choices()) {
      if (!choice.size().equals(checked)) {
        checked = choice.size();
        breach = Limits.check(seat, checked, tenant.wantsMaster, reserved);
      }
      if (breach == null) {
        NodeSlot node = filter.find(choice);
        if (node != null) {
          return new Verdict(filter, expansion, choice, node, null);
        }
      } else if (blocked == null) {
        blocked = new Verdict(filter, expansion, choice, null, breach);
      }
    }
    return blocked != null ? blocked : new Verdict(filter, expansion, null, null, null);
  }
}
