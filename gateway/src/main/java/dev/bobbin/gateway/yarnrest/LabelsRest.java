package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.admin.NodeSettings;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of YARN's REST API that reads and sets labels and nodes' capacities. */
public record LabelsRest(SchedulerClient scheduler, NodeSettings nodes)
    implements Consumer<RoutesConfig> {
  private static final String LABEL = "nodeLabelInfo";

  private interface Change {
    void make(String user, Context context) throws YarnException, IOException;
  }

  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    routes.get("/get-node-labels", context -> partitions(false));
    routes.get("/get-rm-node-labels", context -> partitions(true));
    routes.get(
        "/get-node-to-labels",
        context ->
            entries(
                "nodeToLabels",
                scheduler.labelledNodes().stream()
                    .map(
                        node ->
                            Shapes.object()
                                .put("key", node.id().toString())
                                .<ObjectNode>set("value", labelsOf(List.of(node))))
                    .toList()));
    routes.get("/label-mappings", this::mappings);
    routes.get(
        "/nodes/{node}/get-labels",
        context ->
            labelsOf(
                scheduler.labelledNodes().stream()
                    .filter(node -> node.isNamed(hostOrId(context.pathParam("node"))))
                    .toList()));
    post(routes, "/add-node-labels", this::add);
    post(
        routes,
        "/remove-node-labels",
        (user, context) ->
            nodes.removeLabels(user, List.copyOf(new Parameters(context).list("labels"))));
    post(routes, "/replace-node-to-labels", this::replace);
    post(
        routes,
        "/nodes/{node}/replace-labels",
        (user, context) ->
            nodes.relabel(
                user,
                Map.of(
                    hostOrId(context.pathParam("node")), new Parameters(context).list("labels"))));
    routes.add(HandlerType.POST, "/nodes/{node}/resource", this::resize);
  }

  private static void post(YarnRoutes routes, String path, Change change) {
    routes.add(
        HandlerType.POST,
        path,
        context -> {
          change.make(WebUsers.of(context), context);
          return null;
        });
  }

  private JsonNode partitions(boolean withCounts) throws YarnException, IOException {
    Map<String, List<NodeInfo>> byLabel =
        scheduler.nodes().stream()
            .filter(NodeView::usable)
            .map(NodeView::info)
            .collect(Collectors.groupingBy(NodeInfo::label));
    return Shapes.list(
        LABEL,
        Stream.concat(withCounts ? Stream.of("") : Stream.empty(), scheduler.labels().stream())
            .map(
                name -> {
                  List<NodeInfo> own = byLabel.getOrDefault(name, List.of());
                  ObjectNode json =
                      withRoom(
                          label(name.isEmpty() ? NodeLabel.DEFAULT_NODE_LABEL_PARTITION : name),
                          own);
                  return withCounts ? json.put("activeNMs", own.size()) : json;
                })
            .toList());
  }

  private JsonNode mappings(Context context) throws YarnException, IOException {
    Set<String> wanted = new Parameters(context).list("labels");
    List<ObjectNode> entries = new ArrayList<>();
    scheduler.labelledNodes().stream()
        .filter(node -> wanted.isEmpty() || wanted.contains(node.label()))
        .collect(Collectors.groupingBy(NodeInfo::label, TreeMap::new, Collectors.toList()))
        .forEach(
            (name, own) -> {
              ObjectNode value = withRoom(Shapes.object(), own);
              own.forEach(node -> value.withArrayProperty("nodes").add(node.id().toString()));
              entries.add(Shapes.wrapped("key", label(name)).set("value", value));
            });
    return entries("labelsToNodes", entries);
  }

  private void add(String user, Context context) throws YarnException, IOException {
    List<Fields> labels = Fields.of(context).get(LABEL).required().items();
    if (!labels.stream().allMatch(label -> label.get("exclusivity").flag(true))) {
      throw Refusals.unsupported("labels with exclusivity=false");
    }
    nodes.addLabels(
        user, labels.stream().map(label -> label.get("name").required().text()).toList());
  }

  private void replace(String user, Context context) throws YarnException, IOException {
    Map<String, Set<String>> labels = new TreeMap<>();
    for (Fields node : Fields.of(context).get("nodeToLabels").required().items()) {
      labels.put(
          hostOrId(node.get("nodeId").required().text()),
          node.get("labels").items().stream().map(Fields::text).collect(Collectors.toSet()));
    }
    nodes.relabel(user, labels);
  }

  private JsonNode resize(Context context) throws YarnException, IOException {
    Fields body = Fields.of(context);
    if (body.get("overCommitTimeout").integer(-1) >= 0) {
      throw Refusals.unsupported("an overCommitTimeout");
    }
    body.get("resource").get("memory").required();
    body.get("resource").get("vCores").required();
    Resources size = Convert.resources(SubmissionJson.resource(body.get("resource")));
    nodes.resize(WebUsers.of(context), Map.of(hostOrId(context.pathParam("node")), size));
    return Shapes.wrapped("resourceInfo", Shapes.resource(size));
  }

  /** Port 0 stands for every node of the host. */
  private static String hostOrId(String node) {
    return node.strip().replaceFirst(":0$", "");
  }

  private static ObjectNode labelsOf(List<NodeInfo> nodes) {
    return Shapes.list(
        LABEL, nodes.stream().map(NodeInfo::label).distinct().map(LabelsRest::label).toList());
  }

  private static ObjectNode label(String name) {
    return Shapes.object().put("name", name).put("exclusivity", true);
  }

  private static ObjectNode withRoom(ObjectNode json, List<NodeInfo> nodes) {
    return json.set(
        "partitionInfo",
        Shapes.wrapped(
            "resourceAvailable",
            Shapes.resource(Resources.sum(nodes.stream().map(NodeInfo::capacity)))));
  }

  private static JsonNode entries(String name, List<ObjectNode> entries) {
    return entries.isEmpty()
        ? Shapes.object()
        : Shapes.wrapped(name, Shapes.list("entry", entries));
  }
}
