package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Who holds what, on which node and in which queue. All totals change here, and only here. */
public final class Ledger {
  /** Where only memory counts, nodes are given so many times their vcores that none runs out. */
  private static final long VCORE_STRETCH = 1 << 16;

  public final Policy policy;
  public final Map<NodeId, NodeSlot> nodes = new LinkedHashMap<>();
  public final Map<AttemptId, Tenant> tenants = new LinkedHashMap<>();
  public final Map<String, Partition> partitions = new TreeMap<>();

  /** The seats that hold a reservation, oldest first. */
  public final Set<Seat> reserving = new LinkedHashSet<>();

  /** The tenants that ask in gangs. */
  public final Set<Tenant> gangs = new LinkedHashSet<>();

  /** The sizes of the nodes that have not left, with how many there are of each. */
  private final Map<Resources, Integer> shapes = new LinkedHashMap<>();

  private final Running running = new Running();
  private Queues queues;
  private Resources maxContainer;
  private Resources largestNode = Resources.NONE;

  /** Stands in for the nodes that have not yet reported to this scheduler. */
  private Resources unreported = Resources.NONE;

  private int usableNodes;
  private int presentNodes;
  private int nextSerial;

  public Ledger(Policy policy, Queues queues) {
    this.policy = policy;
    this.queues = queues;
    maxContainer = policy.maximum();
    partitions.put("", new Partition("", queues, policy.minimum(), running));
    running.caps = queues.userCaps();
  }

  public Queues queues() {
    return queues;
  }

  /** For reports: some room or limit, without the vcores if they do not count. */
  public Resources shown(Resources room) {
    return queues.memoryOnly() ? room.withVcores(0) : room;
  }

  /** For reports: a sum of nodes' capacities, as the nodes gave them. */
  public Resources real(Resources capacity) {
    return queues.memoryOnly() ? capacity.withVcores(capacity.vcores() / VCORE_STRETCH) : capacity;
  }

  public int usableNodes() {
    return usableNodes;
  }

  /** Those that have not left, usable or not. */
  public int presentNodes() {
    return presentNodes;
  }

  public Set<Resources> shapes() {
    return shapes.keySet();
  }

  /**
   * The most of each resource that a container can have. With no nodes, only the policy limits it.
   */
  public Resources maxContainer() {
    return maxContainer;
  }

  public Partition partition(String label) {
    return partitions.computeIfAbsent(
        label, unused -> new Partition(label, queues, policy.minimum(), running));
  }

  public NodeSlot node(NodeId id) {
    return nodes.computeIfAbsent(id, unused -> new NodeSlot(id, nextSerial++));
  }

  public Allowance allowance(Queue queue) {

    return new Allowance(
        queue.path(),
        queue.limits().largestWithin(maxContainer),
        queue.labels(),
        queue.defaultLabel());
  }

  public @Nullable Tenant heirOf(Tenant tenant) {
    return tenants.get(tenant.id.app().attempt(tenant.id.number() + 1));
  }

  /** Whether it stands for an application that has not ended. */
  public boolean isCounted(Tenant tenant) {
    return !tenant.ended && heirOf(tenant) == null;
  }

  public Seat seat(Tenant tenant, String label) {
    Seat seat = tenant.seats.get(label);
    if (seat == null) {
      Partition partition = partition(label);
      seat = new Seat(tenant, partition, partition.leaf(tenant.placement.queue()));
      seat.queue.seats.add(seat);
      seat.user.seats++;
      tenant.seats.put(label, seat);
    }
    return seat;
  }

  public void setNode(NodeSlot node, @Nullable NodeView view) {
    List.copyOf(reserving).stream()
        .filter(seat -> node.equals(requireNonNull(seat.reservation).node()))
        .forEach(this::unreserve);
    if (node.partition != null
        && node.partition.hold != null
        && node.partition.hold.amounts().containsKey(node)) {
      setHold(node.partition, null);
    }
    countNode(node, -1);
    if (node.partition != null) {
      node.partition.nodes.remove(node);
    }
    node.view = view;
    node.trial = node.isDoubted() ? node.trial : null;
    node.partition = view != null && view.usable() ? partition(view.info().label()) : null;
    if (view != null) {
      node.host = view.info().host();
      node.rack = view.info().rack();
      Resources real = view.info().capacity();
      node.capacity = queues.memoryOnly() ? real.withVcores(real.vcores() * VCORE_STRETCH) : real;
    } else if (node.holdings.isEmpty()) {
      nodes.remove(node.id);
    }
    if (node.partition != null) {
      node.partition.nodes.add(node);
    }
    countNode(node, 1);
    measureLargest();
  }

