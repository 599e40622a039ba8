package dev.bobbin.peer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Bobbin and a stock ResourceManager load the same queue files, and take the same submissions. */
@Tag("long")
class StockQueuesTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String REFUSED = "refused";
  private static final Map<String, String> SITE =
      Map.of(
          "yarn.acl.enable", "true",
          "yarn.admin.acl", "boss",
          "hadoop.user.group.static.mapping.overrides",
              "ann=guests,etl;bob=staff;joe=etl;eve=guests;c.d=staff;boss=wheel");

  private static final String CAPACITY =
      """
      maximum-applications=10
      maximum-am-resource-percent=100
      max-parallel-apps=6
      root.acl_submit_applications=nobody
      root.acl_administer_queue=boss
      root.queues=default,etl,empty,users,teams
      root.default.capacity=20
      root.default.maximum-capacity=10
      root.default.acl_submit_applications=*
      root.default.maximum-applications=-1
      root.etl.capacity=10
      root.etl.acl_submit_applications= etl
      root.etl.ordering-policy=org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FairOrderingPolicy
      root.etl.max-parallel-apps=2
      root.empty.acl_submit_applications=*
      root.users.capacity=40
      root.users.acl_submit_applications= staff
      root.users.auto-create-child-queue.enabled=true
      root.users.leaf-queue-template.capacity=50
      root.users.leaf-queue-template.user-limit-factor=2
      root.teams.capacity=30
      root.teams.acl_submit_applications=*
      root.teams.auto-queue-creation-v2.enabled=true
      root.teams.auto-queue-creation-v2.leaf-template.maximum-applications=3
      root.teams.*.auto-queue-creation-v2.leaf-template.maximum-applications=4
      queue-mappings=u:ann:%secondary_group,g:staff:root.users.%user,u:%user:%user,u:eve:etl
      """;

  private static final String FAIR =
      """
      <allocations>
        <queueMaxAppsDefault>9</queueMaxAppsDefault>
        <queue name="root">
          <aclSubmitApps>nobody</aclSubmitApps>
          <aclAdministerApps>boss</aclAdministerApps>
          <queue name="etl"><maxRunningApps>2</maxRunningApps><aclSubmitApps> etl</aclSubmitApps></queue>
          <queue name="staff" type="parent"><aclSubmitApps> staff</aclSubmitApps></queue>
          <queue name="rest"><allowPreemptionFrom>false</allowPreemptionFrom><aclSubmitApps>*</aclSubmitApps></queue>
        </queue>
        <queuePlacementPolicy>
          <rule name="specified" create="false"/>
          <rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule>
          <rule name="secondaryGroupExistingQueue" create="false"/>
          <rule name="default" queue="rest"/>
        </queuePlacementPolicy>
      </allocations>
      """;

  @TempDir Path directory;

  @Test
  void capacityScheduler() throws Exception {
    Configuration file = new Configuration(false);
    CAPACITY
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> file.set("yarn.scheduler.capacity." + pair[0], pair[1]));
    try (OutputStream out = Files.newOutputStream(conf().resolve("capacity-scheduler.xml"))) {
      file.writeXml(out);
    }

    Map<String, String> seen =
        compare(
            Map.of(),
            List.of(
                "ann default",
                "ann root.etl",
                "bob default",
                "c.d root.default",
                "c.d default",
                "bob etl",
                "eve default",
                "eve empty",
                "eve root.users.eve",
                "eve root.teams.x",
                "eve root.teams.y.z",
                "eve root.teams.a.b.c",
                "eve root.teams.x.y",
                "eve none"),
            List.of(
                "maxApplications",
                "maxParallelApps",
                "userLimitFactor",
                "configuredMaxAMResourceLimit",
                "orderingPolicyInfo"));

    assertThat(seen)
        .containsEntry("bob default", "root.users.bob")
        .containsEntry("eve empty", REFUSED)
        .containsEntry("root.default maxApplications", "2");
  }

  @Test
  void fairScheduler() throws Exception {
    Files.writeString(conf().resolve("fair-scheduler.xml"), FAIR);

    Map<String, String> seen =
        compare(
            Map.of(
                ManagerKeys.SCHEDULER.key(),
                    "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
                ManagerKeys.FAIR_PREEMPTION.key(), "true"),
            List.of(
                "ann default",
                "ann rest",
                "joe default",
                "bob default",
                "c.d none",
                "bob root.etl",
                "eve default",
                "eve staff.bob"),
            List.of("maxApps", "preemptable"));

    assertThat(seen)
        .containsEntry("c.d none", "root.staff.c_dot_d")
        .containsEntry("root.etl maxApps", "2");
  }

  /**
   * Each submission is a user and a queue. Gives where they went, and the leaves' fields
   * afterwards.
   */
  private Map<String, String> compare(
      Map<String, String> settings, List<String> submissions, List<String> fields)
      throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      Map<String, String> site = new HashMap<>(SITE);
      site.putAll(settings);
      String stock = Stock.start(cluster, conf(), site, "resourcemanager.ResourceManager");
      cluster.manager("--conf", conf().toString(), "--auth", "simple");
      Map<String, String> seen = visit(cluster.conf().get(Endpoint.WEB.key()), submissions, fields);

      assertThat(seen).containsExactlyInAnyOrderEntriesOf(visit(stock, submissions, fields));
      return seen;
    }
  }

  private static Map<String, String> visit(
      String address, List<String> submissions, List<String> fields) throws IOException {
    Cluster.patiently()
        .ignoreExceptions()
        .until(() -> call(address, "boss", "GET", "/info", null).toString().contains("ACTIVE"));
    Map<String, String> seen = new TreeMap<>();
    for (String submission : submissions) {
      String[] words = submission.split(" ", 2);
      seen.put(submission, submit(address, words[0], words[1]));
    }
    for (JsonNode queue : leaves(call(address, "boss", "GET", "/scheduler", null))) {
      String path = queue.path(queue.has("queuePath") ? "queuePath" : "queueName").asText();
      fields.forEach(
          field ->
              seen.put(
                  path + " " + field,
                  queue
                      .path(field)
                      .asText()
                      .replaceFirst("(?i)orderingPolicy|\\.0$", "")
                      .toLowerCase(Locale.ROOT)));
    }
    return seen;
  }

  private static List<JsonNode> leaves(JsonNode json) {
    return json.path("type").asText().endsWith("LeafQueueInfo")
        ? List.of(json)
        : Streams.stream(json).flatMap(child -> leaves(child).stream()).toList();
  }

  /** Stock YARN stores some submissions that it refuses, and fails them a moment later. */
  private static String submit(String address, String user, String queue) throws IOException {
    String id =
        call(address, user, "POST", "/apps/new-application", "").path("application-id").asText();
    String body =
        """
        {"application-id": "%s", "queue": "%s", "resource": {"memory": 1024, "vCores": 1},
         "am-container-spec": {"commands": {"command": "true"}}}"""
            .formatted(id, queue);
    if (call(address, user, "POST", "/apps", body).has("RemoteException")) {
      return REFUSED;
    }
    JsonNode app =
        Cluster.patiently()
            .until(
                () -> call(address, user, "GET", "/apps/" + id, null).path("app"),
                report -> report.path("state").asText().matches("ACCEPTED|FAILED"));
    return app.path("state").asText().equals("FAILED") ? REFUSED : app.path("queue").asText();
  }

  private static JsonNode call(String address, String user, String method, String path, String body)
      throws IOException {
    return JSON.readTree(
        new HttpCall(
                method,
                "/ws/v1/cluster" + path + "?user.name=" + user,
                Map.of("Content-Type", "application/json", "Accept", "application/json"),
                body)
            .sendTo(address)
            .body);
  }

  private Path conf() throws IOException {
    return Files.createDirectories(directory.resolve("conf"));
  }
}
