package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Resources;
import dev.bobbin.model.SetAside;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Running;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.UserAccount;
import dev.bobbin.queue.QueueLimits;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The limits that queues put on their users, whatever room the nodes have. */
public final class Limits {
  /** A limit that one more container would break. */
  public record Breach(Wait.Reason reason, QueueAccount queue, Resources limit, Resources used) {}

  /** Keeps the messages that list an attempt's containers bounded. */
  public static final int MAX_CONTAINERS = 100_000;

  private static final double ROUNDING = 1e-9;

  private Limits() {}

  /**
   * {@code ignoreReserved}: set for the holder of a reservation, so that two cannot block each
   * other.
   */
  public static @Nullable Breach check(
      Seat seat, Resources size, boolean master, boolean ignoreReserved) {
    if (seat.tenant.holdingCount() >= MAX_CONTAINERS) {
      return new Breach(Wait.Reason.CONTAINER_LIMIT, seat.queue, seat.used, seat.used);
    }
    Breach breach = master ? checkMaster(seat, size) : null;
    if (breach == null && master && !seat.partition.nodes.doubted().isEmpty()) {
      breach = checkShareOfSoundNodes(seat, size, SetAside.EVERYBODY);
      breach = breach != null ? breach : checkShareOfSoundNodes(seat, size, seat.tenant.user);
    }
    if (breach == null && !seat.amidGang) {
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
  public static Resources headroom(Seat seat, Resources minimum) {
    Resources room = seat.queue.room().min(soundRoom(seat));
    Resources limit = userLimit(seat, room);
    // Under its limit by however little, a user gets one more container.
    return limit == null
        ? room
        : room.min(
            checkUser(seat, minimum, false) == null
                ? limit.beyond(seat.user.used).max(minimum)
                : Resources.NONE);
  }

  /** The limits that only a master meets. */
  static @Nullable Breach checkMaster(Seat seat, Resources size) {
    Running running = seat.queue.running;
    return running.of(seat.tenant.user) >= running.capOf(seat.tenant.user)
        ? new Breach(Wait.Reason.USER_RUNNING_LIMIT, seat.queue, Resources.NONE, Resources.NONE)
        : checkMaster(seat.queue, size);
  }

  /** Those of them that hold for all of a queue's users. */
  static @Nullable Breach checkMaster(QueueAccount leaf, Resources size) {
    for (QueueAccount queue = leaf; queue != null; queue = queue.parent) {
      int most = queue.config.policy().maxRunning();
      if (most != Integer.MAX_VALUE && queue.running.in(queue) >= most) {
        return new Breach(Wait.Reason.QUEUE_RUNNING_LIMIT, queue, Resources.NONE, Resources.NONE);
      }
    }
    return checkMasterShare(leaf, size);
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

  /** Masters must not fill the nodes that work, and leave their tasks only those that do not. */
  private static @Nullable Breach checkShareOfSoundNodes(Seat seat, Resources size, String user) {
    Partition partition = seat.partition;
    QueueAccount root = partition.root();
    Resources doubted =
        Resources.sum(
            partition.nodes.doubted().stream()
                .filter(node -> node.doubtFor(user).isPresent())
                .map(node -> node.capacity));
    Resources limit = partition.total().beyond(doubted).times(root.masterShare);
    Resources masters = user.equals(SetAside.EVERYBODY) ? root.masters : partition.mastersOf(user);
    return doubted.equals(Resources.NONE)
            || limit.equals(Resources.NONE)
            || masters.equals(Resources.NONE)
            || Resources.of(size.memoryMb(), size.vcores()).fitsIn(limit.beyond(masters))
        ? null
        : new Breach(Wait.Reason.MASTER_SHARE, root, limit, masters);
  }

  /** The partition's free room, but for that on the nodes that are set aside, unless all are. */
  private static Resources soundRoom(Seat seat) {
    Resources room = seat.partition.root().room();
    Set<NodeSlot> doubted = seat.partition.nodes.doubted();
    if (doubted.isEmpty()) {
      return room;
    }
    List<NodeSlot> aside =
        doubted.stream().filter(node -> node.isSetAsideFor(seat.tenant.user)).toList();
    return aside.size() == seat.partition.nodes.size()
        ? room
        : room.beyond(Resources.sum(aside.stream().map(NodeSlot::free)));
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

  /** The most that the seat's user may hold in its queue. */
  public static Resources ofUser(Seat seat) {
    return requireNonNullElse(userLimit(seat, Resources.NONE), seat.queue.maximum)
        .min(seat.queue.maximum);
  }

  /** One user's fraction of a queue that users of this weight in all compete for. */
  static double part(QueueAccount queue, String user, double allWeights) {
    double weight = queue.config.policy().weightOf(user);
    return weight
        * Math.max(
            queue.config.limits().minimumUserPercent() / 100, 1 / Math.max(weight, allWeights));
  }

  private static @Nullable Resources userLimit(Seat seat, Resources size) {
    QueueAccount queue = seat.queue;
    QueueLimits limits = queue.config.limits();
    double weight = queue.config.policy().weightOf(seat.tenant.user);
    Resources limit =
        limits.userLimitFactor() < 0
            ? null
            : queue.guarantee.times(limits.userLimitFactor() * weight);
    double part = part(queue, seat.tenant.user, queue.waitingWeight);
    if (part < 1 - ROUNDING) {
      Resources equalPart = queue.guarantee.max(queue.used.plus(size)).times(part);
      limit = limit == null ? equalPart : limit.min(equalPart);
    }
    return limit == null || queue.maximum.fitsIn(limit) ? null : limit;
  }
}
