package dev.bobbin.scheduler;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler's decision on the next container of one request. Placing and explaining both start
 * from it.
 *
 * @param choice the way to serve it, or the one that a limit blocks; null if there is just no room
 * @param node where it goes; null if it waits
 */
record Verdict(
    Expansion expansion,
    @Nullable Choice choice,
    @Nullable NodeSlot node,
    Limits.@Nullable Breach breach) {
  static Verdict on(Ledger ledger, Seat seat, RequestKey key, long now) {
    Reservation held = seat.reservation;
    // The reserved room is for that request, and for those that the master ranks before it.
    if (held == null || key.compareTo(held.key()) > 0) {
      return judge(ledger, seat, key, false, now);
    }
    ledger.countReservation(seat, held, -1);
    Verdict verdict = judge(ledger, seat, key, true, now);
    ledger.countReservation(seat, held, 1);
    return verdict;
  }

  /** The verdict, if it is a host that the request names. That needs no expansion of its racks. */
  static @Nullable Choice onNamedHost(Seat seat, RequestKey key) {
    Tenant tenant = seat.tenant;
    Request request = requireNonNull(tenant.requests.get(key));
    return seat.reservation != null || request.rows().size() == 1
        ? null
        : Expansion.onHosts(request, geography(seat))
            .filter(choice -> seat.partition.nodes.find(choice, tenant.blacklist) != null)
            .findFirst()
            .filter(choice -> Limits.check(seat, choice.size(), tenant.wantsMaster, false) == null)
            .orElse(null);
  }

  static Expansion expand(Ledger ledger, Seat seat, Request request, long now) {
    return new Expansion(request, geography(seat), ledger.policy.localityWaitMs(), now);
  }

  private static Expansion.Geography geography(Seat seat) {
    NodeIndex nodes = seat.partition.nodes;
    Set<String> blacklist = seat.tenant.blacklist;
    return new Expansion.Geography() {
      @Override
      public boolean hasHost(String host) {
        List<NodeSlot> there = nodes.on(host);
        return !there.isEmpty() && !there.get(0).isBlacklistedIn(blacklist);
      }

      @Override
      public boolean hasRack(String rack) {
        return nodes.hasRack(rack) && !blacklist.contains(rack);
      }
    };
  }

  private static Verdict judge(
      Ledger ledger, Seat seat, RequestKey key, boolean reserved, long now) {
    Tenant tenant = seat.tenant;
    Expansion expansion = expand(ledger, seat, requireNonNull(tenant.requests.get(key)), now);
    Verdict blocked = null;
    Resources checked = null;
    Limits.Breach breach = null;
    for (Choice choice : expansion.choices()) {
      if (!choice.size().equals(checked)) {
        checked = choice.size();
        breach = Limits.check(seat, checked, tenant.wantsMaster, reserved);
      }
      if (breach == null) {
        NodeSlot node = seat.partition.nodes.find(choice, tenant.blacklist);
        if (node != null) {
          return new Verdict(expansion, choice, node, null);
        }
      } else if (blocked == null) {
        blocked = new Verdict(expansion, choice, null, breach);
      }
    }
    return blocked != null ? blocked : new Verdict(expansion, null, null, null);
  }
}
