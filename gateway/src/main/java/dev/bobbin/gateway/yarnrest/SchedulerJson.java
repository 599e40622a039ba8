package dev.bobbin.gateway.yarnrest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.gateway.service.reports.ClusterReports;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.QueueInfo;

/** The queue tree in the form of YARN's CapacityScheduler. */
final class SchedulerJson {
  private final ClusterView cluster;

  /** By path, then partition. */
  private final Map<String, SortedMap<String, QueueLoad>> loads = new HashMap<>();

  private final Set<String> configured;

  SchedulerJson(ClusterView cluster, Queues asConfigured) {
    configured = asConfigured.root().andDescendants().map(Queue::path).collect(Collectors.toSet());
    this.cluster = cluster;
    cluster
        .queues()
        .forEach(
            load ->
                loads
                    .computeIfAbsent(load.path(), path -> new TreeMap<>())
                    .putIfAbsent(load.label(), load));
  }

  ObjectNode root(Queues queues) {
    return common(queues.root(), Map.of()).put("type", "capacityScheduler");
  }

  private ObjectNode common(Queue queue, Map<String, Double> weights) {
    QueueInfo info =
        ClusterReports.queue(
            queue,
            ClusterReports.loads(List.of(load(queue.path()), load(parentOf(queue.path())))),
            0);
    Share.Kind kind = requireNonNull(queue.capacities().get("")).kind();
    ObjectNode json =
        Shapes.object()
            .put("queueName", queue.name())
            .put("queuePath", queue.path())
            .put("queueType", queue.isLeaf() ? "leaf" : "parent")
            .put("capacity", 100 * info.getCapacity())
            .put("usedCapacity", 100 * info.getCurrentCapacity())
            .put("maxCapacity", 100 * info.getMaximumCapacity())
            .put("autoCreationEligibility", QueueSettingsJson.growth(queue))
            .put("maxParallelApps", info.getMaxParallelApps())
            .put("isAbsoluteResource", kind == Share.Kind.ABSOLUTE)
            .put(
                "mode",
                switch (kind) {
                  case WEIGHT -> "weight";
                  case ABSOLUTE -> "absolute";
                  case VECTOR -> "mixed";
                  case PERCENT, OF_CLUSTER -> "percentage";
                })
            .put(
                "orderingPolicyInfo",
                !queue.isLeaf() ? "utilization" : queue.limits().fair() ? "fair" : "fifo")
            .put("queuePriority", queue.policy().priority())
            .put("creationMethod", configured.contains(queue.path()) ? "static" : "dynamic");
    json.set(
        "maximumAllocation", Shapes.resource(queue.limits().largestWithin(cluster.maxContainer())));
    Share own = requireNonNull(queue.capacities().get(""));
    QueueSettingsJson.addWeight(json, own, weights.getOrDefault("", 0.0))
        .set("queueAcls", QueueSettingsJson.acls(queue));
    if (queue.path().equals(Queue.ROOT)) {
      json.set("queueCapacityVectorInfo", QueueSettingsJson.vector(own));
    }
    ArrayNode partitions = json.putObject("capacities").putArray("queueCapacitiesByPartition");
    partitionsOf(queue).forEach(load -> partitions.add(capacities(load, queue, weights)));
    if (!queue.isLeaf()) {
      Map<String, Double> below = QueueSettingsJson.weights(queue.children());
      json.set(
          "queues",
          Shapes.list(
              "queue",
              queue.children().stream()
                  .filter(child -> loads.containsKey(child.path()))
                  .map(child -> child(child, below))
                  .toList()));
    }
    return json;
  }

  private ObjectNode child(Queue queue, Map<String, Double> weights) {
    QueueLoad load = load(queue.path());
    ObjectNode json =
        addAbsolute(common(queue, weights), load)
            .put("hideReservationQueues", false)
            .put("autoCreateChildQueueEnabled", QueueSettingsJson.growth(queue).equals("legacy"))
            .put("state", load.stopped() ? "STOPPED" : "RUNNING")
            .put("numApplications", load.apps())
            .put("allocatedContainers", load.containers())
            .put("reservedContainers", load.reservations())
            .put("pendingContainers", load.pendingContainers());
    queue.labels().forEach(json.putArray("nodeLabels")::add);
    json.set("resourcesUsed", Shapes.resource(load.used()));
    json.set("minEffectiveCapacity", Shapes.resource(load.guaranteed()));
    json.set("maxEffectiveCapacity", Shapes.resource(load.maximum()));
    ArrayNode usages = json.putObject("resources").putArray("resourceUsagesByPartition");
    for (QueueLoad partition : partitionsOf(queue)) {
      ObjectNode usage = usages.addObject().put("partitionName", partition.label());
      usage.set("used", Shapes.resource(partition.used()));
      usage.set("reserved", Shapes.resource(partition.reserved()));
      usage.set("pending", Shapes.resource(partition.pending()));
      if (queue.isLeaf()) {
        usage.set("amUsed", Shapes.resource(partition.masters()));
        usage.set("amLimit", Shapes.resource(ClusterReports.masterLimit(queue, partition)));
        usage.set("userAmLimit", Shapes.resource(userMasterLimit(queue, partition)));
      }
    }
    return queue.isLeaf() ? addLeaf(json, queue, load) : json;
  }

