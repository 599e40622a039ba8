package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.TokenBytes;
import java.net.URI;
import java.net.URL;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.token.delegation.web.DelegationTokenAuthenticatedURL;
import org.apache.hadoop.security.token.delegation.web.PseudoDelegationTokenAuthenticator;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.LogAggregationReport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** YARN's REST API, and what the audit log and the metrics make of the same calls. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RestTest {
  private static final String ROOT = "/ws/v1/cluster";
  private static final ObjectMapper JSON = new ObjectMapper();

  private TestManager manager;
  private FakeWorker worker;

  @BeforeAll
  void start(@TempDir Path directory) throws Exception {
    manager =
        new TestManager(
            directory,
            "bobbin.auth",
            "simple",
            "bobbin.audit.file-size-kb",
            "16",
            "bobbin.audit.files",
            "2",
            "yarn.log-aggregation-enable",
            "true",
            "yarn.nodemanager.remote-app-log-dir",
            directory.resolve("remote").toUri().toString());
    worker = manager.worker("localhost", 64);
  }

  @AfterAll
  void stop() throws Exception {
    manager.close();
  }

  @Test
  void aSubmissionReachesTheWorkerAsItWasWritten() throws Exception {
    String id = newId();
    HttpResponse<String> reply =
        send(
            "POST",
            "/apps?user.name=ann",
            """
        {"application-id": "%s", "application-name": "etl", "application-tags": {"tag": "Nightly"},
         "max-app-attempts": "2", "resource": {"memory": "2048", "vCores": 2},
         "am-container-spec": {
           "commands": {"command": ["run", "{{X}}"]},
           "environment": {"entry": {"key": "X", "value": "é"}},
           "service-data": {"entry": [{"key": "shuffle", "value": "_-8"}]},
           "credentials": {"secrets": {"entry": [{"key": "s", "value": "c2VjcmV0"}]}},
           "local-resources": {"entry": [{"key": "a.jar", "value": {"resource": "hdfs://nn:1/a.jar",
             "type": "FILE", "visibility": "APPLICATION", "size": 5, "timestamp": 7}}]}}}"""
                .formatted(id));
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(202);
    assertThat(reply.headers().firstValue("Location").orElseThrow()).endsWith(ROOT + "/apps/" + id);

    ContainerId master =
        ContainerId.newContainerId(
            ApplicationAttemptId.newInstance(ApplicationId.fromString(id), 1), 1);
    ContainerLaunchContext launch =
        await().until(() -> worker.launched.get(master), Objects::nonNull);
    assertThat(launch.getCommands()).containsExactly("run", "{{X}}");
    assertThat(launch.getEnvironment()).containsEntry("X", "é");
    assertThat(launch.getServiceData())
        .containsEntry("shuffle", ByteBuffer.wrap(new byte[] {-1, -17}));
    assertThat(launch.getLocalResources().get("a.jar").getResource().toPath())
        .hasToString("hdfs://nn:1/a.jar");
    assertThat(TokenBytes.credentials(launch.getTokens()).getSecretKey(new Text("s")))
        .isEqualTo("secret".getBytes(UTF_8));
    await().until(() -> app(id).has("amHostHttpAddress"));
    assertThat(app(id).toString())
        .contains(
            "\"user\":\"ann\"",
            "\"applicationTags\":\"nightly\"",
            "\"allocatedMB\":2048",
            "\"allocatedVCores\":2");
    assertThat(
            manager
                .json(ROOT + "/apps/" + id + "/appattempts")
                .at("/appAttempts/appAttempt/0/containerId")
                .asText())
        .isEqualTo(master.toString());
    assertThat(kill(id, "ann").body()).isEqualTo("{\"state\":\"KILLED\"}");
  }

  @Test
  void usageAgreesWithRpcAndOnlyAStrangerSeesMinusOne() throws Exception {
    RawMaster master = manager.master("default");
    String id = master.app().toString();
    master.ask(row("*", 3));
    master.awaitGranted(3);
    assertUsage(id, TestManager.OWNER, 3072, 3);
    JsonNode hidden = assertUsage(id, "mallory", -1, -1);
    assertThat(hidden.get("diagnostics").asText()).isEqualTo("N/A");
    assertThat(hidden.toString())
        .doesNotContain("master-host", "trackingUrl", "logAggregationStatus");
    assertThat(send("GET", "/apps/" + id + "/appattempts?user.name=mallory", "").statusCode())
        .isEqualTo(403);
    assertThat(
            manager
                .json(ROOT + "/scheduler")
                .at("/scheduler/schedulerInfo/queues/queue/0/resourcesUsed/memory")
                .asInt())
        .isGreaterThanOrEqualTo(3072);

    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    await().until(() -> app(id).get("state").asText().equals("FINISHED"));
    assertUsage(id, TestManager.OWNER, 0, 0);
    assertThat(assertUsage(id, "mallory", -1, -1).get("memorySeconds").asLong()).isZero();
    await()
        .until(
            () -> manager.json(ROOT + "/metrics").at("/clusterMetrics/appsCompleted").asInt() > 0);
    assertThat(manager.get("/metrics").body())
        .containsPattern("bobbin_containers_granted_total\\{locality=\"\\w+\"} [1-9]")
        .containsPattern("bobbin_scheduling_wait_seconds_count [1-9]")
        .containsPattern("bobbin_scheduler_decision_seconds_count [1-9]")
        .containsPattern("bobbin_journal_write_seconds_count\\{entity=\"RMApp\"} [1-9]")
        .containsPattern(
            "bobbin_rpc_seconds_count\\{method=\"allocate\",outcome=\"ok\",protocol=\"ApplicationMasterProtocol\"} [1-9]")
        .contains(
            "bobbin_queue_resources{kind=\"maximum\",partition=\"\",queue=\"root.default\",resource=\"memory-mb\"} 65536.0",
            "bobbin_nodes{state=\"RUNNING\"} 1.0",
            "bobbin_cluster_up 1.0",
            "jvm_memory_used_bytes")
        .doesNotContain("application_", "mallory");
  }

  @Test
  void listsFollowYarnsFilters() throws Exception {
    String first = submitUnmanaged("bea", "one", "Spark", "red");
    String second = submitUnmanaged("bea", "two", "MapReduce", "blue");
    kill(first, "bea");
    long endedAt = app(first).get("finishedTime").asLong();
    await().until(() -> ids("finishedTimeBegin=" + endedAt), List.of(first)::equals);

    assertThat(ids("queue=default")).containsExactly(second, first);
    assertThat(ids("queue=absent")).isEmpty();
    assertThat(ids("limit=1")).containsExactly(second);
    assertThat(ids("states=killed,failed")).containsExactly(first);
    assertThat(ids("state=ACCEPTED&states=NEW")).containsExactly(second);
    assertThat(ids("finalStatus=UNDEFINED")).containsExactly(second);
    assertThat(ids("applicationTypes=SPARK")).containsExactly(first);
    assertThat(ids("applicationTags=BLUE&applicationTags=green")).containsExactly(second);
    assertThat(ids("name=one")).containsExactly(first);
    assertThat(ids("startedTimeEnd=1")).isEmpty();
    kill(second, "bea");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      GET  | /apps/x                          |                          | 400 | is not an application id
      GET  | /apps/application_1_1            |                          | 404 | application_1_0001
      GET  | /apps?states=x                   |                          | 400 | must be one of [NEW,
      GET  | /apps?limit=0                    |                          | 400 | from 1 up
      GET  | /apps?startedTimeBegin=5&startedTimeEnd=4 |                 | 400 | startedTimeEnd
      GET  | /nodes/x:1                       |                          | 404 | x:1 is not in the cluster
      PUT  | /apps/application_1_1/state      | {"state":"KILLED"}       | 404 | application_1_0001
      POST | /apps                            | <xml/>                   | 400 | not valid JSON, at line 1
      POST | /apps                            | {}                       | 400 | lacks application-id
      POST | /apps | {"application-id":"application_1_1"}                | 400 | did not issue
      POST | /apps | {"application-id":"application_1_1","resource":{"memory":"lots"}} | 400 | resource.memory must be a whole number
      POST | /apps | {"application-id":"application_1_1","am-container-spec":{"environment":{"A":"b"}}} | 400 | environment must be of the form
      """)
  void badRequestsGetYarnsErrorWithTheCause(
      String method, String path, String body, int status, String words) throws Exception {
    HttpResponse<String> reply = send(method, path, requireNonNullElse(body, ""));
    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(JSON.readTree(reply.body()).at("/RemoteException/message").asText()).contains(words);
  }

  @Test
  void theStockClientsNameTravelsInACookie() throws Exception {
    String id = submitUnmanaged("cy", "mine", "YARN", "");
    URL url =
        URI.create(
                "http://"
                    + manager.conf().get(Endpoint.WEB.key())
                    + ROOT
                    + "/apps/"
                    + id
                    + "/appattempts")
            .toURL();
    assertThat(
            manager.<Integer>as(
                "cy",
                () ->
                    new DelegationTokenAuthenticatedURL(new PseudoDelegationTokenAuthenticator())
                        .openConnection(url, new DelegationTokenAuthenticatedURL.Token())
                        .getResponseCode()))
        .isEqualTo(200);
    kill(id, "cy");
  }

  @Test
  void changesAndRefusalsAreAuditedOneLineEachWithinTheLimit() throws Exception {
    Path audit = manager.data.manager().resolve("audit");
    String id = submitUnmanaged("dee", "two\\nlines\\u001b", "YARN", "");
    assertThat(kill(id, "mallory").statusCode()).isEqualTo(403);
    assertThat(
            send("PUT", "/apps/" + id + "/state?user.name=dee", "{\"state\":\"RUNNING\"}").body())
        .contains("state must be KILLED");
    YarnClient dee = manager.client("dee");
    ApplicationId app = ApplicationId.fromString(id);
    dee.updateApplicationPriority(app, Priority.newInstance(3));
    assertThatThrownBy(() -> dee.moveApplicationAcrossQueues(app, "absent"))
        .isInstanceOf(YarnException.class);
    dee.killApplication(app);
    manager.http("POST", "/api/v1/queues/reload?user.name=dee", null, "");

    List<String> lines = new ArrayList<>();
    for (String name : List.of("audit.log.1", "audit.log")) {
      for (String line :
          Files.exists(audit.resolve(name))
              ? Files.readAllLines(audit.resolve(name))
              : List.<String>of()) {
        assertThat(line).matches("[ -~]+");
        JsonNode entry = JSON.readTree(line);
        lines.add(
            Stream.of("user", "via", "from", "action", "target", "result")
                .map(field -> entry.get(field).asText())
                .collect(Collectors.joining(" ")));
      }
    }
    assertThat(lines)
        .endsWith(
            "dee http 127.0.0.1 submit " + id + " done",
            "mallory http 127.0.0.1 kill " + id + " denied",
            "dee rpc 127.0.0.1 set-priority " + id + " done",
            "dee rpc 127.0.0.1 move " + id + " refused",
            "dee rpc 127.0.0.1 kill " + id + " done",
            "dee http 127.0.0.1 reload-queues  denied");

    for (int i = 0; i < 30; i++) {
      kill(id, "x".repeat(2000));
    }
    try (Stream<Path> files = Files.list(audit)) {
      assertThat(files).hasSize(2).allMatch(file -> file.toFile().length() <= 16 << 10);
    }
  }

  @Test
  void aggregationHasSucceededOnlyWhenTheNodeSaysSo() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(row("*", 1));
    worker.run(master.awaitGranted(1).get(0).getId());
    YarnClient client = manager.client();
    Callable<LogAggregationStatus> status =
        () -> client.getApplicationReport(master.app()).getLogAggregationStatus();
    report(master, LogAggregationStatus.NOT_START);
    assertThat(status.call()).isEqualTo(LogAggregationStatus.NOT_START);
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    await()
        .until(
            () -> manager.json("/api/v1/apps/" + master.app() + "/logs").get("ended").asBoolean());
    assertThat(status.call()).isEqualTo(LogAggregationStatus.RUNNING);
    report(master, LogAggregationStatus.SUCCEEDED);
    assertThat(status.call()).isEqualTo(LogAggregationStatus.SUCCEEDED);
  }

  private void report(RawMaster master, LogAggregationStatus status) {
    worker.beforeHeartbeat =
        request ->
            request.setLogAggregationReportsForApps(
                List.of(LogAggregationReport.newInstance(master.app(), status, "")));
    int before = worker.heartbeats();
    await().until(() -> worker.heartbeats() > before + 1);
    worker.beforeHeartbeat = request -> {};
  }

  private JsonNode assertUsage(String id, String user, int memoryMb, int containers)
      throws Exception {
    JsonNode rest =
        JSON.readTree(send("GET", "/apps/" + id + "?user.name=" + user, "").body()).get("app");
    ApplicationResourceUsageReport rpc =
        manager
            .client(user)
            .getApplicationReport(ApplicationId.fromString(id))
            .getApplicationResourceUsageReport();
    assertThat(rest.get("allocatedMB").asLong())
        .isEqualTo(rpc.getUsedResources().getMemorySize())
        .isEqualTo(memoryMb);
    assertThat(rest.get("runningContainers").asInt())
        .isEqualTo(rpc.getNumUsedContainers())
        .isEqualTo(containers);
    return rest;
  }

  private String submitUnmanaged(String user, String name, String type, String tag)
      throws Exception {
    String id = newId();
    HttpResponse<String> reply =
        send(
            "POST",
            "/apps?user.name=" + user,
            """
        {"application-id": "%s", "unmanaged-AM": true, "application-name": "%s",
         "application-type": "%s", "application-tags": {"tag": "%s"}}"""
                .formatted(id, name, type, tag));
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(202);
    return id;
  }

  private List<String> ids(String filter) throws Exception {
    return manager.json(ROOT + "/apps?user=bea&" + filter).findValuesAsText("id");
  }

  private JsonNode app(String id) throws Exception {
    return manager.json(ROOT + "/apps/" + id).get("app");
  }

  private String newId() throws Exception {
    return JSON.readTree(send("POST", "/apps/new-application", "").body())
        .get("application-id")
        .asText();
  }

  private HttpResponse<String> kill(String id, String user) throws Exception {
    return send("PUT", "/apps/" + id + "/state?user.name=" + user, "{\"state\":\"KILLED\"}");
  }

  private HttpResponse<String> send(String method, String path, String body) throws Exception {
    return manager.http(method, ROOT + path, null, body);
  }
}
