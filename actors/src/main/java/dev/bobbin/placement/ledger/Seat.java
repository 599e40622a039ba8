package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** An attempt's place in its queue, within one partition. */
public final class Seat {
  /** Higher priority first; then, in a fair queue, the smaller dominant share; then the older. */
  static final Comparator<Seat> ORDER =
      (a, b) -> {
        if (a.priority != b.priority) {
          return Integer.compare(b.priority, a.priority);
        }
        return a.share != b.share
            ? Double.compare(a.share, b.share)
            : a.tenant.id.compareTo(b.tenant.id);
      };

  public final Tenant tenant;
  public final Partition partition;
  public final QueueAccount queue;
  public final UserAccount user;
  public final int priority;
  public final NavigableSet<RequestKey> open = new TreeSet<>();
  public Resources used = Resources.NONE;
  double share;

  /** What it asked for when it joined the line, if that was a master. */
  Resources masterSize = Resources.NONE;

  /** The node of its latest container, and how many more may follow that one there. */
  public @Nullable NodeSlot runNode;

  public int runLeft;

  public @Nullable Reservation reservation;

  /** Its gang is being placed, which a user's limit judges as one container. */
  public boolean amidGang;

  /** Where the next round goes on looking, if too many of its requests are blocked for one. */
  public @Nullable RequestKey resumeAt;

  public long patienceMs = Reservation.FIRST_PATIENCE_MS;

  Seat(Tenant tenant, Partition partition, QueueAccount queue) {
    this.tenant = tenant;
    this.partition = partition;
    this.queue = queue;
    this.user = queue.users.computeIfAbsent(tenant.user, name -> new UserAccount());
    this.priority = tenant.placement.priority();
  }

  /** Whether the request is served together with its others. */
  public boolean isInGang(RequestKey key) {
    return tenant.terms.gang()
        && !tenant.wantsMaster
        && key.priority() != RequestKey.GROWTH_PRIORITY;
  }

  /** The unmet requests of its gang, the largest containers first. */
  public List<RequestKey> gangKeys() {
    return open.stream()
        .filter(this::isInGang)
        .sorted(
            Comparator.comparingDouble(
                key ->
                    -requireNonNull(tenant.requests.get(key))
                        .leadingRow()
                        .size()
                        .shareOf(partition.total())))
        .toList();
  }

  public long gangSize() {
    return gangKeys().stream()
        .mapToLong(key -> requireNonNull(tenant.requests.get(key)).demand())
        .sum();
  }

  public Resources gangTotal() {
    return Resources.sum(
        gangKeys().stream()
            .map(key -> requireNonNull(tenant.requests.get(key)))
            .map(request -> request.leadingRow().size().times(request.demand())));
  }

  void updateShare() {
    share = queue.config.limits().fair() ? used.shareOf(partition.total()) : 0;
  }

  /** Puts the seat in its queue's line, or takes it out, as its requests open and close. */
  void setOpen(RequestKey key, boolean isOpen) {
    boolean waited = !open.isEmpty();
    if (isOpen) {
      open.add(key);
    } else {
      open.remove(key);
    }
    if (waited == open.isEmpty()) {
      int change = waited ? -1 : 1;
      user.waitingSeats += change;
      if (user.waitingSeats == (waited ? 0 : 1)) {
        queue.waitingUsers += change;
        queue.waitingWeight =
            queue.waitingUsers == 0
                ? 0
                : queue.waitingWeight + change * queue.config.policy().weightOf(tenant.user);
      }
      if (waited) {
        queue.leaveLine(this);
      } else {
        masterSize =
            tenant.wantsMaster
                ? requireNonNull(tenant.requests.get(key)).leadingRow().size()
                : Resources.NONE;
        queue.joinLine(this);
      }
    }
  }
}
