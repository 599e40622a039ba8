package dev.bobbin.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;
import org.apache.hadoop.yarn.server.utils.BuilderUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a site's scripts and monitors call, beyond applications and nodes. */
class SiteToolsTest {
  private static final String REST = "/ws/v1/cluster";

  @TempDir Path directory;

  @Test
  void queuesAreEditedInJsonOrXmlAndLastUntilTheyAreFormatted() throws Exception {
    try (TestManager manager = new TestManager(directory, ManagerKeys.QUEUE_STORE.key(), "zk")) {
      String add =
          """
          {"add-queue": {"queue-name": "root.etl", "params": {"entry": {"key": "capacity", "value": "%s"}}},
           "update-queue": [{"queue-name": "root.default", "params": {"entry": [{"key": "capacity", "value": "60"}]}}]}""";
      assertThat(send(manager, "PUT", "/scheduler-conf", add.formatted(30)).body())
          .contains("add up to 90.0%", "unchanged");
      assertThat(send(manager, "PUT", "/scheduler-conf", "{\"add-queues\": []}").statusCode())
          .isEqualTo(400);
      assertThat(send(manager, "POST", "/scheduler-conf/validate", add.formatted(40)).body())
          .contains("default,etl");
      assertThat(manager.client().getQueueInfo("etl")).isNull();
      assertThat(send(manager, "PUT", "/scheduler-conf", add.formatted(40)).statusCode())
          .isEqualTo(200);
      String stop =
          "<sched-conf><update-queue><queue-name>root.etl</queue-name><params><entry><key>state</key><value>STOPPED</value></entry></params></update-queue></sched-conf>";
      assertThat(
              call(
                      manager,
                      "PUT",
                      "/scheduler-conf",
                      Map.of("Content-Type", "application/xml"),
                      stop.replace("params", "param"))
                  .status)
          .isEqualTo(400);
      assertThat(
              call(
                      manager,
                      "PUT",
                      "/scheduler-conf",
                      Map.of("Content-Type", "application/xml"),
                      stop)
                  .text())
          .isEqualTo("The queues are changed.");
      manager.restart();
      assertThat(manager.client().getQueueInfo("etl").getQueueState())
          .isEqualTo(QueueState.STOPPED);
      assertThat(
              manager.json(REST + "/scheduler-conf/version").at("/configversion/versionID").asInt())
          .isEqualTo(3);
      assertThat(manager.http("POST", "/api/v1/queues/reload").body())
          .contains("a reload would undo that");
      assertThat(manager.get(REST + "/scheduler-conf/format").statusCode()).isEqualTo(200);
      assertThat(manager.client().getQueueInfo("etl")).isNull();
    }
  }

  @Test
  void serviceAclsKeepUsersAndHostsOutAndAreReadAgain() throws Exception {
    policy(
        "security.applicationclient.protocol.acl",
        "bob staff",
        "security.applicationclient.protocol.acl.blocked",
        "joe",
        "security.resourcetracker.protocol.acl",
        "yarn");
    try (TestManager manager =
        new TestManager(
            directory,
            "bobbin.auth",
            "simple",
            CommonKeys.SERVICE_ACLS.key(),
            "true",
            "hadoop.user.group.static.mapping.overrides",
            "ann=staff;bob=;joe=staff;eve=")) {
      manager.worker("h1", 1);
      assertThat(manager.client("ann").getNodeReports()).hasSize(1);
      assertThat(manager.client("bob").getNodeReports()).hasSize(1);
      for (String user : List.of("joe", "eve")) {
        assertThatThrownBy(manager.client(user)::getNodeReports)
            .hasMessageContaining(
                "User " + user + " is not authorized for ApplicationClientProtocol");
      }
      policy("security.applicationclient.protocol.hosts.blocked", "127.0.0.0/8");
      assertThat(
              manager.<Integer>as(
                  TestManager.OWNER,
                  () ->
                      ToolRunner.run(
                          new RMAdminCLI(manager.conf()), new String[] {"-refreshServiceAcl"})))
          .isZero();
      assertThatThrownBy(manager.client("eve")::getNodeReports)
          .hasMessageContaining("Host 127.0.0.1 is not authorized");
    }
  }

