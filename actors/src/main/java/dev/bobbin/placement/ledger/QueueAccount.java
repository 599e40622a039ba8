package dev.bobbin.placement.ledger;

import dev.bobbin.model.Resources;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Share;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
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

  public final Running running;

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

  /** The sum of the weights of the users who wait. */
  public double waitingWeight;

  int waitingUsers;

  /** The seats in line here and below. */
  public int inLine;

  /** Containers that have been placed here and below since this account was opened. */
  public long grants;

  QueueAccount(Queue config, @Nullable QueueAccount parent, boolean removed, Running running) {
    this.running = running;
    this.config = config;
    this.parent = parent;
    this.removed = removed;
    config.children().forEach(child -> children.add(new QueueAccount(child, this, false, running)));
    Growth growth = config.growth();
    masterShare =
        DoubleStream.concat(
                children.stream().mapToDouble(child -> child.masterShare),
                growth == null
                    ? DoubleStream.empty()
                    : DoubleStream.of(growth.leaf().limits().masterShare()))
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

  /** Whether it is served before a sibling. */
  public boolean goesBefore(QueueAccount other) {
    int priority = config.policy().priority();
    int others = other.config.policy().priority();
    boolean ranked = priority != others && Boolean.compare(load < 1, other.load < 1) == 0;
    return ranked ? priority > others : load < other.load;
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

  void countGrant() {
    for (QueueAccount queue = this; queue != null; queue = queue.parent) {
      queue.grants++;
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
  void resize(String label, Resources newGuarantee, Resources cluster) {
    Resources above = parent == null ? cluster : parent.maximum;
    maximum = config.maximums().getOrDefault(label, Share.ALL).limitWithin(above, cluster);
    guarantee = newGuarantee.min(maximum);
    capped = !maximum.equals(above);
    updateLoad();
    Iterator<Resources> parts =
        Share.divide(
                guarantee,
                Queue.sharesOf(
                    children.stream()
                        .filter(child -> !child.removed)
                        .map(child -> child.config)
                        .toList(),
                    label))
            .iterator();
    for (QueueAccount child : children) {
      child.resize(label, child.removed ? Resources.NONE : parts.next(), cluster);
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
