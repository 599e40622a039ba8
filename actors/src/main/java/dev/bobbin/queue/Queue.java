package dev.bobbin.queue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Acl;
import dev.bobbin.model.Caller;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Resources;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue's configuration, with all that it inherits filled in.
 *
 * @param capacities its guaranteed share of its parent, by label; the empty label is always there
 * @param maximums its upper limit, likewise
 * @param labels the partitions that it may use; {@code *} for all
 * @param growth null unless it gets further children on demand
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
    List<Queue> children,
    QueuePolicy policy,
    @Nullable Growth growth) {
  public static final String ROOT = "root";

  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_@+$-]{1,256}");

  /** Format 1 has no {@code policy}. */
  public Queue {
    policy = requireNonNullElse(policy, QueuePolicy.DEFAULT);
  }

  public static boolean isName(String text) {
    return NAME.matcher(text).matches();
  }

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
        children,
        QueuePolicy.DEFAULT,
        null);
  }

  public String name() {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  public boolean isLeaf() {
    return children.isEmpty() && growth == null;
  }

  public boolean mayUse(String label) {
    return label.isEmpty() || labels.contains("*") || labels.contains(label);
  }

  /** Siblings' shares of a partition. If none has one there, they divide it as they do the rest. */
  public static List<Share> sharesOf(List<Queue> children, String label) {
    boolean configured = children.stream().anyMatch(child -> child.capacities.containsKey(label));
    return children.stream()
        .map(
            child -> {
              if (configured || !child.mayUse(label)) {
                return child.capacities.getOrDefault(label, Share.percent(0));
              }
              Share share = requireNonNull(child.capacities.get("")).of(Resources.MEMORY);
              return Share.weight(
                  share.kind() == Share.Kind.ABSOLUTE
                      ? (double) share.amount().memoryMb()
                      : share.value());
            })
        .toList();
  }

  public Refusal refusalOfPriority(Caller caller, int priority) {
    return new Refusal(
        Refusal.Kind.DENIED,
        "User %s may not use the priority %d in queue %s. See its acl_application_max_priority."
            .formatted(caller.user(), priority, path));
  }

  public Stream<Queue> andDescendants() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Queue::andDescendants));
  }

  public Queue copy(String to, List<Queue> below, @Nullable Growth grows) {
    return changed(to, limits, below, policy, grows);
  }

  public Queue with(QueueLimits changed) {
    return changed(path, changed, children, policy, growth);
  }

  /** With another guarantee on the nodes that have no label. */
  public Queue with(Share capacity) {
    Map<String, Share> changed = new TreeMap<>(capacities);
    changed.put("", capacity);
    return new Queue(
        path,
        changed,
        maximums,
        stopped,
        submitAcl,
        administerAcl,
        labels,
        defaultLabel,
        limits,
        children,
        policy,
        growth);
  }

  public Queue with(QueuePolicy changed) {
    return changed(path, limits, children, changed, growth);
  }

  private Queue changed(
      String to,
      QueueLimits within,
      List<Queue> below,
      QueuePolicy favours,
      @Nullable Growth grows) {
    return new Queue(
        to,
        capacities,
        maximums,
        stopped,
        submitAcl,
        administerAcl,
        labels,
        defaultLabel,
        within,
        below,
        favours,
        grows);
  }
}
