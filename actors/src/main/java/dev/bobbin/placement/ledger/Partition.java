package dev.bobbin.placement.ledger;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Resources;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The nodes that share a label, and the queues' accounts with them. */
public final class Partition {
  public final String label;
  public final NodeIndex nodes;
  private QueueAccount root;
  private final Map<String, QueueAccount> leaves = new LinkedHashMap<>();

  private final Map<String, Resources> mastersByUser = new HashMap<>();

  /** Its usable nodes, and the containers that it still has on others. */
  private Resources total = Resources.NONE;

  private Resources sizedFor = Resources.NONE;

  Partition(String label, Queues queues, Resources minimum) {
    this.label = label;
    this.nodes = new NodeIndex(minimum);
    this.root = new QueueAccount(queues.root(), null, false);
    reset(queues);
  }

  /** Starts empty accounts for a new configuration. */
  void reset(Queues queues) {
    root = new QueueAccount(queues.root(), null, false);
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
    if (!total.equals(sizedFor)) {
      sizedFor = total;
      root.resize(label, total, total);
    }
  }

  /**
   * The account for a path. One that is no longer a leaf gets a stand-in until its work has ended.
   */
  public QueueAccount leaf(String path) {
    QueueAccount leaf = leaves.get(path);
    if (leaf != null) {
      return leaf;
    }
    QueueAccount parent =
        root.andDescendants()
            .filter(
                queue ->
                    !queue.config.isLeaf() && (path + ".").startsWith(queue.config.path() + "."))
            .reduce(root, (outer, inner) -> inner);
    leaf = new QueueAccount(Queue.of(path, Share.percent(0), List.of()), parent, true);
    leaf.resize(label, Resources.NONE, parent.maximum);
    parent.children.add(leaf);
    leaves.put(path, leaf);
    return leaf;
  }

  void dropIfDrained(QueueAccount leaf) {
    if (leaf.removed && leaf.seats.isEmpty()) {
      requireNonNull(leaf.parent).children.remove(leaf);
      leaves.remove(leaf.config.path());
    }
  }
}
