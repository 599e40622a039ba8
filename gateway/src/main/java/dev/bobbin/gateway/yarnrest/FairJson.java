package dev.bobbin.gateway.yarnrest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.gateway.service.reports.ClusterReports;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The queue tree in the form of YARN's Fair Scheduler, which knows no partitions. */
final class FairJson {
  private final ClusterView cluster;
  private final Map<String, QueueLoad> loads;

  FairJson(ClusterView cluster) {
    this.cluster = cluster;
    loads = ClusterReports.loads(cluster.queues());
  }

  ObjectNode root(Queues queues) {
    return Shapes.object()
        .put("type", "fairScheduler")
        .set("rootQueue", queue(queues.root(), ClusterReports.fairShares(queues.root(), loads)));
  }

  private ObjectNode queue(Queue queue, Map<String, Resources> fair) {
    QueueLoad load = loadOf(queue);
    ObjectNode json = Shapes.object();
    if (queue.isLeaf()) {
      json.put("type", "fairSchedulerLeafQueueInfo")
          .put("numPendingApps", load.waitingApps())
          .put("numActiveApps", load.apps() - load.waitingApps());
    }
    json.put("queueName", queue.path())
        .put("maxApps", queue.policy().maxRunning())
        .put("schedulingPolicy", queue.limits().fair() ? "DRF" : "FIFO")
        .put("preemptable", queue.limits().preemptable())
        .put("allocatedContainers", load.containers())
        .put("pendingContainers", load.pendingContainers())
        .put("reservedContainers", load.reservations());
    new TreeMap<>(
            Map.of(
                "min",
                requireNonNull(queue.capacities().get("")).amount(),
                "max",
                load.maximum(),
                "used",
                load.used(),
                "reserved",
                load.reserved(),
                "demand",
                load.used().plus(load.pending()).min(load.maximum()),
                "steadyFair",
                load.guaranteed(),
                "fair",
                requireNonNull(fair.get(queue.path())),
                "amUsed",
                load.masters(),
                "amMax",
                ClusterReports.masterLimit(queue, load),
                "cluster",
                cluster.total()))
        .forEach((kind, amount) -> json.set(kind + "Resources", Shapes.resource(amount)));
    json.set(
        "maxContainerAllocation",
        Shapes.resource(queue.limits().largestWithin(cluster.maxContainer())));
    List<ObjectNode> below =
        queue.children().stream()
            .filter(child -> loads.containsKey(child.path()))
            .map(child -> queue(child, fair))
            .toList();
    return below.isEmpty() ? json : json.set("childQueues", Shapes.list("queue", below));
  }

  private QueueLoad loadOf(Queue queue) {
    return requireNonNull(loads.get(queue.path()));
  }
}