  @Test
  void aDelegationTokenIsGotRenewedAndCancelled() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      String token =
          new ObjectMapper()
              .readTree(
                  send(
                          manager,
                          "POST",
                          "/delegation-token",
                          "{\"renewer\": \"%s\"}".formatted(TestManager.OWNER))
                      .body())
              .path("token")
              .asText();
      assertThat(manager.http("GET", REST + "/userinfo", token, "").body())
          .contains("\"requestedUser\":\"%s\"".formatted(TestManager.OWNER));
      assertThat(
              manager
                  .http("POST", REST + "/delegation-token", token, "{\"renewer\": \"x\"}")
                  .body())
          .contains("this call has neither");
      Map<String, String> header = Map.of("Hadoop-YARN-RM-Delegation-Token", token);
      assertThat(call(manager, "POST", "/delegation-token/expiration", header, "").text())
          .matches("\\{\"expiration-time\":\\d{13}}");
      assertThat(call(manager, "DELETE", "/delegation-token", header, null).status).isEqualTo(200);
      assertThat(call(manager, "POST", "/delegation-token/expiration", header, "").text())
          .contains("was revoked");
      assertThat(manager.http("GET", REST + "/userinfo", token, "").statusCode()).isEqualTo(401);
    }
  }

  @Test
  void beansAndTheSchedulersReplyHaveMastersAndUsersUse() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      FakeWorker worker = manager.worker("localhost", 8);
      YarnClient client = manager.client();
      RawMaster master =
          new RawMaster(
              manager.conf(),
              worker.masterToken(
                  client.submitApplication(TestManager.managed(client, "default", 2)), 1));
      master.register();
      master.ask(RawMaster.row("*", 3, 4));
      master.awaitGranted(1);
      JsonNode leaf =
          manager.json(REST + "/scheduler").at("/scheduler/schedulerInfo/queues/queue/0");
      assertThat(
              Stream.of(
                  "/usedAMResource",
                  "/userAMResourceLimit",
                  "/users/user/0/resourcesUsed",
                  "/users/user/0/AMResourceUsed"))
          .map(field -> leaf.at(field + "/memory").asInt())
          .containsExactly(2048, 4096, 6144, 2048);
      JsonNode bean =
          manager
              .json("/jmx?qry=Hadoop:service=ResourceManager,name=QueueMetrics,q0=root,q1=default")
              .at("/beans/0");
      assertThat(
              Stream.of(
                  "AllocatedMB",
                  "AvailableMB",
                  "PendingContainers",
                  "AggregateContainersAllocated",
                  "UsedAMResourceMB",
                  "ActiveUsers"))
          .map(name -> bean.path(name).asInt(-1))
          .containsExactly(6144, 2048, 2, 2, 2048, 1);
      assertThat(
              ManagementFactory.getPlatformMBeanServer()
                  .getAttribute(
                      new ObjectName("Hadoop:service=ResourceManager,name=ClusterMetrics"),
                      "NumActiveNMs"))
          .isEqualTo(1);
      assertThat(manager.get(REST + "/scheduler-conf").body())
          .contains(ManagerKeys.QUEUE_STORE.key());
    }
  }

  @Test
  void oldAggregatesAreDeletedButNotARunningApplicationsDirectory() throws Exception {
    Path remote = directory.resolve("remote");
    try (TestManager manager =
        new TestManager(
            directory,
            CommonKeys.AGGREGATION.key(),
            "true",
            CommonKeys.REMOTE_LOG_DIR.key(),
            remote.toUri().toString(),
            ManagerKeys.AGGREGATE_RETENTION.key(),
            "3600",
            ManagerKeys.AGGREGATE_CHECKS.key(),
            "1")) {
      Path draft = Files.createDirectories(directory.resolve("draft/ann/bucket-logs-tfile/0001"));
      String running = manager.master("default").app().toString();
      for (String app : List.of(running, "application_1_0001", "application_2_0001")) {
        Path file = Files.createFile(Files.createDirectory(draft.resolve(app)).resolve("host_1"));
        FileTime time =
            FileTime.from(Instant.now().minusSeconds(app.equals("application_2_0001") ? 60 : 7200));
        Files.setLastModifiedTime(Files.setLastModifiedTime(file, time).getParent(), time);
      }
      Path bucket =
          Files.move(directory.resolve("draft"), remote).resolve("ann/bucket-logs-tfile/0001");
      await()
          .until(
              () ->
                  Files.notExists(bucket.resolve("application_1_0001"))
                      && Files.notExists(bucket.resolve(running + "/host_1")));
      assertThat(bucket.resolve(running)).isDirectory();
      assertThat(bucket.resolve("application_2_0001/host_1")).exists();
    }
  }

  @Test
  void anApplicationsPatternsForLogsAreCheckedAndReachItsContainers() throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      manager.worker("h1", 8);
      YarnClient client = manager.client();
      ApplicationSubmissionContext context = TestManager.unmanaged(client, "default");
      context.setLogAggregationContext(LogAggregationContext.newInstance("(", null));
      assertThatThrownBy(() -> client.submitApplication(context))
          .hasMessageContaining("\"(\" for logs is not a regular expression");
      context.setLogAggregationContext(
          LogAggregationContext.newInstance(null, "gc", "rolled", null));
      RawMaster master = manager.master(client, context);
      master.ask(RawMaster.row("*", 1));
      LogAggregationContext got =
          BuilderUtils.newContainerTokenIdentifier(
                  master.awaitGranted(1).get(0).getContainerToken())
              .getLogAggregationContext();
      assertThat(
              List.of(
                  got.getIncludePattern(),
                  got.getExcludePattern(),
                  got.getRolledLogsIncludePattern(),
                  got.getRolledLogsExcludePattern()))
          .containsExactly("", "gc", "rolled", "");
    }
  }

  private void policy(String... keysAndValues) throws IOException {
    Files.writeString(
        Files.createDirectories(directory.resolve("conf")).resolve("hadoop-policy.xml"),
        "<configuration>"
            + "<property><name>%s</name><value>%s</value></property>"
                .repeat(keysAndValues.length / 2)
                .formatted((Object[]) keysAndValues)
            + "</configuration>");
  }

  private static HttpResponse<String> send(
      TestManager manager, String method, String path, String body) throws Exception {
    return manager.http(
        method, REST + path, manager.token(manager.data.clientToken()).encodeToUrlString(), body);
  }

  private static HttpCall.Answer call(
      TestManager manager, String method, String path, Map<String, String> headers, String body)
      throws IOException {
    Map<String, String> all = new HashMap<>(headers);
    all.put(
        "Authorization", "Bearer " + manager.token(manager.data.clientToken()).encodeToUrlString());
    return new HttpCall(method, REST + path, all, body)
        .sendTo(manager.conf().get(Endpoint.WEB.key()));
  }
}
