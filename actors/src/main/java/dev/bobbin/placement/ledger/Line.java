package dev.bobbin.placement.ledger;

import dev.bobbin.model.Resources;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The seats that wait in one queue, in the order in which they are served. Masters are kept apart
 * by size, so that a round passes thousands that the master share holds back in one step.
 */
public final class Line {
  private final Map<Resources, NavigableSet<Seat>> byMasterSize = new HashMap<>();

  boolean add(Seat seat) {
    return byMasterSize
        .computeIfAbsent(seat.masterSize, unused -> new TreeSet<>(Seat.ORDER))
        .add(seat);
  }

  boolean remove(Seat seat) {
    NavigableSet<Seat> alike = byMasterSize.get(seat.masterSize);
    if (alike == null || !alike.remove(seat)) {
      return false;
    }
    if (alike.isEmpty()) {
      byMasterSize.remove(seat.masterSize);
    }
    return true;
  }

  void clear() {
    byMasterSize.clear();
  }

  public boolean contains(Seat seat) {
    Set<Seat> alike = byMasterSize.get(seat.masterSize);
    return alike != null && alike.contains(seat);
  }

  public int size() {
    return byMasterSize.values().stream().mapToInt(Set::size).sum();
  }

  /** The next to be served, passing over the masters of the sizes that {@code barred} names. */
  public @Nullable Seat first(Predicate<Resources> barred) {
    Seat first = null;
    for (NavigableSet<Seat> alike : byMasterSize.values()) {
      Seat next = alike.first();
      if ((first == null || Seat.ORDER.compare(next, first) < 0)
          && (next.masterSize.equals(Resources.NONE) || !barred.test(next.masterSize))) {
        first = next;
      }
    }
    return first;
  }

  /** The first few, in order. */
  public List<Seat> head(int limit) {
    List<Seat> head = new ArrayList<>();
    for (NavigableSet<Seat> alike : byMasterSize.values()) {
      Iterator<Seat> seats = alike.iterator();
      for (int i = 0; i < limit && seats.hasNext(); i++) {
        head.add(seats.next());
      }
    }
    head.sort(Seat.ORDER);
    return head.subList(0, Math.min(limit, head.size()));
  }
}
