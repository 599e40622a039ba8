package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Joiner;
import dev.bobbin.gateway.service.reports.ClusterReports;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.NodeLoad;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.YarnClusterMetrics;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** The cluster and its nodes in YARN's JSON. */
final class ClusterJson {
  private ClusterJson() {}

  /** Every manager serves, so each is the active one. The versions are those of the protocols. */
  static ObjectNode info(long clusterId, long startedAt, boolean up) {
    return Shapes.object()
        .put("id", clusterId)
        .put("startedOn", startedAt)
        .put("state", "STARTED")
        .put("haState", up ? "ACTIVE" : "INITIALIZING")
        .put("rmStateStoreName", "Bobbin's journal")
        .put("resourceManagerVersion", YarnVersionInfo.getVersion())
        .put(
            "resourceManagerBuildVersion",
            "Bobbin, with the protocols of " + YarnVersionInfo.getVersion())
        .put("resourceManagerVersionBuiltOn", YarnVersionInfo.getDate())
        .put("hadoopVersion", VersionInfo.getVersion())
        .put("hadoopBuildVersion", VersionInfo.getBuildVersion())
        .put("hadoopVersionBuiltOn", VersionInfo.getDate())
        .put("haZooKeeperConnectionState", "Bobbin does not use ZooKeeper.");
  }

  static ObjectNode overview(Policy policy, ClusterView cluster, Queues queues) {
    ObjectNode json =
        Shapes.object()
            .put("schedulerType", queues.fairForm() ? "Fair Scheduler" : "Capacity Scheduler")
            .put(
                "schedulingResourceType", Joiner.on(',').join(ResourceUtils.getResourcesTypeInfo()))
            .put("applicationPriority", policy.maxPriority());
    json.set("minimumAllocation", Shapes.resource(policy.minimum()));
    return json.set("maximumAllocation", Shapes.resource(cluster.maxContainer()));
  }

  /** The figures cover all partitions. */
  static ObjectNode metrics(ClusterView cluster, Map<AppPhase, Long> apps) {
    List<QueueLoad> roots =
        cluster.queues().stream().filter(queue -> queue.path().equals(Queue.ROOT)).toList();
    Resources reserved =
        roots.stream().map(QueueLoad::reserved).reduce(Resources.NONE, Resources::plus);
    Resources pending =
        roots.stream().map(QueueLoad::pending).reduce(Resources.NONE, Resources::plus);
    int containers = roots.stream().mapToInt(QueueLoad::containers).sum();
    YarnClusterMetrics nodes = ClusterReports.metrics(cluster);
    ObjectNode json =
        Shapes.object()
            .put("appsSubmitted", apps.values().stream().mapToLong(Long::longValue).sum())
            .put("appsPending", apps.get(AppPhase.ACCEPTED))
            .put("appsRunning", apps.get(AppPhase.RUNNING))
            .put("appsCompleted", apps.get(AppPhase.FINISHED))
            .put("appsFailed", apps.get(AppPhase.FAILED))
            .put("appsKilled", apps.get(AppPhase.KILLED))
            .put("containersAllocated", containers)
            .put("containersReserved", roots.stream().mapToInt(QueueLoad::reservations).sum())
            .put("containersPending", roots.stream().mapToLong(QueueLoad::pendingContainers).sum())
            .put(
                "totalNodes",
                nodes.getNumNodeManagers()
                    + nodes.getNumLostNodeManagers()
                    + nodes.getNumDecommissionedNodeManagers()
                    + nodes.getNumShutdownNodeManagers())
            .put("activeNodes", nodes.getNumActiveNodeManagers())
            .put("unhealthyNodes", nodes.getNumUnhealthyNodeManagers())
            .put("decommissioningNodes", nodes.getNumDecommissioningNodeManagers())
            .put("decommissionedNodes", nodes.getNumDecommissionedNodeManagers())
            .put("lostNodes", nodes.getNumLostNodeManagers())
            .put("shutdownNodes", nodes.getNumShutdownNodeManagers())
            .put("rebootedNodes", nodes.getNumRebootedNodeManagers())
            .put("crossPartitionMetricsAvailable", true)
            .put("totalAllocatedContainersAcrossPartition", containers);
    new TreeMap<>(
            Map.of(
                "total",
                cluster.total(),
                "allocated",
                cluster.used(),
                "available",
                cluster.total().beyond(cluster.used().plus(reserved)),
                "reserved",
                reserved,
                "pending",
                pending))
        .forEach(
            (kind, amount) ->
                json.put(kind + "MB", amount.memoryMb())
                    .put(kind + "VirtualCores", amount.vcores()));
    json.set("totalClusterResourcesAcrossPartition", Shapes.resource(cluster.total()));
    json.set("totalUsedResourcesAcrossPartition", Shapes.resource(cluster.used()));
    return json.set("totalReservedResourcesAcrossPartition", Shapes.resource(reserved));
  }

  static ObjectNode node(NodeLoad load) {
    NodeView view = load.view();
    NodeInfo info = view.info();
    Resources available = view.usable() ? info.capacity().beyond(load.used()) : Resources.NONE;
    ObjectNode json =
        Shapes.object()
            .put("id", info.id().toString())
            .put("rack", info.rack())
            .put("state", view.shownPhase().name())
            .put("nodeHostName", info.id().host())
            .put("nodeHTTPAddress", view.phase().isGone() ? "" : info.httpAddress())
            .put("lastHealthUpdate", view.changedAt())
            .put("version", info.version())
            .put("healthReport", view.report())
            .put("numContainers", load.containers())
            .put("usedMemoryMB", load.used().memoryMb())
            .put("availMemoryMB", available.memoryMb())
            .put("usedVirtualCores", load.used().vcores())
            .put("availableVirtualCores", available.vcores());
    // Bobbin runs no opportunistic containers, and so queues none on a node.
    Stream.of(
            "numRunningOpportContainers",
            "usedMemoryOpportGB",
            "usedVirtualCoresOpport",
            "numQueuedContainers")
        .forEach(name -> json.put(name, 0));
    if (!info.label().isEmpty()) {
      json.putArray("nodeLabels").add(info.label());
    }
    json.set("usedResource", Shapes.resource(load.used()));
    json.set("availableResource", Shapes.resource(available));
    return json.set("totalResource", Shapes.resource(info.capacity()));
  }
}
