package dev.bobbin.gateway.service.reports;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Share;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.api.records.QueueStatistics;
import org.apache.hadoop.yarn.api.records.YarnClusterMetrics;
import org.apache.hadoop.yarn.util.Records;

/** Builds YARN's reports of nodes and queues. */
public final class ClusterReports {
  private ClusterReports() {}

  @SuppressWarnings("EnumOrdinal") // Monitors poll it, and a map would box a count for every node.
  public static YarnClusterMetrics metrics(ClusterView cluster) {
    int[] counts = new int[NodePhase.values().length];
    int present = 0;
    for (ClusterView.NodeLoad node : cluster.nodes()) {
      counts[node.view().shownPhase().ordinal()]++;
      present += node.view().phase().isGone() ? 0 : 1;
    }
    ToIntFunction<NodePhase> count = phase -> counts[phase.ordinal()];
    YarnClusterMetrics metrics = YarnClusterMetrics.newInstance(present);
    metrics.setNumActiveNodeManagers(count.applyAsInt(NodePhase.RUNNING));
    metrics.setNumUnhealthyNodeManagers(count.applyAsInt(NodePhase.UNHEALTHY));
    metrics.setNumDecommissioningNodeManagers(count.applyAsInt(NodePhase.DECOMMISSIONING));
    metrics.setNumDecommissionedNodeManagers(count.applyAsInt(NodePhase.DECOMMISSIONED));
    metrics.setNumLostNodeManagers(count.applyAsInt(NodePhase.LOST));
    metrics.setNumShutdownNodeManagers(count.applyAsInt(NodePhase.SHUTDOWN));
    return metrics;
  }

  /** The default partition's figures, with the applications of all partitions, by queue path. */
  public static Map<String, QueueLoad> loads(List<QueueLoad> queues) {
    Map<String, QueueLoad> loads = new HashMap<>();
    for (QueueLoad load : queues) {
      if (load.label().isEmpty()) {
        loads.putIfAbsent(load.path(), load);
      } else {
        loads.computeIfPresent(load.path(), (path, sum) -> sum.plusAppsOf(load));
      }
    }
    return loads;
  }

  /** {@code depth}: how many levels of children to include. */
  public static QueueInfo queue(Queue queue, Map<String, QueueLoad> loads, int depth) {
    QueueLoad load = requireNonNull(loads.get(queue.path()));
    QueueLoad parent = loads.getOrDefault(queue.path().replaceFirst("\\.[^.]*$", ""), load);
    Share capacity = requireNonNull(queue.capacities().get(""));
    List<QueueInfo> children =
        depth == 0
            ? List.of()
            : queue.children().stream()
                .filter(child -> loads.containsKey(child.path()))
                .map(child -> queue(child, loads, depth - 1))
                .toList();
    QueueInfo info =
        QueueInfo.newInstance(
            queue.name(),
            queue.path(),
            fraction(capacity, load.guaranteed(), parent.guaranteed()),
            fraction(requireNonNull(queue.maximums().get("")), load.maximum(), parent.maximum()),
            (float) load.used().shareOf(load.guaranteed()),
            children,
            List.of(),
            load.stopped() ? QueueState.STOPPED : QueueState.RUNNING,
            Set.copyOf(queue.labels()),
            queue.defaultLabel().isEmpty() ? null : queue.defaultLabel(),
            statistics(load),
            !queue.limits().preemptable(),
            capacity.kind() == Share.Kind.WEIGHT ? (float) capacity.value() : -1,
            queue.policy().maxRunning());
    info.setSchedulerType("CapacityScheduler");
    return info;
  }

  public static Resources masterLimit(Queue queue, QueueLoad load) {
    return load.maximum().times(queue.limits().masterShare());
  }

  /** Each queue's part while only those that have applications count, by path. */
  public static Map<String, Resources> fairShares(Queue root, Map<String, QueueLoad> loads) {
    Map<String, Resources> shares =
        new HashMap<>(Map.of(root.path(), requireNonNull(loads.get(root.path())).maximum()));
    root.andDescendants()
        .forEach(
            parent -> {
              List<Queue> active =
                  parent.children().stream()
                      .filter(
                          child ->
                              loads.containsKey(child.path()) && loads.get(child.path()).apps() > 0)
                      .toList();
              Iterator<Resources> parts =
                  Share.divide(
                          shares.computeIfAbsent(parent.path(), idle -> Resources.NONE),
                          Queue.sharesOf(active, ""))
                      .iterator();
              active.forEach(
                  child ->
                      shares.put(
                          child.path(),
                          parts.next().min(requireNonNull(loads.get(child.path())).maximum())));
            });
    return shares;
  }

  private static float fraction(Share share, Resources own, Resources parent) {
    return (float)
        (share.kind() == Share.Kind.PERCENT
            ? share.value() / 100
            : Resources.of(own.memoryMb(), 0).shareOf(parent));
  }

  private static QueueStatistics statistics(QueueLoad load) {
    Resources available = load.guaranteed().beyond(load.used());
    QueueStatistics statistics = Records.newRecord(QueueStatistics.class);
    statistics.setNumAppsRunning(load.apps() - load.waitingApps());
    statistics.setNumAppsPending(load.waitingApps());
    statistics.setAvailableMemoryMB(available.memoryMb());
    statistics.setAvailableVCores(available.vcores());
    statistics.setAllocatedMemoryMB(load.used().memoryMb());
    statistics.setAllocatedVCores(load.used().vcores());
    statistics.setAllocatedContainers(load.containers());
    statistics.setPendingMemoryMB(load.pending().memoryMb());
    statistics.setPendingVCores(load.pending().vcores());
    statistics.setPendingContainers(load.pendingContainers());
    statistics.setReservedContainers(load.reservations());
    statistics.setReservedMemoryMB(load.reserved().memoryMb());
    statistics.setReservedVCores(load.reserved().vcores());
    return statistics;
  }
}
