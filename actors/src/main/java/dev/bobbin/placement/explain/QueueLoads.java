package dev.bobbin.placement.explain;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.placement.plan.Limits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Adds up the queues of one partition, looking at each seat once. */
final class QueueLoads {
  private Resources pending = Resources.NONE;
  private int apps;
  private int waitingApps;
  private int containers;
  private long pendingContainers;
  private int reservations;
  private long waitingSince = Time.NEVER;

  private final Map<String, ClusterView.UserLoad> users = new TreeMap<>();

  private QueueLoads() {}

  /** Parents come before their children. */
  static List<ClusterView.QueueLoad> of(Ledger ledger, Partition partition) {
    Map<QueueAccount, QueueLoads> sums = new LinkedHashMap<>();
    partition.root().andDescendants().forEach(queue -> sums.put(queue, new QueueLoads()));
    for (QueueAccount leaf : partition.leaves()) {
      QueueLoads own = requireNonNull(sums.get(leaf));
      leaf.seats.forEach(seat -> own.count(ledger, seat));
      own.containers = leaf.users.values().stream().mapToInt(user -> user.containers).sum();
      for (QueueAccount above = leaf.parent; above != null; above = above.parent) {
        requireNonNull(sums.get(above)).add(own);
      }
    }
    return sums.entrySet().stream()
        .filter(entry -> entry.getKey().config.mayUse(partition.label))
        .map(entry -> entry.getValue().load(ledger, partition, entry.getKey()))
        .toList();
  }

  private void count(Ledger ledger, Seat seat) {
    Tenant tenant = seat.tenant;
    for (RequestKey key : seat.open) {
      Request request = requireNonNull(tenant.requests.get(key));
      int demand = request.demand();
      pending = pending.plus(request.leadingRow().size().times(demand));
      pendingContainers += demand;
      waitingSince = Math.min(waitingSince, request.leadingRow().since());
    }
    int counted = ledger.isCounted(tenant) && tenant.home.equals(seat.partition.label) ? 1 : 0;
    int waiting = tenant.wantsMaster ? counted : 0;
    apps += counted;
    waitingApps += waiting;
    ClusterView.UserLoad known = users.get(tenant.user);
    ClusterView.UserLoad own =
        new ClusterView.UserLoad(
            tenant.user,
            seat.user.used,
            seat.user.masterUse,
            known == null ? ledger.shown(Limits.ofUser(seat)) : known.limit(),
            counted,
            waiting,
            !seat.open.isEmpty());
    users.put(tenant.user, known == null ? own : known.plusAppsOf(own));
    reservations += seat.reservation == null ? 0 : 1;
  }

  private void add(QueueLoads below) {
    pending = pending.plus(below.pending);
    apps += below.apps;
    waitingApps += below.waitingApps;
    containers += below.containers;
    pendingContainers += below.pendingContainers;
    reservations += below.reservations;
    waitingSince = Math.min(waitingSince, below.waitingSince);
  }

  private ClusterView.QueueLoad load(Ledger ledger, Partition partition, QueueAccount queue) {
    return new ClusterView.QueueLoad(
        queue.config.path(),
        partition.label,
        queue.config.isLeaf(),
        ledger.queues().isStopped(queue.config.path()),
        queue.removed,
        ledger.shown(queue.guarantee),
        ledger.shown(queue.maximum),
        queue.used,
        queue.reserved,
        pending,
        apps,
        waitingApps,
        containers,
        pendingContainers,
        reservations,
        waitingSince == Time.NEVER ? 0 : waitingSince,
        queue.masters,
        queue.grants,
        List.copyOf(users.values()));
  }
}
