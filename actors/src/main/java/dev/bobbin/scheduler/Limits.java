package dev.bobbin.scheduler;

import dev.bobbin.model.Resources;
import dev.bobbin.queue.QueueLimits;
import org.jspecify.annotations.Nullable;

/** The limits that queues put on their users, whatever room the nodes have. */
final class Limits {
  /** A limit that one more container would break. */
  record Breach(Wait.Reason reason, QueueAccount queue, Resources limit, Resources used) {}

  private Limits() {}

  /**
   * {@code ignoreReserved}: set for the holder of a reservation, so that two cannot block each
   * other.
   */
  static @Nullable Breach check(Seat seat, Resources size, boolean master, boolean ignoreReserved) {
    Breach breach = master ? checkMasterShare(seat.queue, size) : null;
    if (breach == null) {
      breach = checkUser(seat, size, master);
    }
    for (QueueAccount queue = seat.queue; breach == null && queue != null; queue = queue.parent) {
      if (queue.capped) {
        Resources taken = ignoreReserved ? queue.used : queue.used.plus(queue.reserved);
        if (!size.fitsIn(queue.maximum.beyond(taken))) {
          breach = new Breach(Wait.Reason.QUEUE_MAXIMUM, queue, queue.maximum, taken);
        }
      }
    }
    return breach;
  }

  /** What the seat could still get if it had the queue to itself. Never negative. */
  static Resources headroom(Seat seat, Resources minimum) {
    Resources room = seat.queue.room();
    Resources limit = userLimit(seat, room);
    // Under its limit by however little, a user gets one more container.
    return limit == null
        ? room
        : room.min(
            checkUser(seat, minimum, false) == null
                ? limit.beyond(seat.user.used).max(minimum)
                : Resources.NONE);
  }

  /** Checked in the parents too: otherwise the masters of several queues could fill the cluster. */
  private static @Nullable Breach checkMasterShare(QueueAccount leaf, Resources size) {
    boolean guaranteed = leaf.masters.plus(size).fitsIn(leaf.guarantee.times(leaf.masterShare));
    for (QueueAccount queue = leaf; queue != null && !guaranteed; queue = queue.parent) {
      Resources limit = queue.maximum.times(queue.masterShare);
      // However small its share, a queue can run one master.
      if (!queue.masters.equals(Resources.NONE) && !size.fitsIn(limit.beyond(queue.masters))) {
        return new Breach(Wait.Reason.MASTER_SHARE, queue, limit, queue.masters);
      }
    }
    return null;
  }

  private static @Nullable Breach checkUser(Seat seat, Resources size, boolean master) {
    UserAccount user = seat.user;
    Resources limit = userLimit(seat, size);
    // A user's first master and first task always run, or the limit would deadlock the user.
    if (limit == null || user.containers == (master ? 0 : user.masters)) {
      return null;
    }
    Resources touched = size.combine(size, (amount, unused) -> Math.min(1, amount));
    return touched.fitsIn(limit.beyond(user.used))
        ? null
        : new Breach(Wait.Reason.USER_LIMIT, seat.queue, limit, user.used);
  }

  private static @Nullable Resources userLimit(Seat seat, Resources size) {
    QueueAccount queue = seat.queue;
    QueueLimits limits = queue.config.limits();
    Resources limit =
        limits.userLimitFactor() < 0 ? null : queue.guarantee.times(limits.userLimitFactor());
    double part =
        Math.max(limits.minimumUserPercent() / 100, 1.0 / Math.max(1, queue.waitingUsers));
    if (part < 1) {
      Resources equalPart = queue.guarantee.max(queue.used.plus(size)).times(part);
      limit = limit == null ? equalPart : limit.min(equalPart);
    }
    return limit == null || queue.maximum.fitsIn(limit) ? null : limit;
  }
}
