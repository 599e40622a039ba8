package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One pass of placement: the queue furthest below its guarantee goes next, until nothing fits. */
public final class Round {
  /** Keeps the scheduler answering while a huge request is placed. */
  private static final int MAX_GRANTS = 5000;

  /** Going through this many rows takes as long as a grant. */
  private static final int ROWS_PER_GRANT = 100;

  /**
   * Of one seat's blocked requests, a round looks at the first few, and at a stretch of the rest
   * that moves on from round to round.
   */
  private static final int FIRST_BLOCKED = 200;

  private static final int MAX_BLOCKED = 1000;
  private static final long NEXT_STRETCH_MS = 50;

  /** A look at one row is a fifth of a microsecond or so. */
  private static final int LOOKS_PER_REST_MS = 1000;

  private static final int LOOKS_PER_VERDICT = 5;
  private static final long MAX_REST_MS = 50;

  private final Ledger ledger;
  private final long now;
  private final Set<Tenant> granted = new LinkedHashSet<>();

  /** Where each seat has got to. Room only shrinks in a round, so earlier requests stay blocked. */
  private final Map<Seat, RequestKey> cursors = new HashMap<>();

  private final Map<Seat, Pursuit> pursuits = new HashMap<>();
  private final Map<Seat, Integer> blocked = new HashMap<>();
  private final Set<Seat> gangsTried = new HashSet<>();
  private final Set<Seat> givingWay = new HashSet<>();
  private final Set<QueueAccount> exhausted = new HashSet<>();
  private final List<Seat> passedOver = new ArrayList<>();
  private int grants;
  private long looks;
  private long nextAt = Time.NEVER;
  private boolean limitsMayLoosen;

  public Round(Ledger ledger, long now) {
    this.ledger = ledger;
    this.now = now;
  }

  /** The tenants that were granted something. */
  public Set<Tenant> granted() {
    return granted;
  }

  /** When another round could place more, even if nothing else happens. */
  public long nextAt() {
    return grants >= MAX_GRANTS || (grants > 0 && limitsMayLoosen) ? now : nextAt;
  }

  /**
   * How long the next round should wait, so that a long line of blocked requests cannot take all of
   * a core.
   */
  public long restMs() {
    return Math.min(MAX_REST_MS, looks / LOOKS_PER_REST_MS);
  }

  public void run() {
    ledger.resize();
    for (Partition partition : ledger.partitions.values()) {
      if (partition.hold != null) {
        serveGang(partition.hold.seat());
      }
      Gangs.refresh(partition);
    }
    List.copyOf(ledger.reserving).forEach(this::serveReservation);
    for (Partition partition : ledger.partitions.values()) {
      while (grants < MAX_GRANTS && (partition.nodes.hasRoom() || partition.hold != null)) {
        Seat seat = next(partition.root());
        if (seat == null) {
          break;
        }
        if (!serve(seat)) {
          seat.queue.leaveLine(seat);
          passedOver.add(seat);
        }
      }
    }
    passedOver.forEach(seat -> seat.queue.joinLine(seat));
    List.copyOf(ledger.reserving).forEach(this::serveEarlierRequests);
    ledger.reserving.forEach(
        seat -> nextAt = Math.min(nextAt, requireNonNull(seat.reservation).deadline()));
    if (!ledger.gangs.isEmpty()) {
      for (Partition partition : ledger.partitions.values()) {
        nextAt =
            Gangs.review(ledger, partition, now)
                ? now
                : Math.min(nextAt, partition.hold == null ? Time.NEVER : partition.hold.reviewAt());
      }
    }
  }

  /**
   * All of it or none, and never while an offer is out, which the attempt could take for a part of
   * it.
   */
  private boolean serveGang(Seat seat) {
    Tenant tenant = seat.tenant;
    if (!tenant.offered.isEmpty()
        || !tenant.unoffered.isEmpty()
        || !seat.gangTotal().fitsIn(seat.queue.room())
        || !gangsTried.add(seat)) {
      return false;
    }
    GangFit fit = GangFit.of(ledger, seat, now);
    Verdict stop = fit.stop();
    if (stop != null) {
      looks += (long) LOOKS_PER_VERDICT * (1 + fit.places().size());
      nextAt = Math.min(nextAt, Math.min(stop.expansion().widensAt(), stop.filter().widensAt()));
      return false;
    }
    fit.places().forEach(place -> grant(seat, place.key(), place.choice(), place.node()));
    return true;
  }

  private void serveReservation(Seat seat) {
    Reservation held = requireNonNull(seat.reservation);
    if (seat.tenant.wantsMaster && Limits.checkMaster(seat, held.size()) != null) {
      ledger.unreserve(seat);
      return;
    }
    NodeSlot node = held.node();
    boolean ripe = held.size().fitsIn(node != null ? node.free() : seat.queue.room());
    if (!(ripe && serve(seat, held.key()))
        && seat.reservation != null
        && Reservations.giveWayIfStalled(ledger, seat, now)) {
      givingWay.add(seat);
    }
  }

  /**
   * Reserved room is hidden from the main pass, but its holder's more urgent requests may use it.
   */
  private void serveEarlierRequests(Seat seat) {
    for (RequestKey key :
        seat.open.headSet(requireNonNull(seat.reservation).key(), false).stream()
            .limit(MAX_BLOCKED)
            .toList()) {
      boolean served = true;
      while (served && grants < MAX_GRANTS && seat.open.contains(key)) {
        served = serve(seat, key);
      }
    }
  }

