package dev.bobbin.queue;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;

/**
 * How a parent gets further queues on demand. They are in no configuration: one exists while it has
 * an application.
 *
 * @param leaf the template of a leaf
 * @param parent the template of a queue between, which without a growth of its own takes this one
 * @param levels how far below the parent a leaf may be
 */
public record Growth(Queue leaf, Queue parent, int maxQueues, int levels) {
  /**
   * The queues on the way from {@code above} to {@code path}. Empty if there can be no such leaf.
   */
  List<Queue> towards(String above, String path) {
    List<String> names = List.of(path.substring(above.length() + 1).split("\\.", levels + 1));
    if (names.size() > levels || !names.stream().allMatch(Queue::isName)) {
      return List.of();
    }
    List<Queue> line = new ArrayList<>();
    Growth growth = this;
    String at = above;
    for (String name : names.subList(0, names.size() - 1)) {
      at += "." + name;
      Queue template = growth.parent;
      growth = requireNonNullElse(template.growth(), growth);
      line.add(template.copy(at, List.of(), growth));
    }
    line.add(growth.leaf.copy(path, List.of(), null));
    return line;
  }
}
