package dev.bobbin.cluster.queues;

import com.google.common.base.Splitter;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.settings.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A change to the keys of a {@code capacity-scheduler.xml}, as {@code yarn schedulerconf} makes
 * one. An empty value removes its key.
 *
 * @param added the new queues' own keys, by path
 * @param global whole keys
 */
public record QueueEdit(
    List<String> removed,
    Map<String, Map<String, String>> added,
    Map<String, Map<String, String>> updated,
    Map<String, String> global) {
  private static final int MAX_CHARS = 4 << 20;

  public Map<String, String> appliedTo(Map<String, String> before) {
    SortedMap<String, String> keys = new TreeMap<>(before);
    removed.forEach(path -> remove(keys, path));
    added.forEach(
        (path, own) -> {
          List<String> siblings = childrenOf(keys, parentOf(keys, path));
          if (siblings.contains(nameOf(path))) {
            throw refuse("queue %s exists already", path);
          }
          siblings.add(nameOf(path));
          setChildren(keys, parentOf(keys, path), siblings);
          own.forEach((key, value) -> set(keys, keyOf(path, key), value));
        });
    updated.forEach(
        (path, own) -> {
          requireQueue(keys, path);
          own.forEach((key, value) -> set(keys, keyOf(path, key), value));
        });
    global.forEach((key, value) -> set(keys, key, value));
    if (keys.entrySet().stream()
            .mapToLong(key -> key.getKey().length() + key.getValue().length())
            .sum()
        > MAX_CHARS) {
      throw refuse("the keys and values would pass the limit of %s characters", MAX_CHARS);
    }
    return keys;
  }

  private static void remove(SortedMap<String, String> keys, String path) {
    requireQueue(keys, path);
    String parent = parentOf(keys, path);
    List<String> siblings = childrenOf(keys, parent);
    siblings.remove(nameOf(path));
    setChildren(keys, parent, siblings);
    keys.keySet().removeIf(key -> key.startsWith(keyOf(path, "")));
  }

  private static void requireQueue(Map<String, String> keys, String path) {
    if (!path.equals(Queue.ROOT)
        && !childrenOf(keys, parentOf(keys, path)).contains(nameOf(path))) {
      throw refuse("queue %s does not exist", path);
    }
  }

  private static String parentOf(Map<String, String> keys, String path) {
    if (!path.startsWith(Queue.ROOT + ".")
        || path.chars().filter(c -> c == '.').count() > QueueFile.MAX_DEPTH) {
      throw refuse("\"%s\" is not the path of a queue below the root", path);
    }
    String parent = path.substring(0, path.lastIndexOf('.'));
    requireQueue(keys, parent);
    return parent;
  }

  private static List<String> childrenOf(Map<String, String> keys, String path) {
    String names =
        keys.getOrDefault(
            keyOf(path, "queues"), path.equals(Queue.ROOT) ? Queues.DEFAULT_QUEUE : "");
    return new ArrayList<>(Splitter.onPattern("[,\\s]+").omitEmptyStrings().splitToList(names));
  }

  private static void setChildren(Map<String, String> keys, String path, List<String> names) {
    // The key orders a leaf's applications and a parent's queues, with other words for each.
    if (names.isEmpty() != childrenOf(keys, path).isEmpty()) {
      keys.remove(keyOf(path, "ordering-policy"));
    }
    if (names.isEmpty() && !path.equals(Queue.ROOT)) {
      keys.remove(keyOf(path, "queues"));
    } else {
      keys.put(keyOf(path, "queues"), String.join(",", names));
    }
  }

  private static void set(Map<String, String> keys, String key, String value) {
    keys.compute(key.strip(), (unused, old) -> value.isEmpty() ? null : value);
  }

  private static String nameOf(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  private static String keyOf(String path, String key) {
    return QueueKeys.PREFIX + path + "." + key.strip();
  }

  private static SetupException refuse(String cause, Object what) {
    return new SetupException("Cannot make that change: " + cause.formatted(what) + ".");
  }
}
