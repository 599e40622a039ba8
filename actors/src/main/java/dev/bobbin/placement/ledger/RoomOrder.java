package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Nodes by their free memory, and the oldest first among equals. Every grant and every release
 * moves a node, and here that is a few bits, where a tree of nodes would be rebalanced.
 */
public final class RoomOrder {
  private final NavigableMap<Long, BitSet> serialsByRoom = new TreeMap<>();
  private final BitSet serials = new BitSet();
  private final List<@Nullable NodeSlot> bySerial = new ArrayList<>();

  void enter(NodeSlot node) {
    while (bySerial.size() <= node.serial) {
      bySerial.add(null);
    }
    bySerial.set(node.serial, node);
    serials.set(node.serial);
    serialsByRoom.computeIfAbsent(node.room.memoryMb(), unused -> new BitSet()).set(node.serial);
  }

  /** Call before its room changes. */
  void leave(NodeSlot node) {
    BitSet equals = requireNonNull(serialsByRoom.get(node.room.memoryMb()));
    equals.clear(node.serial);
    if (equals.isEmpty()) {
      serialsByRoom.remove(node.room.memoryMb());
    }
    serials.clear(node.serial);
    bySerial.set(node.serial, null);
  }

  long mostMemoryMb() {
    return serialsByRoom.isEmpty() ? -1 : serialsByRoom.lastKey();
  }

  /** The next in a circle of them all. Null if there is none. */
  public @Nullable NodeSlot after(int serial) {
    int next = serials.nextSetBit(serial + 1);
    return serials.isEmpty() ? null : bySerial.get(next < 0 ? serials.nextSetBit(0) : next);
  }

  /** Of those with this much free memory, the one with the most that passes the test. */
  public @Nullable NodeSlot roomiest(long memoryMb, Predicate<NodeSlot> test) {
    return first(serialsByRoom.tailMap(memoryMb, true).descendingMap().values(), test);
  }

  /** Likewise, with the least. */
  public @Nullable NodeSlot tightest(long memoryMb, Predicate<NodeSlot> test) {
    return first(serialsByRoom.tailMap(memoryMb, true).values(), test);
  }

  /** Roomiest first. */
  Stream<NodeSlot> stream() {
    return serialsByRoom.descendingMap().values().stream()
        .flatMapToInt(BitSet::stream)
        .mapToObj(serial -> requireNonNull(bySerial.get(serial)));
  }

  private @Nullable NodeSlot first(Collection<BitSet> rooms, Predicate<NodeSlot> test) {
    for (BitSet equals : rooms) {
      for (int serial = equals.nextSetBit(0); serial >= 0; serial = equals.nextSetBit(serial + 1)) {
        NodeSlot node = requireNonNull(bySerial.get(serial));
        if (test.test(node)) {
          return node;
        }
      }
    }
    return null;
  }
}