  public Resources largestNode() {
    return largestNode;
  }

  /** Until this is set to nothing, no size up to it is refused for want of a node. */
  public void expectNodesUpTo(Resources size) {
    unreported = size;
    measureLargest();
  }

  /** Whether some node could hold the size, or it is too early to tell. */
  public boolean mayFitSomeNode(Resources size) {
    return shapes.isEmpty()
        || size.fitsIn(unreported)
        || shapes.keySet().stream().anyMatch(size::fitsIn);
  }

  private void measureLargest() {
    largestNode = shapes.keySet().stream().reduce(unreported, Resources::max);
    maxContainer =
        largestNode.equals(Resources.NONE)
            ? policy.maximum()
            : capped(largestNode, policy.maximum());
  }

  public Holding hold(Tenant tenant, Grant grant, boolean master, long now) {
    Holding holding = holdOnTrial(tenant, grant, master, now);
    seat(tenant, grant.label()).queue.countGrant();
    return holding;
  }

  /** It does not count as a grant. */
  public Holding holdOnTrial(Tenant tenant, Grant grant, boolean master, long now) {
    Holding holding = new Holding(tenant, node(grant.node()), grant, master, now);
    holding.node.holdings.add(holding);
    move(holding, 1);
    return holding;
  }

  /** A reservation on one of its nodes ends, since neither could be met past the other. */
  public void setHold(Partition partition, @Nullable GangHold hold) {
    Optional.ofNullable(partition.hold).ifPresent(old -> countHold(old, -1));
    partition.hold = hold;
    partition.holdStartsBy = Time.NEVER;
    partition.inTheWay = Set.of();
    if (hold != null) {
      List.copyOf(reserving).stream()
          .filter(seat -> hold.amounts().containsKey(requireNonNull(seat.reservation).node()))
          .forEach(this::unreserve);
      countHold(hold, 1);
    }
  }

  /** As {@link #countReservation}. */
  public void countHold(GangHold hold, int sign) {
    hold.seat().queue.reserve(signed(hold.total(), sign));
    hold.amounts()
        .forEach(
            (node, amount) -> {
              node.reserved = node.reserved.plus(signed(amount, sign));
              hold.seat().partition.nodes.refresh(node);
            });
  }

  public void dropHoldOf(Seat seat) {
    if (seat.partition.hold != null && seat.partition.hold.seat().equals(seat)) {
      setHold(seat.partition, null);
    }
  }

  public void release(Holding holding) {
    holding.node.holdings.remove(holding);
    if (holding.equals(holding.node.trial)) {
      holding.node.trial = null;
    }
    move(holding, -1);
  }

  /** Replaces one of a tenant's requests. */
  public void setRequest(Tenant tenant, RequestKey key, Request request) {
    boolean open = request.demand() > 0;
    Seat home = open ? seat(tenant, request.leadingRow().label()) : null;
    if (open) {
      tenant.requests.put(key, request);
    } else {
      tenant.requests.remove(key);
    }
    for (Seat seat : tenant.seats.values()) {
      seat.setOpen(key, seat.equals(home));
      dropHoldOf(seat);
      Reservation held = seat.reservation;
      if (held != null
          && held.key().equals(key)
          && (!seat.equals(home) || !held.size().equals(request.leadingRow().size()))) {
        unreserve(seat);
      }
    }
  }

  public List<Reservation> reservations() {
    return reserving.stream().map(seat -> requireNonNull(seat.reservation)).toList();
  }

  public void reserve(Seat seat, Reservation reservation) {
    seat.reservation = reservation;
    reserving.add(seat);
    countReservation(seat, reservation, 1);
  }

  public void unreserve(Seat seat) {
    if (seat.reservation != null) {
      countReservation(seat, seat.reservation, -1);
      seat.reservation = null;
      reserving.remove(seat);
    }
  }

  /** Makes a reservation count, or for a moment not count, without ending it. */
  public void countReservation(Seat seat, Reservation reservation, int sign) {
    Resources amount = signed(reservation.size(), sign);
    seat.queue.reserve(amount);
    NodeSlot node = reservation.node();
    if (node != null) {
      node.reserved = node.reserved.plus(amount);
      seat.partition.nodes.refresh(node);
    }
  }

  /** Changes the accounts of a seat's queue and user only, as a trial that must be undone. */
  public void chargeQueue(Seat seat, Resources size, boolean master, int sign) {
    Resources amount = signed(size, sign);
    seat.queue.charge(amount, master);
    seat.user.used = seat.user.used.plus(amount);
    seat.user.containers += sign;
    if (master) {
      seat.user.masters += sign;
      seat.user.masterUse = seat.user.masterUse.plus(amount);
      running.count(seat, sign);
      seat.partition.chargeMasters(seat.tenant.user, amount);
    }
  }

