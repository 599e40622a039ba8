package dev.bobbin.placement.plan;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Row;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Seat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request of many rows, within one round. Room only shrinks there, so a place that had none is
 * not looked at again, and a grant costs the same however many hosts the request names.
 */
final class Pursuit {
  record Find(Choice choice, NodeSlot node) {}

  final RequestKey key;
  private final Seat seat;
  private final Map<String, Row> rows;
  private final HostTurns hosts;
  private @Nullable Expansion expansion;
  private int next;

  Pursuit(Seat seat, RequestKey key, Request request) {
    this.seat = seat;
    this.key = key;
    rows = request.rows();
    hosts = new HostTurns(request);
  }

  /** Goes on from a verdict that has found a node. */
  void follow(Verdict verdict) {
    expansion = verdict.expansion();
    next = expansion.choices().indexOf(verdict.choice());
  }

  /** What a {@link Verdict} would grant. Null if it takes one to say. */
  @Nullable Find find(NodeFilter filter) {
    Find found = onHost(filter);
    found = found != null ? found : further(filter);
    return found != null
            && Limits.check(seat, found.choice().size(), seat.tenant.wantsMaster, false) == null
        ? found
        : null;
  }

  /** That needs no expansion of its racks. */
  private @Nullable Find onHost(NodeFilter filter) {
    return hosts.next(
        (name, row) -> {
          Choice choice = Expansion.onHost(rows, name, row, filter);
          NodeSlot node = choice == null ? null : filter.find(choice);
          return choice == null || node == null ? null : new Find(choice, node);
        });
  }

  private @Nullable Find further(NodeFilter filter) {
    for (; expansion != null && next < expansion.choices().size(); next++) {
      Choice choice = expansion.choices().get(next);
      NodeSlot node = filter.find(choice);
      if (node != null) {
        return expansion.stillOffers(choice) ? new Find(choice, node) : null;
      }
    }
    return null;
  }
}
