package dev.bobbin.placement.ledger;

import dev.bobbin.demand.Choice;
import dev.bobbin.model.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The usable nodes of one partition, by host, by rack and by room. */
public final class NodeIndex {
  /** The fewest free devices first, and then the fewest free vcores. */
  public static final Comparator<NodeSlot> TIGHTEST_FIRST =
      (a, b) ->
          a.namedRoom != b.namedRoom
              ? Long.compare(a.namedRoom, b.namedRoom)
              : a.room.vcores() != b.room.vcores()
                  ? Long.compare(a.room.vcores(), b.room.vcores())
                  : Integer.compare(a.serial, b.serial);

  /** The spare nodes have at most one part in this many of the plain nodes' memory. */
  private static final int SPARE_PART = 16;

  /**
   * A node with room is in one of these three. This one has all that are in neither of the others.
   */
  public final RoomOrder ordinary = new RoomOrder();

  public final RoomOrder spare = new RoomOrder();
  private final RoomOrder equipped = new RoomOrder();

  /** Those with free named resources again, in the order in which they are filled. */
  private final NavigableSet<NodeSlot> byFit = new TreeSet<>(TIGHTEST_FIRST);

  /** The serial of the ordinary node whose turn it last was. */
  public int turn = -1;

  /** How many have a master. */
  public int hostingMasters;

  private final Resources minimum;
  private final Map<String, List<NodeSlot>> hosts = new LinkedHashMap<>();
  private final Map<String, List<NodeSlot>> byId = new HashMap<>();
  private final Map<String, Set<NodeSlot>> racks = new HashMap<>();
  private final Set<NodeSlot> doubted = new LinkedHashSet<>();
  private final Set<NodeSlot> all = new LinkedHashSet<>();
  private int changes;

  NodeIndex(Resources minimum) {
    this.minimum = minimum;
  }

  void add(NodeSlot node) {
    hosts.computeIfAbsent(node.host, host -> new ArrayList<>()).add(node);
    byId.put(node.id.toString(), List.of(node));
    if (node.isDoubted()) {
      doubted.add(node);
    }
    racks.computeIfAbsent(node.rack, rack -> new LinkedHashSet<>()).add(node);
    all.add(node);
    hostingMasters += Math.min(1, node.masters);
    changes++;
    node.room = Resources.NONE;
    refresh(node);
  }

  void remove(NodeSlot node) {
    list(node, false);
    node.room = Resources.NONE;
    hosts.computeIfPresent(
        node.host, (host, nodes) -> nodes.remove(node) && nodes.isEmpty() ? null : nodes);
    byId.remove(node.id.toString());
    doubted.remove(node);
    racks.computeIfPresent(
        node.rack, (name, nodes) -> nodes.remove(node) && nodes.isEmpty() ? null : nodes);
    all.remove(node);
    hostingMasters -= Math.min(1, node.masters);
    changes++;
  }

  /** Call after a node's use or reservation has changed. */
  void refresh(NodeSlot node) {
    list(node, false);
    node.room = node.capacity.beyond(node.used.plus(node.reserved));
    node.namedRoom =
        node.room.named().isEmpty()
            ? 0
            : node.room.named().values().stream().mapToLong(Long::longValue).sum();
    list(node, true);
  }

  /**
   * Makes the largest plain nodes the spare ones, once enough have come or gone to repay the
   * sorting.
   */
  void chooseSpares() {
    if (changes * 2 * SPARE_PART <= size()) {
      return;
    }
    changes = 0;
    long leftMb =
        all()
                .filter(node -> node.capacity.named().isEmpty())
                .mapToLong(node -> node.capacity.memoryMb())
                .sum()
            / SPARE_PART;
    for (NodeSlot node :
        all()
            .sorted(
                Comparator.<NodeSlot>comparingLong(slot -> slot.capacity.memoryMb())
                    .thenComparingInt(slot -> slot.serial)
                    .reversed())
            .toList()) {
      boolean plain = node.capacity.named().isEmpty();
      leftMb -= plain ? node.capacity.memoryMb() : 0;
      list(node, false);
      node.spare = plain && leftMb >= 0;
      list(node, true);
    }
  }

  public int size() {
    return byId.size();
  }

  public boolean hasRoom() {
    return mostMemoryMb() >= 0;
  }

  /** The most that is free on any one node. */
  public long mostMemoryMb() {
    return Math.max(
        ordinary.mostMemoryMb(), Math.max(spare.mostMemoryMb(), equipped.mostMemoryMb()));
  }

  /** Those with room and a free named resource, tightest first. */
  public Collection<NodeSlot> equipped() {
    return byFit;
  }

  public Collection<NodeSlot> inRack(String rack) {
    return racks.getOrDefault(rack, Set.of());
  }

  public boolean hasRack(String rack) {
    return racks.containsKey(rack);
  }

  /** A container that grows names its node, and not only the host. */
  public List<NodeSlot> on(String host) {
    List<NodeSlot> there = hosts.get(host);
    return there != null ? there : byId.getOrDefault(host, List.of());
  }

  public Stream<NodeSlot> all() {
    return all.stream();
  }

  public Collection<NodeSlot> list() {
    return all;
  }

  /** Those that are set aside or on trial, for anybody. */
  public Set<NodeSlot> doubted() {
    return doubted;
  }

  /** The nodes of the choice's host or rack, with or without room. Null if it names neither. */
  public @Nullable Collection<NodeSlot> at(Choice choice) {
    return switch (choice.locality()) {
      case HOST -> on(choice.place());
      case RACK -> inRack(choice.place());
      case ANY -> null;
    };
  }

  /** Every node that serves the choice, with or without room. */
  public Stream<NodeSlot> serving(Choice choice) {
    Collection<NodeSlot> there = at(choice);
    return there == null ? all() : there.stream();
  }

  /** Those that have some room, the ones likeliest to clear for a container of this size first. */
  public Stream<NodeSlot> withRoom(Resources size) {
    return size.named().isEmpty()
        ? Stream.concat(Stream.concat(spare.stream(), ordinary.stream()), equipped.stream())
        : byFit.descendingSet().stream();
  }

  public boolean hasRoomOn(NodeSlot node) {
    return minimum.fitsIn(node.room);
  }

  private void list(NodeSlot node, boolean listed) {
    if (!hasRoomOn(node)) {
      return;
    }
    RoomOrder order = node.namedRoom > 0 ? equipped : node.spare ? spare : ordinary;
    if (listed) {
      order.enter(node);
    } else {
      order.leave(node);
    }
    if (node.namedRoom > 0 && listed) {
      byFit.add(node);
    } else if (node.namedRoom > 0) {
      byFit.remove(node);
    }
  }
}