  /** One user's masters have no limit of their own, but count towards the user's. */
  private static Resources userMasterLimit(Queue queue, QueueLoad load) {
    double factor = queue.limits().userLimitFactor();
    return ClusterReports.masterLimit(queue, load)
        .min(factor < 0 ? load.maximum() : load.guaranteed().times(factor));
  }

  private static ObjectNode user(ClusterView.UserLoad user, Queue queue) {
    ObjectNode json =
        Shapes.object()
            .put("username", user.name())
            .put("numActiveApplications", user.apps() - user.waitingApps())
            .put("numPendingApplications", user.waitingApps())
            .put("userWeight", queue.policy().weightOf(user.name()))
            .put("isActive", user.asking());
    json.set("resourcesUsed", Shapes.resource(user.used()));
    json.set("AMResourceUsed", Shapes.resource(user.masters()));
    return json.set("userResourceLimit", Shapes.resource(user.limit()));
  }

  private ObjectNode addLeaf(ObjectNode json, Queue queue, QueueLoad load) {
    QueueLimits limits = queue.limits();
    json.set("usedAMResource", Shapes.resource(load.masters()));
    json.set("userAMResourceLimit", Shapes.resource(userMasterLimit(queue, load)));
    json.set(
        "users",
        Shapes.list("user", load.users().stream().map(user -> user(user, queue)).toList()));
    return json.put("type", "capacitySchedulerLeafQueueInfo")
        .put("numActiveApplications", load.apps() - load.waitingApps())
        .put("numPendingApplications", load.waitingApps())
        .put("numContainers", load.containers())
        .put("maxApplications", limits.maxApps())
        .put("maxApplicationsPerUser", limits.maxApps())
        .put("userLimit", limits.minimumUserPercent())
        .put("userLimitFactor", limits.userLimitFactor())
        .put("configuredMaxAMResourceLimit", limits.masterShare())
        .put("preemptionDisabled", !limits.preemptable())
        .put(
            "intraQueuePreemptionDisabled",
            queue.policy().rivalry() == null || !limits.preemptable())
        .put("isAutoCreatedLeafQueue", !configured.contains(queue.path()))
        .put("defaultPriority", limits.defaultPriority())
        .put(
            "maxApplicationLifetime",
            limits.maxLifetimeMs() > 0 ? limits.maxLifetimeMs() / 1000 : -1)
        .put(
            "defaultApplicationLifetime",
            limits.defaultLifetimeMs() > 0 ? limits.defaultLifetimeMs() / 1000 : -1)
        .set("AMResourceLimit", Shapes.resource(ClusterReports.masterLimit(queue, load)));
  }

  private ObjectNode capacities(QueueLoad load, Queue queue, Map<String, Double> weights) {
    Share share = queue.capacities().getOrDefault(load.label(), Share.ALL);
    QueueLoad parent = above(load, parentOf(load.path()));
    ObjectNode json =
        addAbsolute(Shapes.object(), load)
            .put("partitionName", load.label())
            .put("maxAMLimitPercentage", queue.isLeaf() ? 100 * queue.limits().masterShare() : 0)
            .put("capacity", memoryPercent(load.guaranteed(), parent.guaranteed()))
            .put("maxCapacity", memoryPercent(load.maximum(), parent.maximum()))
            .put("usedCapacity", Shapes.percent(load.used(), load.guaranteed()));
    QueueSettingsJson.addWeight(json, share, weights.getOrDefault(load.label(), 0.0))
        .set("queueCapacityVectorInfo", QueueSettingsJson.vector(share));
    json.set("configuredMinResource", Shapes.resource(share.amount()));
    json.set(
        "configuredMaxResource",
        Shapes.resource(queue.maximums().getOrDefault(load.label(), Share.ALL).amount()));
    json.set("effectiveMinResource", Shapes.resource(load.guaranteed()));
    return json.set("effectiveMaxResource", Shapes.resource(load.maximum()));
  }

  private ObjectNode addAbsolute(ObjectNode json, QueueLoad load) {
    Resources all = above(load, Queue.ROOT).guaranteed();
    return json.put("absoluteCapacity", memoryPercent(load.guaranteed(), all))
        .put("absoluteMaxCapacity", memoryPercent(load.maximum(), all))
        .put("absoluteUsedCapacity", Shapes.percent(load.used(), all));
  }

  /** Shares of a few vcores are rounded up, so only memory shows the configured proportion. */
  private static float memoryPercent(Resources part, Resources whole) {
    return Shapes.percent(Resources.of(part.memoryMb(), 0), whole);
  }

  private Collection<QueueLoad> partitionsOf(Queue queue) {
    return requireNonNull(loads.get(queue.path())).values();
  }

  private QueueLoad load(String path) {
    return requireNonNull(requireNonNull(loads.get(path)).get(""));
  }

  /**
   * An ancestor's part of the same partition, or the queue's own if the ancestor may not use it.
   */
  private QueueLoad above(QueueLoad own, String ancestor) {
    return requireNonNull(loads.get(ancestor)).getOrDefault(own.label(), own);
  }

  private static String parentOf(String path) {
    return path.replaceFirst("\\.[^.]*$", "");
  }
}
