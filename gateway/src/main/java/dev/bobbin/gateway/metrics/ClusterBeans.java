package dev.bobbin.gateway.metrics;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.gateway.service.reports.ClusterReports;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.monitor.Beans;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.YarnClusterMetrics;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The figures of a ResourceManager's beans that Bobbin has. There are none while they cannot be
 * read.
 */
public record ClusterBeans(SchedulerClient scheduler, AppCounts counts) implements Beans.Source {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterBeans.class);

  private interface Reading {
    void into(Map<String, Object> bean) throws YarnException, IOException;
  }

  @Override
  public Map<String, Supplier<Map<String, Object>>> beans() {
    Map<String, Supplier<Map<String, Object>>> beans = new HashMap<>();
    try {
      List<QueueLoad> all = scheduler.queueLoads();
      Queues queues = scheduler.queues(all);
      Map<String, QueueLoad> loads = ClusterReports.loads(all);
      Map<String, Resources> fair =
          queues.fairForm() ? ClusterReports.fairShares(queues.root(), loads) : Map.of();
      queues
          .root()
          .andDescendants()
          .filter(queue -> loads.containsKey(queue.path()))
          .forEach(
              queue ->
                  beans.put(
                      nameOf(queue),
                      later(
                          bean -> {
                            QueueLoad load = requireNonNull(loads.get(queue.path()));
                            use(bean, queue, load, loads);
                            if (queues.fairForm()) {
                              fairShares(bean, queue, load, requireNonNull(fair.get(queue.path())));
                            } else {
                              capacities(bean, queue, load, loads);
                            }
                          })));
      beans.put("ClusterMetrics", later(this::cluster));
      beans.put("RMNMInfo", later(this::nodes));
    } catch (YarnException | IOException e) {
      LOG.debug("The scheduler is away: {}", Causes.describe(e));
    }
    return beans;
  }

  private static Supplier<Map<String, Object>> later(Reading reading) {
    return () -> {
      Map<String, Object> bean = new LinkedHashMap<>(Map.of("tag.Context", "yarn"));
      try {
        reading.into(bean);
        return bean;
      } catch (YarnException | IOException | StorageException e) {
        return Map.of();
      }
    };
  }

  private static String nameOf(Queue queue) {
    return Streams.mapWithIndex(
            Splitter.on('.').splitToStream(queue.path()),
            (name, level) -> ",q" + level + "=" + name)
        .collect(Collectors.joining("", "QueueMetrics", ""));
  }

  private void use(
      Map<String, Object> bean, Queue queue, QueueLoad load, Map<String, QueueLoad> loads) {
    String path = queue.path();
    bean.put("tag.Queue", path);
    bean.put("AppsSubmitted", counts.inQueue(path, AppPhase.values()));
    bean.put("AppsRunning", load.apps() - load.waitingApps());
    bean.put("AppsPending", load.waitingApps());
    bean.put("AppsCompleted", counts.inQueue(path, AppPhase.FINISHED));
    bean.put("AppsKilled", counts.inQueue(path, AppPhase.KILLED));
    bean.put("AppsFailed", counts.inQueue(path, AppPhase.FAILED));
    bean.put(
        "ActiveUsers",
        queue
            .andDescendants()
            .map(below -> loads.get(below.path()))
            .filter(Objects::nonNull)
            .flatMap(below -> below.users().stream())
            .filter(ClusterView.UserLoad::asking)
            .map(ClusterView.UserLoad::name)
            .distinct()
            .count());
    bean.put("AllocatedContainers", load.containers());
    bean.put("PendingContainers", load.pendingContainers());
    bean.put("ReservedContainers", load.reservations());
    bean.put("AggregateContainersAllocated", Math.max(load.grants(), load.containers()));
    bean.put("AggregateContainersReleased", Math.max(0, load.grants() - load.containers()));
    QueueLoad root = requireNonNull(loads.get(Queue.ROOT));
    amount(bean, "Allocated", load.used());
    amount(
        bean,
        "Available",
        load.maximum().beyond(load.used()).min(root.maximum().beyond(root.used())));
    amount(bean, "Pending", load.pending());
    amount(bean, "Reserved", load.reserved());
  }

  private static void capacities(
      Map<String, Object> bean, Queue queue, QueueLoad load, Map<String, QueueLoad> loads) {
    QueueInfo info = ClusterReports.queue(queue, loads, 0);
    double all = Math.max(1, requireNonNull(loads.get(Queue.ROOT)).guaranteed().memoryMb());
    bean.put("UsedCapacity", info.getCurrentCapacity());
    bean.put("GuaranteedCapacity", info.getCapacity());
    bean.put("MaxCapacity", info.getMaximumCapacity());
    bean.put("AbsoluteUsedCapacity", load.used().memoryMb() / all);
    bean.put("GuaranteedAbsoluteCapacity", load.guaranteed().memoryMb() / all);
    bean.put("MaxAbsoluteCapacity", load.maximum().memoryMb() / all);
    amount(bean, "Guaranteed", load.guaranteed());
    amount(bean, "MaxCapacity", load.maximum());
    amount(bean, "AMResourceLimit", ClusterReports.masterLimit(queue, load));
    amount(bean, "UsedAMResource", load.masters());
  }

  private static void fairShares(
      Map<String, Object> bean, Queue queue, QueueLoad load, Resources fair) {
    bean.put("MaxApps", queue.policy().maxRunning());
    amount(bean, "FairShare", fair);
    amount(bean, "SteadyFairShare", load.guaranteed());
    amount(bean, "MinShare", requireNonNull(queue.capacities().get("")).amount());
    amount(bean, "MaxShare", load.maximum());
    amount(bean, "MaxAMShare", ClusterReports.masterLimit(queue, load));
    amount(bean, "AmResourceUsage", load.masters());
  }

  private static void amount(Map<String, Object> bean, String name, Resources amount) {
    bean.put(name + "MB", amount.memoryMb());
    bean.put(name + "VCores", amount.vcores());
  }

  private void cluster(Map<String, Object> bean) throws YarnException, IOException {
    ClusterView cluster = scheduler.describe(true, false);
    YarnClusterMetrics nodes = ClusterReports.metrics(cluster);
    bean.put("tag.ClusterMetrics", "ResourceManager");
    bean.put("CapabilityMB", cluster.total().memoryMb());
    bean.put("CapabilityVirtualCores", cluster.total().vcores());
    bean.put("NumActiveNMs", nodes.getNumActiveNodeManagers());
    bean.put("NumDecommissionedNMs", nodes.getNumDecommissionedNodeManagers());
    bean.put("NumDecommissioningNMs", nodes.getNumDecommissioningNodeManagers());
    bean.put("NumLostNMs", nodes.getNumLostNodeManagers());
    bean.put("NumRebootedNMs", nodes.getNumRebootedNodeManagers());
    bean.put("NumShutdownNMs", nodes.getNumShutdownNodeManagers());
    bean.put("NumUnhealthyNMs", nodes.getNumUnhealthyNodeManagers());
  }

  private void nodes(Map<String, Object> bean) throws YarnException, IOException {
    ArrayNode live = JsonNodeFactory.instance.arrayNode();
    for (ClusterView.NodeLoad load : scheduler.nodeLoads()) {
      NodeView view = load.view();
      if (!view.phase().isGone()) {
        live.addObject()
            .put("HostName", view.info().host())
            .put("Rack", view.info().rack())
            .put("State", view.shownPhase().name())
            .put("NodeId", view.info().id().toString())
            .put("NodeHTTPAddress", view.info().httpAddress())
            .put("LastHealthUpdate", view.changedAt())
            .put("HealthReport", view.report())
            .put("NodeManagerVersion", view.info().version())
            .put("NumContainers", load.containers())
            .put("UsedMemoryMB", load.used().memoryMb())
            .put("AvailableMemoryMB", view.info().capacity().beyond(load.used()).memoryMb());
      }
    }
    bean.clear();
    bean.put("LiveNodeManagers", live.toString());
  }
}
