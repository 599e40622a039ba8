package dev.bobbin.queue;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Acl;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A queue's configuration, with all that it inherits filled in.
 *
 * @param capacities its guaranteed share of its parent, by label; the empty label is always there
 * @param maximums its upper limit, likewise
 * @param labels the partitions that it may use; {@code *} for all
 */
public record Queue(
    String path,
    Map<String, Share> capacities,
    Map<String, Share> maximums,
    boolean stopped,
    Acl submitAcl,
    Acl administerAcl,
    List<String> labels,
    String defaultLabel,
    QueueLimits limits,
    List<Queue> children) {
  public static final String ROOT = "root";

  /** A queue with the default for everything but its share. */
  public static Queue of(String path, Share capacity, List<Queue> children) {
    return new Queue(
        path,
        Map.of("", capacity),
        Map.of("", Share.ALL),
        false,
        path.equals(ROOT) ? Acl.EVERYONE : Acl.NOBODY,
        Acl.NOBODY,
        List.of("*"),
        "",
        QueueLimits.DEFAULT,
        children);
  }

  public String name() {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  public boolean isLeaf() {
    return children.isEmpty();
  }

  public boolean mayUse(String label) {
    return label.isEmpty() || labels.contains("*") || labels.contains(label);
  }

  /**
   * The children's shares of a partition. If none has one there, they divide it as they do the
   * rest.
   */
  public List<Share> childShares(String label) {
    boolean configured = children.stream().anyMatch(child -> child.capacities.containsKey(label));
    return children.stream()
        .map(
            child -> {
              if (configured || !child.mayUse(label)) {
                return child.capacities.getOrDefault(label, Share.percent(0));
              }
              Share share = requireNonNull(child.capacities.get(""));
              return Share.weight(
                  share.kind() == Share.Kind.ABSOLUTE
                      ? (double) share.amount().memoryMb()
                      : share.value());
            })
        .toList();
  }

  public Stream<Queue> andDescendants() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Queue::andDescendants));
  }
}
