package dev.bobbin.gateway.api;

import dev.bobbin.gateway.api.ClusterReplies.DrainCancelled;
import dev.bobbin.gateway.api.ClusterReplies.DrainStarted;
import dev.bobbin.gateway.api.ClusterReplies.DrainingNode;
import dev.bobbin.gateway.api.ClusterReplies.NodeList;
import dev.bobbin.gateway.api.ClusterReplies.NodeRow;
import dev.bobbin.gateway.api.ClusterReplies.Overview;
import dev.bobbin.gateway.api.ClusterReplies.QueueList;
import dev.bobbin.gateway.api.ClusterReplies.QueueRow;
import dev.bobbin.gateway.api.ClusterReplies.QueuesReloaded;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.gateway.service.history.UseHistory;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.protocol.Draining;
import dev.bobbin.protocol.Restored;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of Bobbin's API that is about nodes and queues. */
public record ClusterApi(SchedulerClient scheduler, Admin admin, UseHistory history)
    implements Consumer<RoutesConfig> {
  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/overview", this::overview);
    routes.get("/api/v1/nodes", this::nodes);
    routes.post("/api/v1/nodes/{node}/drain", this::drain);
    routes.delete("/api/v1/nodes/{node}/drain", this::cancelDrain);
    routes.get("/api/v1/queues", this::queues);
    routes.post("/api/v1/queues/reload", this::reloadQueues);
    routes.get("/api/v1/queues/reload", context -> context.json(admin.previewReload()));
  }

  private void overview(Context context) throws YarnException, IOException {
    ClusterView cluster = scheduler.totals();
    context.json(
        new Overview(
            WebUsers.of(context),
            cluster.total().byName(),
            cluster.used().byName(),
            cluster.usableNodes(),
            history.samples()));
  }

  private void nodes(Context context) throws YarnException, IOException {
    context.json(new NodeList(scheduler.nodeLoads().stream().map(NodeRow::of).toList()));
  }

  private void drain(Context context) throws YarnException, IOException {
    Duration timeout =
        new Parameters(context)
            .matching("timeout", "\\d{1,9}", "The %s \"%s\" is not a number of seconds.")
            .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
            .orElse(null);
    List<Draining> nodes = admin.drain(WebUsers.of(context), context.pathParam("node"), timeout);
    context.json(
        new DrainStarted(
            nodes.stream().map(Draining::node).toList(),
            nodes.stream().map(DrainingNode::of).toList()));
  }

  private void cancelDrain(Context context) throws YarnException, IOException {
    List<Restored> nodes = admin.cancelDrain(WebUsers.of(context), context.pathParam("node"));
    context.json(
        new DrainCancelled(
            nodes.stream().map(Restored::node).toList(),
            nodes.stream().filter(node -> !node.present()).map(Restored::node).toList()));
  }

  private void queues(Context context) throws YarnException, IOException {
    context.json(new QueueList(scheduler.queueLoads().stream().map(QueueRow::of).toList()));
  }

  private void reloadQueues(Context context) throws YarnException, IOException {
    context.json(new QueuesReloaded(admin.reloadQueues(WebUsers.of(context))));
  }
}