  private @Nullable Seat next(QueueAccount queue) {
    while (queue.inLine > 0 && !queue.children.isEmpty()) {
      QueueAccount best = null;
      for (QueueAccount child : queue.children) {
        if (child.inLine > 0
            && (best == null || child.goesBefore(best))
            && !exhausted.contains(child)) {
          best = child;
        }
      }
      if (best == null) {
        return null;
      }
      boolean full = best.capped && !ledger.policy.minimum().fitsIn(best.maximum.beyond(best.used));
      Seat seat = full ? null : next(best);
      if (seat != null) {
        return seat;
      }
      exhausted.add(best);
    }
    return queue.line.first(master -> Limits.checkMaster(queue, master) != null);
  }

  private boolean serve(Seat seat) {
    RequestKey cursor = cursors.get(seat);
    RequestKey key = cursor == null ? seat.open.first() : seat.open.ceiling(cursor);
    while (key != null) {
      if (serve(seat, key)) {
        cursors.put(seat, key);
        return true;
      }
      key = seat.open.higher(key);
      int misses = blocked.merge(seat, 1, Integer::sum);
      if (key != null
          && misses == FIRST_BLOCKED
          && seat.resumeAt != null
          && seat.resumeAt.compareTo(key) > 0) {
        key = seat.open.ceiling(seat.resumeAt);
        nextAt = Math.min(nextAt, now + NEXT_STRETCH_MS);
      } else if (key != null && misses >= MAX_BLOCKED) {
        seat.resumeAt = key;
        nextAt = Math.min(nextAt, now + NEXT_STRETCH_MS);
        return false;
      }
    }
    seat.resumeAt = null;
    return false;
  }

  private boolean serve(Seat seat, RequestKey key) {
    if (seat.isInGang(key)) {
      return serveGang(seat);
    }
    Request request = requireNonNull(seat.tenant.requests.get(key));
    NodeFilter filter = new NodeFilter(seat, key, request, now);
    Pursuit pursuit = pursuitOf(seat, key, request);
    Pursuit.Find found = pursuit == null ? null : pursuit.find(filter);
    if (found != null) {
      grant(seat, key, found.choice(), found.node());
      return true;
    }
    Verdict verdict = Verdict.on(ledger, seat, key, now);
    NodeSlot node = verdict.node();
    if (node == null) {
      looks += LOOKS_PER_VERDICT + request.rows().size();
      nextAt = Math.min(nextAt, Math.min(verdict.expansion().widensAt(), filter.widensAt()));
      // A user's part grows with the queue's use, and a reservation may yet end in this round.
      limitsMayLoosen |=
          !ledger.reserving.isEmpty()
              || (verdict.breach() != null && verdict.breach().reason() == Wait.Reason.USER_LIMIT);
      Reservation before = seat.reservation;
      if (!givingWay.contains(seat)) {
        Reservations.consider(ledger, seat, key, verdict, now);
      }
      if (before != null && !before.equals(seat.reservation)) {
        pursuits.clear();
        nextAt = now;
      }
      return false;
    }
    if (seat.reservation != null && seat.reservation.key().equals(key)) {
      ledger.unreserve(seat);
      seat.patienceMs = Reservation.FIRST_PATIENCE_MS;
    }
    if (pursuit != null) {
      pursuit.follow(verdict);
    }
    grants += request.rows().size() / ROWS_PER_GRANT;
    looks += request.rows().size() - 1;
    grant(seat, key, requireNonNull(verdict.choice()), node);
    return true;
  }

  /** Null where a whole verdict is as quick, or needed. */
  private @Nullable Pursuit pursuitOf(Seat seat, RequestKey key, Request request) {
    if (seat.reservation != null
        || request.rows().size() == 1
        || Conditions.applyTo(seat.tenant, key)) {
      pursuits.remove(seat);
      return null;
    }
    return pursuits.compute(
        seat,
        (unused, earlier) ->
            earlier != null && earlier.key.equals(key) ? earlier : new Pursuit(seat, key, request));
  }

  static Grant grantOf(Seat seat, RequestKey key, Choice choice, NodeSlot node) {
    return new Grant(
        key,
        choice.row(),
        choice.locality(),
        choice.size(),
        seat.partition.label,
        node.id,
        node.rack,
        requireNonNull(node.view).info().httpPort());
  }

  private void grant(Seat seat, RequestKey key, Choice choice, NodeSlot node) {
    Tenant tenant = seat.tenant;
    Grant grant = grantOf(seat, key, choice, node);
    Holding holding = ledger.hold(tenant, grant, tenant.wantsMaster, now);
    // A container with tags may be what another request's constraint waits for.
    limitsMayLoosen |= !holding.tags().isEmpty();
    tenant.unoffered.add(holding);
    if (node.trial == null && node.doubtFor(tenant.user).isPresent()) {
      node.trial = holding;
      // Other requests may now have no better node left to wait for.
      limitsMayLoosen = true;
    }
    Request request = requireNonNull(tenant.requests.get(key));
    request.consume(grant);
    int demand = request.demand();
    NodeChoice.taken(seat, choice, node, demand);
    if (demand == 0) {
      ledger.setRequest(tenant, key, request);
    }
    granted.add(tenant);
    grants += request.isExplicit() ? 1 : 1 + request.rows().size() / ROWS_PER_GRANT;
  }
}
