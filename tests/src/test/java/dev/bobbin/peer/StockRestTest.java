package dev.bobbin.peer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Sets;
import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Endpoint;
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

/** Bobbin's {@code /ws/v1/cluster} against a stock ResourceManager's, after the same calls. */
class StockRestTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** By reply, what Bobbin does not measure or has no notion of. docs/api.md lists the same. */
  private static final Map<String, String> LEFT_OUT =
      Map.of(
          "metrics",
              "utilized.*|rmSchedulerBusyPercent|containerAssignedPerSecond|.*EventQueueSize",
          "nodes", ".*Utilization|allocationTags|nodeAttributesInfo",
          "apps", "preemptedResource.*|num.*Preempted|resourceInfo",
          "attempts", ".*[bB]lacklisted.*|exportPorts",
          "scheduler",
              "health|users|queueAcls|normalizedWeight|queueCapacityVectorInfo|configuredM..Resource|auto.*|isAuto.*|leafQueueTemplate"
                  + "|hideReservationQueues|intraQueuePreemptionDisabled|maxAMLimitPercentage|am(Used|Limit)|userAmLimit|usedAMResource|userAMResourceLimit");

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
                  "100"),
              "resourcemanager.ResourceManager",
              "nodemanager.NodeManager");
      cluster.up();
      Map<String, Set<String>> bobbin =
          new Visit(cluster.conf().get(Endpoint.WEB.key()), cluster.bearerToken()).run();
      Map<String, Set<String>> stock = new Visit(stockAddress, null).run();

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
      call("state", "PUT", app + "/state", "{\"state\": \"KILLED\"}");
      Cluster.patiently()
          .until(() -> call("state", "GET", app + "/state", null).toString().contains("KILLED"));
      call("apps", "GET", "/apps", null);
      call("apps", "GET", app, null);
      call("error", "GET", "/apps/application_1_1", null);
      return seen;
    }

    private JsonNode call(String reply, String method, String path, String body)
        throws IOException {
      Map<String, String> headers = new HashMap<>(HttpCall.of(method, path, token).headers());
      headers.putAll(Map.of("Content-Type", "application/json", "Accept", "application/json"));
      HttpCall.Answer answer =
          new HttpCall(method, "/ws/v1/cluster" + path, headers, body).sendTo(address);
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