  public void place(Tenant tenant, String user, QueuePosition placement) {
    if (!user.equals(tenant.user) || !placement.equals(tenant.placement)) {
      unseat(tenant);
      tenant.user = user;
      tenant.placement = placement;
      reseat(tenant);
    }
  }

  public void setQueues(Queues changed) {
    boolean recount = changed.memoryOnly() != queues.memoryOnly();
    queues = changed;
    running.caps = changed.userCaps();
    if (recount) {
      nodes.values().stream()
          .filter(node -> node.view != null)
          .toList()
          .forEach(node -> setNode(node, node.view));
    }
    List<Tenant> seated =
        tenants.values().stream().filter(tenant -> !tenant.seats.isEmpty()).toList();
    seated.forEach(this::unseat);
    partitions.values().forEach(partition -> partition.reset(changed));
    seated.forEach(this::reseat);
  }

  public void dismiss(Tenant tenant) {
    tenant.holdings().forEach(this::release);
    tenant.containers.clear();
    tenant.offered = List.of();
    tenant.unoffered.clear();
    unseat(tenant);
    tenants.remove(tenant.id);
    gangs.remove(tenant);
    partitions
        .values()
        .removeIf(
            partition ->
                !partition.label.isEmpty()
                    && partition.nodes.all().findAny().isEmpty()
                    && partition.leaves().stream().allMatch(leaf -> leaf.seats.isEmpty()));
  }

  public void resize() {
    partitions.values().forEach(Partition::resize);
  }

  private void unseat(Tenant tenant) {
    tenant.holdings().forEach(holding -> charge(holding, -1));
    for (Seat seat : tenant.seats.values()) {
      dropHoldOf(seat);
      unreserve(seat);
      List.copyOf(seat.open).forEach(key -> seat.setOpen(key, false));
      seat.queue.seats.remove(seat);
      if (--seat.user.seats == 0) {
        seat.queue.users.remove(tenant.user);
      }
      seat.partition.dropIfDrained(seat.queue);
    }
    tenant.seats.clear();
  }

  private void reseat(Tenant tenant) {
    // Every tenant sits in the default partition, where its queue's limit on applications is kept.
    seat(tenant, "");
    seat(tenant, tenant.home);
    tenant.holdings().forEach(holding -> charge(holding, 1));
    new TreeMap<>(tenant.requests).forEach((key, request) -> setRequest(tenant, key, request));
  }

  private void move(Holding holding, int sign) {
    NodeSlot node = holding.node;
    node.used = node.used.plus(signed(holding.size(), sign));
    node.masters += holding.master ? sign : 0;
    if (node.partition != null) {
      node.partition.nodes.hostingMasters +=
          holding.master && node.masters == Math.max(0, sign) ? sign : 0;
      node.partition.nodes.refresh(node);
    }
    countIfStranded(holding, sign);
    charge(holding, sign);
  }

  private void charge(Holding holding, int sign) {
    Seat seat = seat(holding.tenant, holding.grant.label());
    chargeQueue(seat, holding.size(), holding.master, sign);
    boolean inLine = seat.queue.config.limits().fair() && seat.queue.line.remove(seat);
    seat.used = seat.used.plus(signed(holding.size(), sign));
    seat.updateShare();
    if (inLine) {
      seat.queue.line.add(seat);
    }
  }

  /**
   * A container outside its partition's usable nodes counts as use, so it must count as capacity.
   */
  private void countIfStranded(Holding holding, int sign) {
    Partition partition = holding.node.partition;
    if (partition == null || !partition.label.equals(holding.grant.label())) {
      partition(holding.grant.label()).grow(signed(holding.size(), sign));
    }
  }

  private void countNode(NodeSlot node, int sign) {
    node.holdings.forEach(holding -> countIfStranded(holding, sign));
    if (node.partition != null) {
      node.partition.grow(signed(node.capacity, sign));
      usableNodes += sign;
    }
    if (node.view != null && !node.view.phase().isGone()) {
      presentNodes += sign;
      shapes.merge(node.view.info().capacity(), sign, (a, b) -> a + b == 0 ? null : a + b);
    }
  }

  private static Resources capped(Resources size, Resources cap) {
    return size.combine(cap, (own, limit) -> limit == 0 ? own : Math.min(own, limit));
  }

  private static Resources signed(Resources size, int sign) {
    return sign > 0 ? size : Resources.NONE.minus(size);
  }
}
