package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.queue.Queues;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of YARN's REST API that is about the cluster, its queues and its nodes. */
public final class ClusterRest implements Consumer<RoutesConfig> {
  private final long clusterId;
  private final long startedAt = System.currentTimeMillis();
  private final BooleanSupplier up;
  private final SchedulerClient scheduler;
  private final AppCounts counts;

  public ClusterRest(
      long clusterId, BooleanSupplier up, SchedulerClient scheduler, AppCounts counts) {
    this.clusterId = clusterId;
    this.up = up;
    this.scheduler = scheduler;
    this.counts = counts;
  }

  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    for (String path : List.of("", "/info")) {
      routes.get(
          path,
          context ->
              Shapes.wrapped(
                  "clusterInfo", ClusterJson.info(clusterId, startedAt, up.getAsBoolean())));
    }
    routes.get(
        "/metrics",
        context ->
            Shapes.wrapped(
                "clusterMetrics",
                ClusterJson.metrics(scheduler.describe(true, true), counts.byState())));
    routes.get(
        "/scheduler",
        context -> Shapes.wrapped("scheduler", Shapes.wrapped("schedulerInfo", queues())));
    // Hadoop's clients open with this, for the cookie that authentication sets.
    config.options(YarnRoutes.ROOT + "/*", context -> {});
    routes.get("/nodes", this::nodes);
    routes.get("/nodes/{node}", this::node);
  }

  private JsonNode queues() throws YarnException, IOException {
    ClusterView cluster = scheduler.describe(false, true);
    Queues queues = scheduler.queues(cluster.queues());
    return queues.fairForm()
        ? new FairJson(cluster).root(queues)
        : new SchedulerJson(cluster, scheduler.queues()).root(queues);
  }

  private JsonNode nodes(Context context) throws YarnException, IOException {
    Set<String> states =
        new Parameters(context)
            .constants("states", org.apache.hadoop.yarn.api.records.NodeState.class);
    return Shapes.wrapped(
        "nodes",
        Shapes.list(
            "node",
            scheduler.nodeLoads().stream()
                .filter(
                    node -> states.isEmpty() || states.contains(node.view().shownPhase().name()))
                .map(ClusterJson::node)
                .toList()));
  }

  private JsonNode node(Context context) throws YarnException, IOException {
    String id = context.pathParam("node");
    return Shapes.wrapped(
        "node",
        scheduler.nodeLoads().stream()
            .filter(node -> node.view().info().id().toString().equalsIgnoreCase(id))
            .findFirst()
            .map(ClusterJson::node)
            .orElseThrow(
                () ->
                    new NotFoundResponse(
                        "Node %s is not in the cluster. A node's id is host:port.".formatted(id))));
  }
}
