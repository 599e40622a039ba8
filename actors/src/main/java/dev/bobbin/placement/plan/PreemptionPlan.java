package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Choice;
import dev.bobbin.demand.Expansion;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.queue.QueuePolicy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which containers must go in one partition, for queues to get their guarantees and
 * {@link Rivals} their due.
 */
public final class PreemptionPlan {
  /** A larger shortfall is made up over several plans. */
  private static final int MAX_CLAIMS = 1000;

  private static final int MAX_LOOKS = 500_000;

  /** Room for one container of a starved request, and the containers that are in its way. */
  record Claim(Seat seat, RequestKey key, Resources size, NodeSlot node, List<Holding> victims) {}

  private final Ledger ledger;
  private final Partition partition;
  private final long now;
  private final Trial trial;
  private final List<Claim> claims = new ArrayList<>();

  private final Set<ContainerKey> warned;

  /**
   * The possible victims by node, most expendable first. They are listed once a request has a
   * claim.
   */
  private final Map<NodeSlot, List<Holding>> candidates = new LinkedHashMap<>();

  private final Map<NodeSlot, Integer> ranks = new HashMap<>();
  private boolean listed;
  private long looks;

  private final Map<NodeSlot, Resources> free = new HashMap<>();
  private final Map<QueueAccount, Rivals> rivals = new HashMap<>();

  /** {@code warned}: containers already chosen, which are chosen again before any other. */
  PreemptionPlan(Ledger ledger, Partition partition, Set<ContainerKey> warned, long now) {
    this.warned = warned;
    this.ledger = ledger;
    this.partition = partition;
    this.now = now;
    trial = new Trial(ledger);
    partition.leaves().stream()
        .filter(Rivals::areIn)
        .forEach(leaf -> rivals.put(leaf, new Rivals(leaf)));
  }

  static boolean isWorthMaking(Partition partition) {
    return partition.root().inLine > 0
        && (hasRivalQueues(partition) || partition.leaves().stream().anyMatch(Rivals::areIn));
  }

  /** Whether some queue waits while another is over its guarantee. */
  private static boolean hasRivalQueues(Partition partition) {
    return partition.leaves().size() > 1
        && partition.leaves().stream().anyMatch(PreemptionPlan::mayLose)
        && partition
            .root()
            .andDescendants()
            .anyMatch(queue -> queue.parent != null && queue.inLine > 0 && queue.load < 1);
  }

  List<Claim> make() {
    try (trial) {
      partition.leaves().stream()
          .sorted(Comparator.comparingDouble(leaf -> leaf.load))
          .flatMap(leaf -> leaf.line.head(Integer.MAX_VALUE).stream())
          .toList()
          .forEach(this::claimFor);
    }
    return claims;
  }

  private void listCandidates() {
    listed = true;
    List<Holding> all =
        partition.leaves().stream()
            .filter(leaf -> mayLose(leaf) || rivals.containsKey(leaf))
            .flatMap(leaf -> leaf.seats.stream())
            .map(seat -> seat.tenant)
            // One that is known only through its stand-in would not give its containers up.
            .filter(tenant -> tenant.version >= 0)
            .sorted(
                Comparator.<Tenant>comparingInt(tenant -> tenant.placement.priority())
                    .thenComparing(tenant -> tenant.id, Comparator.reverseOrder()))
            .flatMap(
                tenant ->
                    tenant.containers.values().stream()
                        .sorted(
                            Comparator.comparingLong(
                                holding -> -requireNonNull(holding.id).number())))
            .filter(
                holding ->
                    holding.grant.label().equals(partition.label)
                        && partition.equals(holding.node.partition))
            .toList();
    all.stream()
        .collect(
            Collectors.groupingBy(
                holding -> (holding.master ? 2 : 0) + (warned.contains(holding.id) ? 0 : 1),
                TreeMap::new,
                Collectors.toList()))
        .values()
        .forEach(
            kind ->
                kind.forEach(
                    holding ->
                        candidates
                            .computeIfAbsent(holding.node, node -> new ArrayList<>())
                            .add(holding)));
    candidates.keySet().forEach(node -> ranks.put(node, ranks.size()));
  }

  /** How long the queue must starve before its claims are carried out. */
  static long patienceMs(QueueAccount queue) {
    QueuePolicy.Starvation starvation = queue.config.policy().starvation();
    if (starvation == null) {
      return 0;
    }
    long leastMb = requireNonNull(queue.config.capacities().get("")).amount().memoryMb();
    return Math.min(
        queue.used.memoryMb() < leastMb ? starvation.belowLeastMs() : Time.NEVER,
        queue.load < starvation.threshold() ? starvation.belowShareMs() : Time.NEVER);
  }

