package dev.bobbin.simulation;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.queue.Queues;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A cluster through time.
 *
 * @param queues by the time from which each holds; the first is from 0
 * @param nodes in order of time
 */
public record RecordedCluster(
    Policy policy, NavigableMap<Long, Queues> queues, List<NodeChange> nodes) {
  /** A node enters or leaves service. */
  public record NodeChange(long at, NodeInfo info, boolean inService) {}

  public RecordedCluster with(Queues fixed) {
    return new RecordedCluster(policy, new TreeMap<>(Map.of(0L, fixed)), nodes);
  }

  /** Those in service at a time, with the like of each next to it. */
  public List<NodeInfo> nodesAt(long time) {
    Map<NodeId, NodeInfo> serving = new TreeMap<>();
    nodes.stream()
        .takeWhile(change -> change.at() <= time)
        .forEach(
            change ->
                serving.compute(
                    change.info().id(), (id, old) -> change.inService() ? change.info() : null));
    return serving.values().stream()
        .sorted(Comparator.comparing(node -> node.label() + " " + node.capacity()))
        .toList();
  }

  /**
   * With {@code count} nodes where it had {@code base}. Each kind of node keeps its share, and a
   * new one is always in service.
   */
  public RecordedCluster scaled(List<NodeInfo> base, int count) {
    int change = Math.abs(count - base.size());
    List<NodeInfo> picked =
        IntStream.range(0, change)
            .mapToObj(i -> base.get((int) ((2L * i + 1) * base.size() / (2L * change))))
            .toList();
    if (count <= base.size()) {
      Set<NodeId> gone = picked.stream().map(NodeInfo::id).collect(Collectors.toSet());
      return new RecordedCluster(
          policy, queues, nodes.stream().filter(node -> !gone.contains(node.info().id())).toList());
    }
    Stream<NodeChange> added =
        IntStream.range(0, change)
            .mapToObj(
                i -> {
                  NodeInfo like = picked.get(i);
                  return new NodeChange(
                      0,
                      new NodeInfo(
                          NodeId.parse("added" + i + ":1"),
                          like.httpPort(),
                          like.rack(),
                          like.capacity(),
                          like.label(),
                          like.version(),
                          like.attributes()),
                      true);
                });
    return new RecordedCluster(policy, queues, Stream.concat(added, nodes.stream()).toList());
  }

  /** The memory that was in service during a time. */
  public double mbSeconds(long from, long to) {
    Map<NodeId, Long> serving = new HashMap<>();
    double sum = 0;
    for (NodeChange change : nodes) {
      long mb = change.inService() ? change.info().capacity().memoryMb() : 0;
      long before = requireNonNullElse(serving.put(change.info().id(), mb), 0L);
      sum += (mb - before) * (Math.max(0, to - Math.max(from, change.at())) / 1000.0);
    }
    return sum;
  }
}
