package dev.bobbin.placement.ledger;

import dev.bobbin.model.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Room that is kept for the one gang of a partition whose turn it is.
 *
 * @param amounts what the gang will take on each node
 * @param reviewAt when it is planned anew, in case it waits for something that never ends
 */
public record GangHold(Seat seat, Map<NodeSlot, Resources> amounts, long reviewAt) {
  public Resources total() {
    return Resources.sum(amounts.values().stream());
  }

  /** The latest that the gang can start, if time limits say. */
  public long startsBy() {
    long latest = 0;
    for (Map.Entry<NodeSlot, Resources> part : amounts.entrySet()) {
      Resources free = part.getKey().free();
      for (Holding holding :
          part.getKey().holdings.stream()
              .sorted(Comparator.comparingLong(Holding::endsBy))
              .toList()) {
        if (part.getValue().fitsIn(free)) {
          break;
        }
        free = free.plus(holding.size());
        latest = Math.max(latest, holding.endsBy());
      }
    }
    return latest;
  }

  /** Whether the gang's part still fits at that time, if this much stays on the node for good. */
  public boolean canSpare(NodeSlot node, Resources size, long at) {
    Resources then =
        node.free()
            .plus(
                Resources.sum(
                    node.holdings.stream()
                        .filter(holding -> holding.endsBy() <= at)
                        .map(Holding::size)));
    return amounts.getOrDefault(node, Resources.NONE).plus(size).fitsIn(then);
  }

  /** The masters that must go before the gang can start. */
  public List<Holding> mastersInTheWay() {
    List<Holding> inTheWay = new ArrayList<>();
    amounts.forEach(
        (node, amount) -> {
          Resources room =
              node.capacity.beyond(
                  Resources.sum(
                      node.holdings.stream()
                          .filter(holding -> holding.master || holding.tenant.equals(seat.tenant))
                          .map(Holding::size)));
          for (Holding master :
              node.holdings.stream()
                  .filter(holding -> holding.master && !holding.tenant.equals(seat.tenant))
                  .toList()) {
            if (!amount.fitsIn(room)) {
              inTheWay.add(master);
              room = room.plus(master.size());
            }
          }
        });
    return inTheWay;
  }
}
