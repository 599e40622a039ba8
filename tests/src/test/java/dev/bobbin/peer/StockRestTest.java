package dev.bobbin.peer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Sets;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Bobbin's {@code /ws/v1} and {@code /jmx} against a stock ResourceManager's and NodeManager's,
 * after the same calls.
 */
class StockRestTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** By reply, what Bobbin does not measure or has no notion of. docs/api.md lists the same. */
  private static final Map<String, String> LEFT_OUT =
      Map.of(
          "metrics",
          "utilized.*|rmSchedulerBusyPercent|containerAssignedPerSecond|.*EventQueueSize",
          "nodes",
          ".*Utilization|allocationTags|nodeAttributesInfo",
          "apps",
          "preemptedResource.*|num.*Preempted|resourceInfo",
          "attempts",
          "exportPorts",
          "worker's containers",
          "containerLogFiles",
          "scheduler",
          "health|auto.*Properties|leafQueueTemplate|user/\\*/resources",
          "scheduler-overview",
          "schedulerBusy|.*EventQueueSize");

  @TempDir Path directory;

  @Test
  void repliesHaveTheSameFieldsAndTypes() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      String stockAddress =
          Stock.start(
              cluster,
              cluster.root().resolve("stock/conf"),
              Map.of(
                  "yarn.scheduler.capacity.root.queues",
                  "default",
                  "yarn.scheduler.capacity.root.default.capacity",
                  "100",
                  "yarn.node-labels.enabled",
                  "true",
                  "yarn.node-labels.fs-store.root-dir",
                  "file://" + directory + "/labels",
                  ManagerKeys.QUEUE_STORE.key(),
                  "memory",
                  "yarn.nodemanager.webapp.address",
                  "127.0.0.1:" + Host.freePorts()),
              "resourcemanager.ResourceManager",
              "nodemanager.NodeManager");
      cluster.set(ManagerKeys.QUEUE_STORE.key(), "memory").up();
      Visit own = new Visit(cluster.conf().get(Endpoint.WEB.key()), cluster.bearerToken());
      Visit peer = new Visit(stockAddress, null);
      Map<String, Set<String>> bobbin = own.run();
      Map<String, Set<String>> stock = peer.run();
      assertThat(own.beans).hasSizeGreaterThan(70).isSubsetOf(peer.beans);
      assertThat(own.headings).contains("LogType:prelaunch.err").isEqualTo(peer.headings);

      SoftAssertions.assertSoftly(
          softly ->
              stock.forEach(
                  (reply, fields) -> {
                    Pattern leftOut =
                        Pattern.compile(
                            ".*/(%s)[/:].*".formatted(LEFT_OUT.getOrDefault(reply, "")));
                    Set<String> expected =
                        fields.stream()
                            .filter(field -> !leftOut.matcher(field).matches())
                            .collect(Collectors.toSet());
                    softly.assertThat(expected).isNotEmpty();
                    softly
                        .assertThat(Sets.difference(expected, bobbin.get(reply)))
                        .as("missing from " + reply)
                        .isEmpty();
                    softly
                        .assertThat(Sets.difference(bobbin.get(reply), expected))
                        .as("surplus in " + reply)
                        .isEmpty();
                  }));
    }
  }

  /** Runs one application and kills it, and notes every field that it sees, as path and type. */
  private static final class Visit {
    private final String address;
    private final String token;
    private final Map<String, Set<String>> seen = new TreeMap<>();
    private final Set<String> beans = new TreeSet<>();
    private String headings;

    Visit(String address, String token) {
      this.address = address;
      this.token = token;
    }

    Map<String, Set<String>> run() throws IOException {
      Cluster.patiently()
          .ignoreExceptions()
          .until(() -> call("nodes", "GET", "/nodes", null).toString().contains("RUNNING"));
      call("no apps", "GET", "/apps", null);
      String id = call("new", "POST", "/apps/new-application", "").get("application-id").asText();
      call(
          "submit",
          "POST",
          "/apps",
          """
          {"application-id": "%s", "application-name": "nap", "application-tags": {"tag": ["a"]},
           "resource": {"memory": 1024, "vCores": 1},
           "am-container-spec": {"commands": {"command": "sleep 600"}}}"""
              .formatted(id));
      String app = "/apps/" + id;
      Cluster.patiently()
          .until(
              () ->
                  call("attempts", "GET", app + "/appattempts", null)
                      .toString()
                      .contains("LAUNCHED"));
      for (String reply : List.of("info", "metrics", "scheduler", "nodes", "apps")) {
        call(reply, "GET", "/" + reply, null);
      }
      call(
          "statistics", "GET", "/appstatistics?states=accepted,killed&applicationTypes=yarn", null);

      for (String part : List.of("queue", "priority", "timeouts", "timeouts/LIFETIME")) {
        call(part, "GET", app + "/" + part, null);
      }
      call("queue", "PUT", app + "/queue", "{\"queue\": \"root.default\"}");
      call("priority", "PUT", app + "/priority", "{\"priority\": 0}");
      call(
          "timeout",
          "PUT",
          app + "/timeout",
          "{\"timeout\": {\"type\": \"LIFETIME\", \"expiryTime\": \"2099-01-01T00:00:00.000+0000\"}}");
      visitTheRest(id);
      call("state", "PUT", app + "/state", "{\"state\": \"KILLED\"}");
      Cluster.patiently()
          .until(() -> call("state", "GET", app + "/state", null).toString().contains("KILLED"));
      call("apps", "GET", "/apps", null);
      call("apps", "GET", app, null);
      call("error", "GET", "/apps/application_1_1", null);
      return seen;
    }

    private void visitTheRest(String app) throws IOException {
      String container = app.replace("application", "container") + "_01_000001";
      String containers =
          "/apps/%s/appattempts/%s_000001/containers"
              .formatted(app, app.replace("application", "appattempt"));
      JsonNode first = call("nodes", "GET", "/nodes", null).at("/nodes/node/0");
      String node = "/nodes/" + first.path("id").asText();
      String worker = first.path("nodeHTTPAddress").asText();
      Cluster.patiently()
          .until(
              () ->
                  JSON.readTree(
                          send(worker, "GET", "/ws/v1/node/containers/" + container, null).body)
                      .at("/container/state")
                      .asText()
                      .equals("RUNNING"));
      for (String path :
          List.of(
              "/info", "/apps", "/apps/" + app, "/apps?user=nobody", "/containers/" + container)) {
        note("worker", send(worker, "GET", "/ws/v1/node" + path, null), "GET");
      }
      note("worker's containers", send(worker, "GET", "/ws/v1/node/containers", null), "GET");
      call("containers", "GET", containers, null);
      call("containers", "GET", containers + "/" + container, null);
      call(
          "edit",
          "POST",
          "/scheduler-conf/validate",
          "{\"global-updates\": {\"entry\": [{\"key\": \"a\", \"value\": \"b\"}]}}");
      call(
          "resize",
          "POST",
          node + "/resource",
          "{\"resource\": {\"memory\": 9000, \"vCores\": 9}, \"overCommitTimeout\": -1}");
      call(
          "label",
          "POST",
          "/add-node-labels",
          "{\"nodeLabelInfo\": [{\"name\": \"big\", \"exclusivity\": true}]}");
      call(
          "label",
          "POST",
          "/replace-node-to-labels",
          "{\"nodeToLabels\": [{\"nodeId\": \"%s\", \"labels\": [\"big\"]}]}"
              .formatted(first.path("id").asText()));
      Cluster.patiently().until(() -> call("label", "GET", "/get-node-to-labels", null).size() > 0);
      for (String path :
          List.of(
              "/userinfo",
              "/scheduler-overview",
              "/scheduler-conf/version",
              "/get-node-labels",
              "/get-rm-node-labels",
              "/label-mappings",
              node + "/get-labels")) {
        call(path.substring(path.lastIndexOf('/') + 1), "GET", path, null);
      }
      call("label", "POST", node + "/replace-labels", "");
      call("label", "POST", "/remove-node-labels?labels=big", "");
      for (String bean :
          List.of("QueueMetrics,q0=root,q1=default", "ClusterMetrics", "RMNMInfo", "JvmMetrics")) {
        noteBean(address, "ResourceManager,name=" + bean);
      }
      noteBean(worker, "NodeManager,name=NodeManagerMetrics");
      headings =
          send(worker, "GET", "/ws/v1/node/containers/" + container + "/logs/prelaunch.err", null)
              .text()
              .replace(container, "ID")
              .replaceAll("(?m)( on |Time:).*|=+$", "");
    }

    private void noteBean(String server, String name) throws IOException {
      JSON.readTree(send(server, "GET", "/jmx?qry=Hadoop:service=" + name, null).body)
          .at("/beans/0")
          .properties()
          .forEach(
              field ->
                  beans.add(
                      name
                          + " "
                          + field.getKey()
                          + (field.getValue().isNumber() ? " number" : " text")));
    }

    private JsonNode call(String reply, String method, String path, String body)
        throws IOException {
      return note(reply, send(address, method, "/ws/v1/cluster" + path, body), method);
    }

    private HttpCall.Answer send(String server, String method, String path, String body)
        throws IOException {
      Map<String, String> headers = new HashMap<>(HttpCall.of(method, path, token).headers());
      headers.putAll(Map.of("Content-Type", "application/json", "Accept", "application/json, */*"));
      return new HttpCall(method, path, headers, body).sendTo(server);
    }

    private JsonNode note(String reply, HttpCall.Answer answer, String method) throws IOException {
      JsonNode json = JSON.readTree(answer.body);
      Set<String> fields = seen.computeIfAbsent(reply, unused -> new TreeSet<>());
      // A kill may be answered with 202 or 200, by how far it has come.
      fields.add("status " + (method.equals("PUT") ? answer.status / 100 : answer.status));
      note(fields, "", json);
      return json;
    }

    private static void note(Set<String> fields, String path, JsonNode json) {
      fields.add(path + ":" + (json.isIntegralNumber() ? "INTEGER" : json.getNodeType()));
      json.properties()
          .forEach(field -> note(fields, path + "/" + field.getKey(), field.getValue()));
      if (json.isArray()) {
        json.forEach(item -> note(fields, path + "/*", item));
      }
    }
  }
}
