package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.queue.QueuePolicy;
import java.util.List;

/** Which application of a queue may take a container from which other. */
final class Rivals {
  private final QueueAccount queue;
  private final boolean priorityFirst;
  private final List<Seat> holders;
  private final Resources whole;
  private final double activeWeight;

  /** As the queue stands now, which is before a plan takes anything from it. */
  Rivals(QueueAccount queue) {
    this.queue = queue;
    priorityFirst = requireNonNull(queue.config.policy().rivalry()).priorityFirst();
    holders = queue.seats.stream().filter(seat -> seat.used.memoryMb() > 0).toList();
    whole = queue.guarantee.max(queue.used);
    activeWeight =
        queue.seats.stream()
            .filter(seat -> seat.used.memoryMb() > 0 || !seat.open.isEmpty())
            .map(seat -> seat.tenant.user)
            .distinct()
            .mapToDouble(queue.config.policy()::weightOf)
            .sum();
  }

  static boolean areIn(QueueAccount leaf) {
    QueuePolicy.Rivalry rivalry = leaf.config.policy().rivalry();
    return rivalry != null
        && leaf.config.limits().preemptable()
        && leaf.inLine > 0
        && leaf.seats.size() > 1
        && leaf.load >= rivalry.threshold();
  }

  int holderCount() {
    return holders.size();
  }

  /** Whether some other application could lose a container for one of this size. */
  boolean anyYieldsTo(Seat claimant, Resources size) {
    return holders.stream().anyMatch(holder -> yields(holder, Resources.of(1, 0), claimant, size));
  }

  boolean yields(Seat holder, Resources lost, Seat claimant, Resources gained) {
    if (priorityFirst && claimant.priority != holder.priority) {
      return claimant.priority > holder.priority;
    }
    return !holder.user.equals(claimant.user)
        && claimant.user.used.plus(gained).shareOf(partOf(claimant)) <= 1
        && holder.user.used.minus(lost).shareOf(partOf(holder)) >= 1;
  }

  private Resources partOf(Seat seat) {
    return whole.times(Limits.part(queue, seat.tenant.user, activeWeight));
  }
}
