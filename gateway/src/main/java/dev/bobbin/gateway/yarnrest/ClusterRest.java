package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.model.Caller;
import dev.bobbin.model.Policy;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.Queues;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of YARN's REST API that is about the cluster, its queues and its nodes. */
public final class ClusterRest implements Consumer<RoutesConfig> {
  private final long clusterId;
  private final long startedAt = System.currentTimeMillis();
  private final BooleanSupplier up;
  private final SchedulerClient scheduler;
  private final AppCounts counts;
  private final Authorizer authorizer;
  private final Policy policy;

  public ClusterRest(
      long clusterId,
      BooleanSupplier up,
      SchedulerClient scheduler,
      AppCounts counts,
      Authorizer authorizer,
      Policy policy) {
    this.policy = policy;
    this.authorizer = authorizer;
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
    routes.get(
        "/userinfo",
        context ->
            Shapes.object()
                .put("rmLoginUser", UserGroupInformation.getLoginUser().getShortUserName())
                .put("requestedUser", WebUsers.of(context)));
    routes.get(
        "/scheduler-overview",
        context ->
            Shapes.wrapped(
                "scheduler", ClusterJson.overview(policy, scheduler.totals(), scheduler.queues())));
    routes.get("/appstatistics", this::statistics);
    routes.get("/queues/{queue}/access", this::access);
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

  private JsonNode statistics(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    Set<String> states = query.constants("states", YarnApplicationState.class);
    Set<String> types = query.list("applicationTypes");
    if (types.size() > 1) {
      throw new BadRequestResponse("applicationTypes takes one type at most.");
    }
    Optional<String> type = types.stream().findFirst().map(name -> name.toLowerCase(Locale.ROOT));
    Map<AppPhase, Long> counted =
        type.isPresent() ? Refusals.storing(() -> counts.ofType(type.get())) : counts.byState();
    Map<String, Long> byName = new HashMap<>();
    counted.forEach((phase, count) -> byName.put(phase.name(), count));
    return Shapes.wrapped(
        "appStatInfo",
        Shapes.list(
            "statItem",
            Stream.of(YarnApplicationState.values())
                .map(Enum::name)
                .filter(state -> states.isEmpty() || states.contains(state))
                .map(
                    state ->
                        Shapes.object()
                            .put("state", state)
                            .put("type", type.orElse("*"))
                            .put("count", byName.getOrDefault(state, 0L)))
                .toList()));
  }

  private JsonNode access(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    String user = query.required("user");
    QueueACL right =
        Parameters.constant(
            "queue-acl-type",
            query.text("queue-acl-type").orElse(QueueACL.SUBMIT_APPLICATIONS.name()),
            QueueACL.class);
    String name = context.pathParam("queue");
    Queues queues = scheduler.queues();
    Caller caller = authorizer.caller(user);
    boolean allowed =
        queues
            .leaf(name, MappingRule.ANY_LEVELS)
            .or(
                () ->
                    Optional.of(queues.named(name))
                        .filter(found -> found.size() == 1)
                        .map(found -> found.get(0)))
            .filter(
                queue ->
                    right == QueueACL.ADMINISTER_QUEUE
                        ? queues.mayAdminister(caller, queue.path())
                        : queues.maySubmit(caller, queue.path()))
            .isPresent();
    return Shapes.object()
        .put("allowed", allowed)
        .put("user", user)
        .put(
            "diagnostics",
            allowed ? "" : "User %s lacks %s on queue %s.".formatted(user, right, name));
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
