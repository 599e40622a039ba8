package dev.bobbin.worker.web;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.Transport;
import dev.bobbin.wire.YarnErrors;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.worker.container.ContainerView;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.logs.LocalLogs;
import dev.bobbin.worker.node.NodeHealth;
import dev.bobbin.worker.node.NodeOffer;
import dev.bobbin.worker.store.StoredContainer;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** YARN's {@code /ws/v1/node}. Its lists are for all users, and so give only outlines. */
public final class NodeRest implements Consumer<RoutesConfig> {
  private static final String ROOT = "/ws/v1/node";

  private final long startedAt = System.currentTimeMillis();
  private final NodeOffer node;
  private final NodeHealth health;
  private final Containers containers;
  private final LocalLogs logs;
  private final boolean memoryChecked;
  private final String url;

  public NodeRest(
      Settings settings, NodeOffer node, NodeHealth health, Containers containers, LocalLogs logs) {
    this.node = node;
    this.health = health;
    this.containers = containers;
    this.logs = logs;
    memoryChecked = settings.get(WorkerKeys.MEMORY_CHECKED);
    url = Transport.of(settings).url(node.id().getHost() + ":" + node.httpPort());
  }

  @Override
  public void accept(RoutesConfig routes) {
    get(routes, "", "nodeInfo", context -> info());
    get(routes, "/info", "nodeInfo", context -> info());
    get(routes, "/apps", "apps", this::apps);
    get(
        routes,
        "/apps/{app}",
        "app",
        context ->
            app(WebPort.application(context)).orElseThrow(() -> absent(context.pathParam("app"))));
    get(
        routes,
        "/containers",
        "containers",
        context -> list("container", containers.reports().stream().map(this::outline).toList()));
    get(routes, "/containers/{id}", "container", this::container);
  }

  private interface Route {
    JsonNode answer(Context context) throws IOException;
  }

  private static void get(RoutesConfig routes, String path, String name, Route route) {
    routes.get(
        ROOT + path,
        context -> {
          try {
            context.json(Map.of(name, route.answer(context)));
          } catch (HttpResponseException e) {
            YarnErrors.send(context, e.getStatus(), e);
          } catch (IOException e) {
            YarnErrors.send(context, 503, e);
          }
        });
  }

  /** Virtual memory is not limited, so the figure for it is that of physical memory. */
  private JsonNode info() {
    NodeHealthStatus status = health.status();
    return object()
        .put("id", node.id().toString())
        .put("nodeHostName", node.id().getHost())
        .put("nmStartupTime", startedAt)
        .put("nodeHealthy", status.getIsNodeHealthy())
        .put("healthReport", status.getHealthReport())
        .put("lastNodeUpdateTime", status.getLastHealthReportTime())
        .put("totalPmemAllocatedContainersMB", node.resources().getMemorySize())
        .put("totalVmemAllocatedContainersMB", node.resources().getMemorySize())
        .put("totalVCoresAllocatedContainers", node.resources().getVirtualCores())
        .put("pmemCheckEnabled", memoryChecked)
        .put("vmemCheckEnabled", false)
        .put("resourceTypes", Joiner.on(", ").join(ResourceUtils.getResourcesTypeInfo()))
        .put("nodeManagerVersion", YarnVersionInfo.getVersion())
        .put(
            "nodeManagerBuildVersion",
            "Bobbin, with the protocols of " + YarnVersionInfo.getVersion())
        .put("nodeManagerVersionBuiltOn", YarnVersionInfo.getDate())
        .put("hadoopVersion", VersionInfo.getVersion())
        .put("hadoopBuildVersion", VersionInfo.getBuildVersion())
        .put("hadoopVersionBuiltOn", VersionInfo.getDate());
  }

  private JsonNode apps(Context context) {
    return list(
        "app",
        containers.applications().stream()
            .flatMap(id -> app(id).stream())
            .filter(
                app ->
                    Stream.of("user", "state")
                        .allMatch(
                            key ->
                                Strings.isNullOrEmpty(context.queryParam(key))
                                    || app.path(key).asText().equals(context.queryParam(key))))
            .toList());
  }

  private Optional<ObjectNode> app(ApplicationId id) {
    return Optional.ofNullable(containers.owners().get(id))
        .map(
            user -> {
              ObjectNode json =
                  object().put("id", id.toString()).put("state", "RUNNING").put("user", user);
              containers.reports().stream()
                  .map(view -> view.grant().getContainerID())
                  .filter(own -> own.getApplicationAttemptId().getApplicationId().equals(id))
                  .forEach(own -> json.withArrayProperty("containerids").add(own.toString()));
              return json;
            });
  }

  private JsonNode container(Context context) throws IOException {
    StoredContainer stored =
        containers
            .find(WebPort.containerId(context))
            .orElseThrow(() -> absent(context.pathParam("id")));
    ContainerLogs own = logs.describe(stored);
    ObjectNode json =
        outline(new ContainerView(LocalLogs.grant(stored), stored.outcome()))
            .put("diagnostics", own.diagnostics());
    own.files().forEach(file -> json.withArrayProperty("containerLogFiles").add(file.name()));
    return json;
  }

  private ObjectNode outline(ContainerView view) {
    ContainerTokenIdentifier grant = view.grant();
    return object()
        .put("id", grant.getContainerID().toString())
        .put("state", view.outcome() == null ? "RUNNING" : "DONE")
        .put("exitCode", view.heartbeatStatus().getExitStatus())
        .put("diagnostics", "")
        .put("user", grant.getApplicationSubmitter())
        .put("totalMemoryNeededMB", grant.getResource().getMemorySize())
        .put("totalVCoresNeeded", grant.getResource().getVirtualCores())
        .put("executionType", grant.getExecutionType().name())
        .put("nodeId", grant.getNmHostAddress())
        .put(
            "containerLogsLink",
            url
                + LogRoutes.LINKS
                + grant.getContainerID()
                + "/"
                + HttpCall.escape(grant.getApplicationSubmitter()));
  }

  private static JsonNode list(String item, List<ObjectNode> items) {
    ObjectNode list = object();
    items.forEach(one -> list.withArrayProperty(item).add(one));
    return list;
  }

  private static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  private NotFoundResponse absent(String id) {
    return new NotFoundResponse("%s is not on %s.".formatted(id, node.id()));
  }
}
