package dev.bobbin.placement.ledger;

import dev.bobbin.queue.UserCaps;
import java.util.HashMap;
import java.util.Map;

/** How many applications have a master, in all partitions together. */
public final class Running {
  private final Map<String, Integer> byQueue = new HashMap<>();
  private final Map<String, Integer> byUser = new HashMap<>();
  UserCaps caps = UserCaps.NONE;

  public int in(QueueAccount queue) {
    return byQueue.getOrDefault(queue.config.path(), 0);
  }

  public int of(String user) {
    return byUser.getOrDefault(user, 0);
  }

  public int capOf(String user) {
    return caps.of(user);
  }

  void count(Seat seat, int change) {
    add(byUser, seat.tenant.user, change);
    for (QueueAccount queue = seat.queue; queue != null; queue = queue.parent) {
      add(byQueue, queue.config.path(), change);
    }
  }

  private static void add(Map<String, Integer> counts, String key, int change) {
    counts.merge(key, change, (count, more) -> count + more == 0 ? null : count + more);
  }
}
