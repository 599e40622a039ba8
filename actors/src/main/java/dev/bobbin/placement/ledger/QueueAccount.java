package dev.bobbin.placement.ledger;

import dev.bobbin.model.Resources;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Share;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue's guarantee, limit and use within one partition. */
public final class QueueAccount {
  /** Puts a queue without a guarantee behind every queue that has one. */
  private static final double WITHOUT_GUARANTEE = 1e12;

  public final Queue config;
  public final @Nullable QueueAccount parent;

  /** It is gone from the configuration, and only finishes its work. */
  public final boolean removed;

  public final List<QueueAccount> children = new ArrayList<>();
  public final Map<String, UserAccount> users = new HashMap<>();
  public final Set<Seat> seats = new LinkedHashSet<>();

  public final Line line = new Line();

  /** The largest master share in or below this queue. */
  public final double masterShare;

  public Resources guarantee = Resources.NONE;
  public Resources maximum = Resources.NONE;

  /** Whether its maximum is tighter than its parent's. */
  public boolean capped;

  public Resources used = Resources.NONE;
  public Resources masters = Resources.NONE;
  public Resources reserved = Resources.NONE;

  /** Its use relative to its guarantee. The lowest is served first. */
  public double load;

  public int waitingUsers;

  /** The seats in line here and below. */
  public int inLine;

  QueueAccount(Queue config, @Nullable QueueAccount parent, boolean removed) {
    this.config = config;
    this.parent = parent;
    this.removed = removed;
    config.children().forEach(child -> children.add(new QueueAccount(child, this, false)));
    masterShare =
        children.stream()
            .mapToDouble(child -> child.masterShare)
            .max()
            .orElse(config.limits().masterShare());
  }

  public Stream<QueueAccount> andDescendants() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(QueueAccount::andDescendants));
  }

  public void joinLine(Seat seat) {
    if (line.add(seat)) {
      countInLine(1);
    }
  }

  public void leaveLine(Seat seat) {
    if (line.remove(seat)) {
      countInLine(-1);
    }
  }

  /** Adds to the use of this queue and those above it. A negative amount takes away. */
  public void charge(Resources amount, boolean master) {
    used = used.plus(amount);
    if (master) {
      masters = masters.plus(amount);
    }
    updateLoad();
    if (parent != null) {
      parent.charge(amount, master);
    }
  }

  public void reserve(Resources amount) {
    reserved = reserved.plus(amount);
    if (parent != null) {
      parent.reserve(amount);
    }
  }

  /** What is left below the tightest maximum from here to the root. */
  public Resources room() {
    Resources own = maximum.beyond(used);
    return parent == null ? own : own.min(parent.room());
  }

  /** Works out the shares of this queue and those below it anew. */
  public void resize(String label, Resources newGuarantee, Resources newMaximum) {
    maximum = newMaximum;
    guarantee = newGuarantee.min(maximum);
    capped = parent != null && !maximum.equals(parent.maximum);
    updateLoad();
    List<Resources> parts = Share.divide(guarantee, config.childShares(label));
    for (int i = 0; i < children.size(); i++) {
      QueueAccount child = children.get(i);
      Resources limit = child.config.maximums().getOrDefault(label, Share.ALL).limitWithin(maximum);
      child.resize(label, child.removed ? Resources.NONE : parts.get(i), limit);
    }
    List<Seat> waiting = line.head(Integer.MAX_VALUE);
    line.clear();
    seats.forEach(Seat::updateShare);
    waiting.forEach(line::add);
  }

  private void updateLoad() {
    // A removed queue has no guarantee, yet its work must finish: it ranks as if it had an equal
    // part.
    Resources due =
        removed && parent != null
            ? parent.guarantee.times(1.0 / (parent.config.children().size() + 1))
            : guarantee;
    load = due.memoryMb() > 0 ? used.shareOf(due) : WITHOUT_GUARANTEE + (double) used.memoryMb();
  }

  private void countInLine(int change) {
    inLine += change;
    if (parent != null) {
      parent.countInLine(change);
    }
  }
}
