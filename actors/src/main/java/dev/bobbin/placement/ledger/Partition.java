package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The nodes that share a label, and the queues' accounts with them. */
public final class Partition {
  public final String label;
  public final NodeIndex nodes;
  public @Nullable GangHold hold;

  /** What {@link #hold} last said of itself. It is asked once a round. */
  public long holdStartsBy = Time.NEVER;

  /**
   * The applications whose masters are in that gang's way, and which must therefore be able to
   * finish.
   */
  public Set<Tenant> inTheWay = Set.of();

  private Queues queues;
  private QueueAccount root;

  /** The accounts that go when they are empty: those made on demand, and stand-ins. */
  private final Set<QueueAccount> made = new HashSet<>();

  private boolean reshaped;

  private final Map<String, QueueAccount> leaves = new LinkedHashMap<>();

  private final Map<String, Resources> mastersByUser = new HashMap<>();

  /** Its usable nodes, and the containers that it still has on others. */
  private Resources total = Resources.NONE;

  private Resources sizedFor = Resources.NONE;

  Partition(String label, Queues queues, Resources minimum, Running running) {
    this.queues = queues;
    this.label = label;
    this.nodes = new NodeIndex(minimum);
    this.root = new QueueAccount(queues.root(), null, false, running);
    reset(queues);
  }

  /** Starts empty accounts for a new configuration. */
  void reset(Queues changed) {
    queues = changed;
    made.clear();
    root = new QueueAccount(queues.root(), null, false, root.running);
    leaves.clear();
    root.andDescendants()
        .filter(queue -> queue.config.isLeaf())
        .forEach(leaf -> leaves.put(leaf.config.path(), leaf));
    root.resize(label, sizedFor, sizedFor);
  }

  public QueueAccount root() {
    return root;
  }

  public Collection<QueueAccount> leaves() {
    return leaves.values();
  }

  /** The total that the shares are based on. */
  public Resources total() {
    return sizedFor;
  }

  public Resources mastersOf(String user) {
    return mastersByUser.getOrDefault(user, Resources.NONE);
  }

  void chargeMasters(String user, Resources amount) {
    mastersByUser.merge(
        user,
        amount,
        (held, more) -> held.plus(more).equals(Resources.NONE) ? null : held.plus(more));
  }

  void grow(Resources amount) {
    total = total.plus(amount);
  }

  /** Brings the shares up to date. Many nodes can come or go between two calls. */
  public void resize() {
    nodes.chooseSpares();
    if (reshaped || !total.equals(sizedFor)) {
      reshaped = false;
      sizedFor = total;
      root.resize(label, total, total);
    }
  }

  /** The account for a path, if it has one. */
  public Optional<QueueAccount> find(String path) {
    return Optional.ofNullable(leaves.get(path));
  }

  /**
   * The account for a path, made on demand. One that is no longer a leaf gets a stand-in until its
   * work has ended.
   */
  QueueAccount leaf(String path) {
    QueueAccount known = leaves.get(path);
    if (known != null) {
      return known;
    }
    QueueAccount at = root;
    for (Queue step : queues.lineage(path)) {
      QueueAccount parent = at;
      if (step.path().equals(path)
          ? step.isLeaf()
          : !step.isLeaf() && !step.path().equals(Queue.ROOT)) {
        at =
            parent.children.stream()
                .filter(
                    child ->
                        child.config.path().equals(step.path())
                            && child.config.isLeaf() == step.isLeaf())
                .findFirst()
                .orElseGet(() -> add(parent, step, false));
      }
    }
    QueueAccount leaf =
        at.config.isLeaf() ? at : add(at, Queue.of(path, Share.percent(0), List.of()), true);
    leaves.put(path, leaf);
    return leaf;
  }

  void dropIfDrained(QueueAccount leaf) {
    for (QueueAccount queue = leaf;
        queue.seats.isEmpty() && queue.children.isEmpty() && made.remove(queue); ) {
      leaves.remove(queue.config.path(), queue);
      reshaped |= !queue.removed;
      QueueAccount parent = requireNonNull(queue.parent);
      parent.children.remove(queue);
      queue = parent;
    }
  }

  private QueueAccount add(QueueAccount parent, Queue config, boolean removed) {
    QueueAccount account = new QueueAccount(config, parent, removed, root.running);
    account.resize(label, Resources.NONE, sizedFor);
    parent.children.add(account);
    made.add(account);
    reshaped |= !removed;
    return account;
  }
}
