package dev.bobbin.queue;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** What a reload would change, in words. */
public final class QueueChanges {
  private static final Map<String, Function<Queue, Object>> PARTS =
      new TreeMap<>(
          Map.<String, Function<Queue, Object>>of(
              "capacity", Queue::capacities,
              "maximum", Queue::maximums,
              "state", Queue::stopped,
              "ACLs", queue -> List.of(queue.submitAcl(), queue.administerAcl()),
              "labels", queue -> List.of(queue.labels(), queue.defaultLabel()),
              "limits", queue -> List.of(queue.limits(), queue.policy()),
              "queues on demand", queue -> Optional.ofNullable(queue.growth())));

  private QueueChanges() {}

  public static List<String> between(Queues before, Queues after) {
    Map<String, Queue> old = new LinkedHashMap<>();
    before.root().andDescendants().forEach(queue -> old.put(queue.path(), queue));
    List<String> changes = new ArrayList<>();
    for (Queue queue : after.root().andDescendants().toList()) {
      Queue was = old.remove(queue.path());
      if (was == null) {
        changes.add("Adds %s.".formatted(queue.path()));
        continue;
      }
      List<String> parts =
          PARTS.entrySet().stream()
              .filter(part -> !part.getValue().apply(was).equals(part.getValue().apply(queue)))
              .map(Map.Entry::getKey)
              .toList();
      if (!parts.isEmpty()) {
        changes.add("Changes %s: %s.".formatted(queue.path(), String.join(", ", parts)));
      }
    }
    old.keySet().forEach(path -> changes.add("Removes %s.".formatted(path)));
    if (!before.rules().equals(after.rules()) || before.rulesOverride() != after.rulesOverride()) {
      changes.add("Changes the placement rules.");
    }
    if (!before.userCaps().equals(after.userCaps())) {
      changes.add("Changes how many applications a user can run.");
    }
    if (before.memoryOnly() != after.memoryOnly()) {
      changes.add(after.memoryOnly() ? "Schedules by memory alone." : "Counts vcores.");
    }
    return changes;
  }
}
