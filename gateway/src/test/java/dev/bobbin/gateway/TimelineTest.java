package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.gateway.timeline.TimelineWrites;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.Auth;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.CollectorInfo;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.timelineservice.TimelineEntity;
import org.apache.hadoop.yarn.api.records.timelineservice.TimelineEvent;
import org.apache.hadoop.yarn.api.records.timelineservice.TimelineMetric;
import org.apache.hadoop.yarn.api.records.timelineservice.TimelineMetricOperation;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.apache.hadoop.yarn.util.timeline.TimelineEntityV2Converter;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The collector's data, through allocate, heartbeats and the reader. */
class TimelineTest {
  private static final String ROOT = "/ws/v2/timeline";
  private static TestManager manager;
  private static FakeWorker worker;
  private static YarnClient client;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    manager =
        new TestManager(directory, "yarn.timeline-service.app-collector.linger-period.ms", "300");
    worker = manager.worker("localhost", 64);
    client = manager.client();
  }

  @AfterAll
  static void stop() throws Exception {
    manager.close();
  }

  @Test
  void aManagedMasterAndEveryNodeThatRunsItLearnTheStampedCollector() throws Exception {
    ApplicationId id = client.submitApplication(TestManager.managed(client, "default", 1));
    RawMaster master = new RawMaster(manager.conf(), worker.masterToken(id, 1));
    master.register();
    CollectorInfo info = collector(master);
    assertThat(info.getCollectorAddr()).isEqualTo(manager.conf().get(Endpoint.WEB.key()));
    assertThat(info.getCollectorToken().getKind()).isEqualTo("TIMELINE_DELEGATION_TOKEN");
    try (FakeWorker other = manager.worker("other", 1)) {
      master.ask(row("other", 1));
      other.run(master.awaitGranted(1).get(0).getId());
      await().until(() -> known(other, id) != null && known(worker, id) != null);
      assertThat(known(other, id).getCollectorToken()).isEqualTo(info.getCollectorToken());
      assertThat(known(other, id).getVersion()).isEqualTo(1);
      assertThat(known(other, id).getRMIdentifier())
          .isGreaterThanOrEqualTo(id.getClusterTimestamp());

      other.beforeHeartbeat =
          request ->
              request.setRegisteringCollectors(
                  Map.of(id, AppCollectorData.newInstance(id, "other:9999")));
      master.pollUntil(
          () -> master.last.getCollectorInfo().getCollectorAddr().equals("other:9999"));
      await()
          .until(() -> known(worker, id).getVersion() == 2 && known(other, id).getVersion() == 2);
      other.beforeHeartbeat = request -> {};
      client.killApplication(id);
      await().until(() -> known(other, id) == null && known(worker, id) == null);
    }
  }

  @Test
  void repeatedWritesMergeAndReadBackAsYarnsOwnRecords() throws Exception {
    RawMaster master = manager.master("default");
    TimelineEntity first = entity("TASK", "t1", 100, 5, TimelineMetricOperation.SUM);
    first.addInfo("kept", List.of(1, 2));
    first.addInfo("state", "running");
    first.addRelatesToEntity("JOB", "j1");
    TimelineEntity second = entity("TASK", "t1", 200, 7, TimelineMetricOperation.SUM);
    second.setCreatedTime(null);
    second.addInfo("state", "done");
    second.addConfig("a.b", "c");
    second.addRelatesToEntity("JOB", "j2");
    assertThat(put(master, first).statusCode()).isEqualTo(200);
    assertThat(put(master, second, second).statusCode()).isEqualTo(200);

    TimelineEntity merged =
        new ObjectMapper()
            .readValue(
                manager.get(app(master) + "/entities/TASK/t1?fields=ALL&metricslimit=10").body(),
                TimelineEntity.class);
    assertThat(merged.getCreatedTime()).isEqualTo(100);
    assertThat(merged.getInfo())
        .containsEntry("kept", List.of(1, 2))
        .containsEntry("state", "done");
    assertThat(merged.getConfigs()).containsEntry("a.b", "c");
    assertThat(merged.getRelatesToEntities()).containsEntry("JOB", Set.of("j1", "j2"));
    assertThat(merged.getEvents())
        .extracting(TimelineEvent::getTimestamp)
        .containsExactly(200L, 100L);
    assertThat(merged.getEvents().first().getInfo()).containsEntry("value", 7);
    assertThat(merged.getMetrics().iterator().next().getValues())
        .containsExactly(Map.entry(200L, 7), Map.entry(100L, 5));
    assertThat(manager.json(app(master) + "/entities/TASK/t1").path("events")).isEmpty();
    assertThat(
            manager
                .json(app(master) + "/entities/TASK/t1?fields=metrics&metricstimeend=150")
                .at("/metrics/0/values")
                .toString())
        .isEqualTo("{\"100\":5}");
  }

  @Test
  void listsArePagedAndFiltered() throws Exception {
    RawMaster master = manager.master("default");
    for (int i = 1; i <= 4; i++) {
      TimelineEntity entity = entity("TASK", "t!" + i, i * 100L, i, TimelineMetricOperation.NOP);
      entity.setIdPrefix(-i);
      entity.addInfo("parity", i % 2 == 0 ? "even" : "odd");
      entity.addConfig("c" + i, "x");
      entity.addIsRelatedToEntity("JOB", "j" + i);
      put(master, entity);
    }
    String tasks = app(master) + "/entities/TASK?";
    assertThat(ids(tasks + "limit=3")).containsExactly("t!4", "t!3", "t!2");
    assertThat(
            ids(
                tasks
                    + "fromid="
                    + encoded(manager.json(tasks + "limit=3").at("/2/info/FROM_ID").asText())))
        .containsExactly("t!2", "t!1");
    assertThat(ids(tasks + "createdtimestart=200&createdtimeend=300"))
        .containsExactly("t!3", "t!2");
    assertThat(ids(tasks + "infofilters=" + encoded("parity eq even")))
        .containsExactly("t!4", "t!2");
    assertThat(ids(tasks + "metricfilters=" + encoded("(rows gt 1 AND rows lt 3) OR rows ge 4")))
        .containsExactly("t!4", "t!2");
    assertThat(ids(tasks + "conffilters=" + encoded("c1 ne x")))
        .containsExactly("t!4", "t!3", "t!2");
    assertThat(ids(tasks + "conffilters=" + encoded("c1 ene y"))).containsExactly("t!1");
    assertThat(ids(tasks + "eventfilters=" + encoded("!(E100,E200)")))
        .containsExactly("t!4", "t!3");
    assertThat(ids(tasks + "isrelatedto=JOB:j3")).containsExactly("t!3");
    assertThat(manager.json(tasks + "confstoretrieve=c4").findValues("configs").toString())
        .isEqualTo("[{\"c4\":\"x\"}, {}, {}, {}]");
    assertThat(
            manager
                .json(
                    ROOT + "/entity-uid/" + encoded(manager.json(tasks).at("/0/info/UID").asText()))
                .path("id")
                .asText())
        .isEqualTo("t!4");
    for (String bad :
        List.of(
            "limit=0",
            "limit=x",
            "fields=nope",
            "fromid=x",
            "infofilters=" + encoded("a gt 1"),
            "metricfilters=" + encoded("(".repeat(100)))) {
      assertThat(manager.get(tasks + bad).statusCode()).as(bad).isEqualTo(400);
    }
  }

  @Test
  void metricsAddUpPerApplicationAndPerFlowRun() throws Exception {
    RawMaster last = null;
    for (int rows : new int[] {10, 20}) {
      ApplicationSubmissionContext context = TestManager.unmanaged(client, "default");
      context.setApplicationTags(
          Set.of("TIMELINE_FLOW_NAME_TAG:nightly", "TIMELINE_FLOW_RUN_ID_TAG:42"));
      last = manager.master(client, context);
      put(
          last,
          entity("TASK", "a", 1, 999, TimelineMetricOperation.SUM),
          entity("TASK", "a", 2, rows, TimelineMetricOperation.SUM),
          entity("TASK", "b", 2, 1, TimelineMetricOperation.SUM));
    }
    assertThat(manager.json(app(last) + "?fields=METRICS").at("/metrics/0/values/2").asInt())
        .isEqualTo(21);
    String flow = ROOT + "/clusters/yarn_cluster/users/" + TestManager.OWNER + "/flows/nightly";
    assertThat(manager.json(flow + "/runs/42").at("/metrics/0/values/2").asInt()).isEqualTo(32);
    assertThat(ids(flow + "/runs")).containsExactly(TestManager.OWNER + "@nightly/42");
    assertThat(ids(flow + "/runs/42/apps")).hasSize(2).first().isEqualTo(last.app().toString());
    assertThat(
            ids(
                flow
                    + "/apps?fromid="
                    + encoded(manager.json(flow + "/apps").at("/1/info/FROM_ID").asText())))
        .hasSize(1);
    assertThat(ids(ROOT + "/flows")).anyMatch(id -> id.endsWith("@nightly"));
    assertThat(ids(ROOT + "/flows?daterange=-20000101")).isEmpty();
  }

  @Test
  void bobbinPublishesTheApplicationItsAttemptsAndItsContainers() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(row("localhost", 1, 2));
    ContainerId container = master.awaitGranted(1).get(0).getId();
    assertThat(ids(app(master) + "/appattempts/" + master.attempt + "/containers"))
        .containsExactly(container.toString());
    worker.exit(container, 4, "why");
    master.pollUntil(() -> !master.completed.isEmpty());
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    ContainerReport report =
        TimelineEntityV2Converter.convertToContainerReport(
            new ObjectMapper()
                .readValue(
                    manager.get(app(master) + "/containers/" + container + "?fields=ALL").body(),
                    TimelineEntity.class),
            null,
            "");
    assertThat(report.getContainerExitStatus()).isEqualTo(4);
    assertThat(report.getAllocatedResource().getMemorySize()).isEqualTo(2048);
    assertThat(
            manager
                .json(app(master) + "?fields=INFO")
                .at("/info/YARN_APPLICATION_FINAL_STATUS")
                .asText())
        .isEqualTo("SUCCEEDED");
    assertThat(manager.json(app(master) + "/entity-types").toString())
        .isEqualTo("[\"YARN_APPLICATION_ATTEMPT\",\"YARN_CONTAINER\"]");
  }

  @Test
  void badWritesAreRefusedWithTheirStatus() throws Exception {
    RawMaster master = manager.master("default");
    String token = token(collector(master));
    String empty = "{\"entities\":[]}";
    assertThat(put(manager, master.app(), null, empty).statusCode()).isEqualTo(401);
    assertThat(
            put(
                    manager,
                    master.app(),
                    manager.token(manager.data.clientToken()).encodeToUrlString(),
                    empty)
                .statusCode())
        .isEqualTo(401);
    assertThat(put(manager, manager.master("default").app(), token, empty).statusCode())
        .isEqualTo(403);
    assertThat(manager.http("GET", app(master), token, "").statusCode()).isEqualTo(401);
    for (String bad :
        List.of(
            "",
            "{",
            "[]",
            empty + "x",
            "{\"entities\":[{}]}",
            "{\"entities\":" + "[".repeat(5000),
            "{\"entities\":[{\"type\":\"T\",\"id\":\"stored-never\"},{\"type\":\"T\",\"id\":\"i\",\"metrics\":[{\"id\":\"m\",\"values\":{\"1\":\"x\"}}]}]}")) {
      assertThat(put(manager, master.app(), token, bad).statusCode())
          .as("%.60s", bad)
          .isEqualTo(400);
    }
    assertThat(ids(app(master) + "/entities/T")).isEmpty();
    assertThat(
            put(manager, master.app(), token, " ".repeat(TimelineWrites.MAX_BYTES + 1))
                .statusCode())
        .isEqualTo(413);
    assertThat(put(manager, master.app(), token, empty).statusCode()).isEqualTo(200);
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    await().until(() -> put(manager, master.app(), token, empty).statusCode() == 403);
  }

  @Test
  void underSimpleAuthThereIsNoTokenAndViewAclsAndRetentionApply(@TempDir Path directory)
      throws Exception {
    try (TestManager simple =
        new TestManager(
            directory,
            Auth.KEY,
            "simple",
            "yarn.timeline-service.ttl-ms",
            "200",
            "yarn.timeline-service.app-collector.linger-period.ms",
            "1")) {
      YarnClient ann = simple.client("ann");
      ApplicationSubmissionContext context = TestManager.unmanaged(ann, "default");
      context.getAMContainerSpec().setApplicationACLs(Map.of(ApplicationAccessType.VIEW_APP, "cy"));
      RawMaster master = simple.master(ann, context);
      assertThat(collector(master).getCollectorToken()).isNull();
      String write = ROOT + "/entities?subappwrite=true&appid=" + master.app() + "&user.name=";
      String body = "{\"entities\":[{\"type\":\"T\",\"id\":\"i\"}]}";
      assertThat(simple.http("PUT", write + "bob", null, body).statusCode()).isEqualTo(403);
      assertThat(simple.http("PUT", write + "ann", null, body).statusCode()).isEqualTo(200);
      assertThat(
              simple.http("GET", app(master) + "/entities/T?user.name=bob", null, "").statusCode())
          .isEqualTo(403);
      for (String list : List.of("/flows", "/users/ann/entities/T")) {
        assertThat(simple.http("GET", ROOT + list + "?user.name=bob", null, "").body())
            .isEqualTo("[]");
        assertThat(simple.http("GET", ROOT + list + "?user.name=cy", null, "").body())
            .contains("ann");
      }
      master.finish(FinalApplicationStatus.SUCCEEDED, "");
      await().until(() -> simple.get(app(master)).body().contains("older than the retention"));
      assertThat(simple.json(ROOT + "/users/ann/entities/T")).isEmpty();
    }
  }

  private static CollectorInfo collector(RawMaster master) {
    master.pollUntil(() -> master.last.getCollectorInfo() != null);
    return master.last.getCollectorInfo();
  }

  private static AppCollectorData known(FakeWorker node, ApplicationId app) {
    return node.collectors.get(app);
  }

  private static TimelineEntity entity(
      String type, String id, long at, int rows, TimelineMetricOperation operation) {
    TimelineEntity entity = new TimelineEntity();
    entity.setType(type);
    entity.setId(id);
    entity.setCreatedTime(at);
    TimelineEvent event = new TimelineEvent();
    event.setId("E" + at);
    event.setTimestamp(at);
    event.addInfo("value", rows);
    entity.addEvent(event);
    TimelineMetric metric = new TimelineMetric();
    metric.setId("rows");
    metric.setRealtimeAggregationOp(operation);
    metric.addValue(at, rows);
    entity.addMetric(metric);
    return entity;
  }

  private static String token(CollectorInfo info) throws IOException {
    return ConverterUtils.convertFromYarn(info.getCollectorToken(), (Text) null)
        .encodeToUrlString();
  }

  private static HttpResponse<String> put(RawMaster master, TimelineEntity... entities)
      throws Exception {
    return put(
        manager,
        master.app(),
        token(collector(master)),
        new ObjectMapper().writeValueAsString(Map.of("entities", entities)));
  }

  private static HttpResponse<String> put(
      TestManager to, ApplicationId app, String token, String body) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(
                URI.create(
                    "http://"
                        + to.conf().get(Endpoint.WEB.key())
                        + ROOT
                        + "/entities?appid="
                        + app))
            .PUT(HttpRequest.BodyPublishers.ofString(body));
    if (token != null) {
      request.header("X-Hadoop-Delegation-Token", token);
    }
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .build()
        .send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private static String app(RawMaster master) {
    return ROOT + "/apps/" + master.app();
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  private static List<String> ids(String path) throws Exception {
    List<String> ids = new ArrayList<>();
    manager.json(path).forEach(entity -> ids.add(entity.path("id").asText()));
    return ids;
  }
}