  private void claimFor(Seat seat) {
    if (patienceMs(seat.queue) == Time.NEVER) {
      return;
    }
    if (!Gangs.waits(seat)) {
      claimEach(seat);
    } else if (partition.hold != null && partition.hold.seat().equals(seat)) {
      claimGang(seat);
    }
  }

  /** Nothing is evicted for a part of a gang. */
  private void claimGang(Seat seat) {
    if (!listed) {
      listCandidates();
    }
    int mark = trial.mark();
    int before = claims.size();
    Map<NodeSlot, Resources> freeBefore = new HashMap<>(free);
    Map<NodeSlot, List<Holding>> candidatesBefore = new LinkedHashMap<>();
    candidates.forEach((node, holdings) -> candidatesBefore.put(node, new ArrayList<>(holdings)));
    partition
        .nodes
        .all()
        .filter(node -> ledger.policy.minimum().fitsIn(node.free()))
        .forEach(node -> free.putIfAbsent(node, node.free()));
    claimEach(seat);
    seat.amidGang = false;
    if (claims.size() - before < seat.gangSize()) {
      trial.backTo(mark);
      claims.subList(before, claims.size()).clear();
      free.clear();
      free.putAll(freeBefore);
      candidates.clear();
      candidates.putAll(candidatesBefore);
    }
  }

  private void claimEach(Seat seat) {
    for (RequestKey key : seat.open) {
      Request original = requireNonNull(seat.tenant.requests.get(key));
      if (isHeldBack(seat, original)
          || claims.size() >= MAX_CLAIMS
          || looks >= MAX_LOOKS
          || (original.isExplicit() && !mayClaim(seat, original.leadingRow().size()))) {
        continue;
      }
      Request request = original.copy();
      NodeFilter filter = new NodeFilter(seat, key, request, now);
      Expansion expansion = null;
      for (boolean fresh = true;
          claims.size() < MAX_CLAIMS && looks < MAX_LOOKS && request.demand() > 0; ) {
        expansion =
            fresh
                ? new Expansion(request, filter, ledger.policy.localityWaitMs(), now)
                : requireNonNull(expansion);
        looks += request.rows().size() / (fresh ? 1 : 10);
        Predicate<Choice> holds = fresh ? choice -> true : expansion::stillOffers;
        // A request that still waits for locality may find room by itself.
        boolean claimed =
            expansion.widensAt() == Time.NEVER
                && (claimOne(
                        seat,
                        key,
                        request,
                        expansion.choices().stream().filter(holds),
                        filter,
                        false)
                    || (fresh
                        && claimOne(
                            seat, key, request, expansion.choices().stream(), filter, true)));
        if (!claimed && fresh) {
          break;
        }
        fresh = !claimed;
      }
    }
  }

  /** A master that its own queue's masters keep out gains nothing from other queues' tasks. */
  private static boolean isHeldBack(Seat seat, Request request) {
    Limits.Breach breach =
        seat.tenant.wantsMaster ? Limits.checkMaster(seat, request.leadingRow().size()) : null;
    return breach != null
        && (breach.reason() != Wait.Reason.MASTER_SHARE || breach.queue().equals(seat.queue));
  }

  private boolean claimOne(
      Seat seat,
      RequestKey key,
      Request request,
      Stream<Choice> choices,
      NodeFilter filter,
      boolean evictMasters) {
    return choices
        .filter(choice -> mayClaim(seat, choice.size()))
        .anyMatch(
            choice -> {
              for (Iterator<NodeSlot> nodes = nodesFor(choice).iterator(); nodes.hasNext(); ) {
                NodeSlot node = nodes.next();
                List<Holding> victims =
                    filter.mayTake(node, choice) && !isHeldFromIt(node, seat, key)
                        ? clear(seat, node, choice.size(), evictMasters)
                        : null;
                if (victims != null) {
                  claims.add(new Claim(seat, key, choice.size(), node, victims));
                  trial.charge(seat, choice.size(), seat.tenant.wantsMaster, 1);
                  filter.plan(node);
                  seat.amidGang = seat.isInGang(key);
                  request.consume(Round.grantOf(seat, key, choice, node));
                  return true;
                }
              }
              return false;
            });
  }

  /** What it freed there would go to a gang. */
  private boolean isHeldFromIt(NodeSlot node, Seat seat, RequestKey key) {
    GangHold hold = partition.hold;
    return hold != null
        && hold.amounts().containsKey(node)
        && !hold.seat().equals(seat)
        && !Gangs.mayUse(hold, seat, key, now);
  }

