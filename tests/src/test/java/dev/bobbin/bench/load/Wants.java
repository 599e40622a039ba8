package dev.bobbin.bench.load;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;

/** A master's unmet requests of one size, kept as the rows that the stock client would send. */
final class Wants {
  private final int priority;
  private final ResourceProto size;
  private final Map<String, Integer> rows = new HashMap<>();
  private final Set<String> changed = new LinkedHashSet<>();
  private final List<SimulatedNode> preferred = new ArrayList<>();
  private int running;

  Wants(int priority, int memoryGb) {
    this.priority = priority;
    size = ResourceProto.newBuilder().setMemory(memoryGb * 1024L).setVirtualCores(1).build();
  }

  int waiting() {
    return rows.getOrDefault("*", 0);
  }

  int running() {
    return running;
  }

  /** The node may be null. */
  void add(SimulatedNode node) {
    if (node != null) {
      preferred.add(node);
    }
    change(node, 1);
  }

  /** Meets the nearest request. Stock YARN also grants containers that are no longer wanted. */
  void granted(SimulatedNode node, Tally tally) {
    running++;
    int wanted = rows.getOrDefault("*", 0);
    if (wanted == 0) {
      return;
    }
    SimulatedNode met = null;
    if (rows.containsKey(node.host)) {
      met = node;
      tally.nodeLocal++;
    } else if (wanted == preferred.size()) {
      met =
          preferred.stream()
              .filter(other -> other.rack.equals(node.rack))
              .findFirst()
              .orElse(preferred.get(0));
    }
    if (met != null) {
      preferred.remove(met);
      tally.preferring++;
    }
    change(met, -1);
  }

  void completed() {
    running--;
  }

  List<ResourceRequestProto> takeChanges() {
    List<ResourceRequestProto> asks =
        changed.stream()
            .map(
                name ->
                    ResourceRequestProto.newBuilder()
                        .setResourceName(name)
                        .setPriority(PriorityProto.newBuilder().setPriority(priority))
                        .setCapability(size)
                        .setNumContainers(rows.getOrDefault(name, 0))
                        .setAllocationRequestId(0)
                        .build())
            .toList();
    changed.clear();
    return asks;
  }

  private void change(SimulatedNode node, int by) {
    for (String name : node == null ? List.of("*") : List.of(node.host, node.rack, "*")) {
      rows.merge(name, by, (a, b) -> a + b == 0 ? null : a + b);
      changed.add(name);
    }
  }
}
