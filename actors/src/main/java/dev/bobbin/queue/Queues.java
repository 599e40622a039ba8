package dev.bobbin.queue;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Caller;
import dev.bobbin.model.Reply;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The whole queue configuration.
 *
 * @param rulesOverride the rules also apply to applications that name a queue
 * @param memoryOnly vcores are counted, but never hold a container back
 * @param fairForm it was read from the Fair Scheduler's file, and is shown in that form
 */
public record Queues(
    Queue root,
    List<MappingRule> rules,
    boolean rulesOverride,
    UserCaps userCaps,
    boolean memoryOnly,
    boolean fairForm)
    implements Reply {
  public static final String DEFAULT_QUEUE = "default";
  public static final Queues DEFAULT =
      of(Queue.of(Queue.ROOT, Share.ALL, List.of(Queue.of("root.default", Share.ALL, List.of()))));

  /** Format 1 has only the first three. */
  public Queues {
    userCaps = requireNonNullElse(userCaps, UserCaps.NONE);
  }

  /** A tree with no rules. */
  public static Queues of(Queue root) {
    return new Queues(root, List.of(), false, UserCaps.NONE, false, false);
  }

  /** The queues that a full path, or the end of one, can mean. */
  public List<Queue> named(String name) {
    List<Queue> exact = root.andDescendants().filter(queue -> queue.path().equals(name)).toList();
    return exact.isEmpty()
        ? root.andDescendants().filter(queue -> queue.path().endsWith("." + name)).toList()
        : exact;
  }

  /** The paths of the queues that a name can mean, and of all below them. */
  public List<String> pathsUnder(String name) {
    return named(name).stream().flatMap(Queue::andDescendants).map(Queue::path).toList();
  }

  /** The one leaf of this name, of which up to {@code creates} levels may be made on demand. */
  public Optional<Queue> leaf(String name, int creates) {
    List<Queue> found = named(name);
    if (!found.isEmpty() || !name.contains(".")) {
      List<Queue> leaves = found.stream().filter(Queue::isLeaf).toList();
      return leaves.size() == 1 ? Optional.of(leaves.get(0)) : Optional.empty();
    }
    List<Queue> starts = named(name.substring(0, name.indexOf('.')));
    if (starts.size() != 1) {
      return Optional.empty();
    }
    String path = starts.get(0).path() + name.substring(name.indexOf('.'));
    List<Queue> lineage = lineage(path);
    return Optional.of(lineage.get(lineage.size() - 1))
        .filter(
            last ->
                last.path().equals(path) && lineage.size() - configured(path).size() <= creates);
  }

  /** The queues from the root down to {@code path}, as far as they exist or would be made. */
  public List<Queue> lineage(String path) {
    List<Queue> lineage = configured(path);
    Queue last = lineage.get(lineage.size() - 1);
    if (last.growth() != null && path.startsWith(last.path() + ".")) {
      lineage.addAll(last.growth().towards(last.path(), path));
    }
    return lineage;
  }

  /** For reports: the tree, with the leaves of these paths that were made on demand. */
  public Queues grown(Collection<String> leaves) {
    Map<String, SortedMap<String, Queue>> made = new HashMap<>();
    if (root.andDescendants().anyMatch(queue -> queue.growth() != null)) {
      for (String path : leaves) {
        List<Queue> lineage = lineage(path);
        for (int i = configured(path).size(); i < lineage.size(); i++) {
          made.computeIfAbsent(lineage.get(i - 1).path(), parent -> new TreeMap<>())
              .put(lineage.get(i).path(), lineage.get(i));
        }
      }
    }
    return made.isEmpty()
        ? this
        : new Queues(with(root, made), rules, rulesOverride, userCaps, memoryOnly, fairForm);
  }

  public boolean mayAdminister(Caller caller, String path) {
    return lineage(path).stream().anyMatch(queue -> queue.administerAcl().allows(caller));
  }

  public boolean maySubmit(Caller caller, String path) {
    return mayAdminister(caller, path)
        || lineage(path).stream().anyMatch(queue -> queue.submitAcl().allows(caller));
  }

  public boolean isStopped(String path) {
    return lineage(path).stream().anyMatch(Queue::stopped);
  }

  private List<Queue> configured(String path) {
    List<Queue> lineage = new ArrayList<>();
    Optional<Queue> next = Optional.of(root);
    while (next.isPresent()) {
      lineage.add(next.get());
      next =
          next.get().children().stream()
              .filter(child -> (path + ".").startsWith(child.path() + "."))
              .findFirst();
    }
    return lineage;
  }

  private static Queue with(Queue queue, Map<String, SortedMap<String, Queue>> made) {
    return queue.copy(
        queue.path(),
        Stream.concat(
                queue.children().stream(),
                made.getOrDefault(queue.path(), Collections.emptySortedMap()).values().stream())
            .map(child -> with(child, made))
            .toList(),
        queue.growth());
  }
}