  /** Room that earlier evictions left over is used before anything else is evicted. */
  private Stream<NodeSlot> nodesFor(Choice choice) {
    if (!listed) {
      listCandidates();
    }
    Collection<NodeSlot> there = partition.nodes.at(choice);
    List<NodeSlot> leftOver =
        (there == null ? free.keySet() : there)
            .stream()
                .filter(slot -> free.containsKey(slot) && choice.size().fitsIn(freeOn(slot)))
                .sorted(Comparator.comparingInt(slot -> slot.serial))
                .toList();
    return Stream.concat(
        leftOver.stream(),
        there == null
            ? candidates.keySet().stream()
            : there.stream()
                .filter(candidates::containsKey)
                .sorted(Comparator.comparing(ranks::get)));
  }

  /**
   * Evicts until the container fits the node and the limits. Null, with nothing evicted, if it
   * cannot.
   */
  private @Nullable List<Holding> clear(
      Seat seat, NodeSlot node, Resources size, boolean evictMasters) {
    List<Holding> victims = new ArrayList<>();
    List<Holding> there = candidates.getOrDefault(node, List.of());
    Resources room = freeOn(node);
    int start = trial.mark();
    for (int next = 0;
        !size.fitsIn(room) || Limits.check(seat, size, seat.tenant.wantsMaster, true) != null;
        next++) {
      if (next == there.size()) {
        trial.backTo(start);
        return null;
      }
      Holding victim = there.get(next);
      looks++;
      if ((evictMasters || !victim.master)
          && helps(victim, size.beyond(room))
          && mayTake(seat, size, victim)) {
        victims.add(victim);
        trial.charge(seatOf(victim), victim.size(), victim.master, -1);
        room = room.plus(victim.size());
      }
    }
    free.put(node, room.minus(size));
    candidates.computeIfPresent(
        node, (slot, all) -> all.removeAll(victims) && all.isEmpty() ? null : all);
    List.copyOf(victims).stream()
        .filter(victim -> victim.tenant.terms.gang() && !victim.master)
        .map(victim -> victim.tenant)
        .distinct()
        .forEach(gang -> evictRest(gang, victims));
    return victims;
  }

  /** A gang is taken whole, and the room of its other containers is there for later claims. */
  private void evictRest(Tenant gang, List<Holding> victims) {
    for (Holding other : gang.containers.values()) {
      List<Holding> there = candidates.get(other.node);
      if (!other.master && there != null && there.remove(other)) {
        victims.add(other);
        trial.charge(seatOf(other), other.size(), false, -1);
        free.put(other.node, freeOn(other.node).plus(other.size()));
      }
    }
  }

  private boolean mayClaim(Seat seat, Resources size) {
    Rivals own = rivals.get(seat.queue);
    if (own == null) {
      return isEntitled(seat.queue, size);
    }
    looks += own.holderCount();
    return (isEntitled(seat.queue, size)
            && partition.leaves().stream().anyMatch(PreemptionPlan::mayLose))
        || own.anyYieldsTo(seat, size);
  }

  /** Within a queue, no master is taken. */
  private boolean mayTake(Seat claimant, Resources size, Holding victim) {
    Seat holder = seatOf(victim);
    Rivals own = holder.queue.equals(claimant.queue) ? rivals.get(holder.queue) : null;
    return own == null
        ? outranks(claimant.queue, size, holder.queue)
        : !victim.master && own.yields(holder, victim.size(), claimant, size);
  }

  private static boolean helps(Holding victim, Resources lacking) {
    return lacking.equals(Resources.NONE) || !victim.size().min(lacking).equals(Resources.NONE);
  }

  /** Judged where the two queues' paths part: one branch must be owed the room, the other over. */
  private static boolean outranks(QueueAccount claimant, Resources size, QueueAccount victim) {
    if (!mayLose(victim)) {
      return false;
    }
    for (QueueAccount owed = claimant; owed.parent != null; owed = owed.parent) {
      for (QueueAccount over = victim; over.parent != null; over = over.parent) {
        if (owed.parent.equals(over.parent)) {
          return !owed.equals(over) && isOwed(owed, size) && !over.used.fitsIn(over.guarantee);
        }
      }
    }
    return false;
  }

  private static boolean isEntitled(QueueAccount queue, Resources size) {
    return queue.parent != null && (isOwed(queue, size) || isEntitled(queue.parent, size));
  }

  private static boolean isOwed(QueueAccount queue, Resources size) {
    return queue.used.plus(size).fitsIn(queue.guarantee);
  }

  private static boolean mayLose(QueueAccount leaf) {
    return !leaf.removed && leaf.config.limits().preemptable() && !leaf.used.fitsIn(leaf.guarantee);
  }

  private Resources freeOn(NodeSlot node) {
    return free.getOrDefault(node, node.free());
  }

  private Seat seatOf(Holding holding) {
    return ledger.seat(holding.tenant, partition.label);
  }
}
