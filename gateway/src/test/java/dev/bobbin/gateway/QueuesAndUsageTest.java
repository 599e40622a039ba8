package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationTimeoutsRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.util.Times;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queues, access and usage reports, through the stock clients. */
class QueuesAndUsageTest {
  private static SharedCluster cluster;
  private static TestManager manager;
  private static YarnClient ann;
  private static YarnClient bob;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    cluster = new SharedCluster(directory);
    manager = cluster.manager;
    ann = manager.client("ann");
    bob = manager.client("bob");
  }

  @AfterAll
  static void stop() throws Exception {
    cluster.close();
  }

  @AfterEach
  void reset() throws Exception {
    cluster.killAll();
    cluster.writeQueues(SharedCluster.QUEUES);
    assertThat(manager.http("POST", "/api/v1/queues/reload").statusCode()).isEqualTo(200);
  }

  @Test
  void aMappedApplicationTakesItsQueuesPriorityAndLifetime() throws Exception {
    ApplicationReport report =
        cluster.report(ann.submitApplication(TestManager.unmanaged(ann, "default")));
    assertThat(report.getQueue()).isEqualTo("root.etl");
    assertThat(report.getPriority().getPriority()).isEqualTo(3);
    assertThat(
            report.getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME).getRemainingTime())
        .isBetween(3000L, 3600L);
  }

  @Test
  void aRefusedSubmissionNamesTheQueuesThatAreOpen() throws Exception {
    assertThatThrownBy(() -> bob.submitApplication(TestManager.unmanaged(bob, "etl")))
        .hasMessageContaining(
            "User bob may not submit to queue \"etl\". Queues you can submit to: default.");
    assertThatThrownBy(() -> manager.master("private"))
        .hasMessageContaining("Queue \"private\" is stopped.");
    assertThatThrownBy(() -> manager.master("root"))
        .hasMessageContaining("only holds other queues");
    reload(SharedCluster.QUEUES + "root.small.maximum-applications=1");
    manager.master("small");
    assertThatThrownBy(() -> manager.master("small"))
        .hasMessageContaining("already holds its limit of 1 applications");
  }

  @Test
  void aQueuesAdministratorMayChangeItsApplicationsAndOthersMayNot() throws Exception {
    ApplicationId app = ann.submitApplication(TestManager.unmanaged(ann, "etl"));
    assertThatThrownBy(() -> bob.killApplication(app))
        .hasMessageContaining("User bob may not change");
    YarnClient lead = manager.client("lead");
    assertThat(lead.updateApplicationPriority(app, Priority.newInstance(9)).getPriority())
        .isEqualTo(9);
    lead.killApplication(app);
    assertThat(cluster.report(app).getDiagnostics()).contains("killed by user lead");
    assertThat(cluster.rmadmin("lead", "-refreshQueues")).isNotZero();
  }

  @Test
  void aMoveLiftsTheOldQueuesLimit() throws Exception {
    RawMaster master = manager.master("small");
    master.ask(row("*", 4));
    master.awaitGranted(2);
    cluster.client.moveApplicationAcrossQueues(master.app(), "etl");
    master.awaitGranted(4);
    QueueInfo etl = cluster.client.getQueueInfo("etl");
    assertThat(List.of(etl.getCapacity(), etl.getCurrentCapacity())).containsExactly(0.25f, 1f);
    assertThat(etl.getApplications())
        .extracting(ApplicationReport::getApplicationId)
        .containsExactly(master.app());
    assertThatThrownBy(() -> cluster.client.moveApplicationAcrossQueues(master.app(), "small"))
        .hasMessageContaining("holds 4 GB");
  }

  @Test
  void anApplicationIsKilledAtTheEndOfItsLifetimeWhichItsQueueCaps() throws Exception {
    ApplicationId capped = manager.master("etl").app();
    Map<ApplicationTimeoutType, String> nextYear =
        Map.of(
            ApplicationTimeoutType.LIFETIME,
            Times.formatISO8601(System.currentTimeMillis() + Duration.ofDays(365).toMillis()));
    assertThat(
            cluster
                .client
                .updateApplicationTimeouts(
                    UpdateApplicationTimeoutsRequest.newInstance(capped, nextYear))
                .getApplicationTimeouts())
        .containsValue(Times.formatISO8601(cluster.report(capped).getStartTime() + 3_600_000));
    ApplicationSubmissionContext context = TestManager.unmanaged(cluster.client, "default");
    context.setApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, 1L));
    manager
        .proxy(TestManager.OWNER, ApplicationClientProtocol.class)
        .submitApplication(SubmitApplicationRequest.newInstance(context));
    await()
        .until(
            () ->
                cluster
                    .report(context.getApplicationId())
                    .getDiagnostics()
                    .contains("end of its lifetime of 1 s"));
  }

  @Test
  void aReloadAppliesAtOnceAndABadFileChangesNothing() throws Exception {
    RawMaster master = manager.master("small");
    master.ask(row("*", 3));
    master.awaitGranted(2);
    String raised = SharedCluster.QUEUES + "root.small.maximum-capacity=50\n";
    cluster.writeQueues(raised + "root.etl.capacity=35");
    assertThat(cluster.rmadmin(TestManager.OWNER, "-refreshQueues")).isNotZero();
    assertThat(manager.http("POST", "/api/v1/queues/reload").body())
        .contains("capacity-scheduler.xml", "add up to 110.0%", "The queues are unchanged.");
    assertThat(cluster.client.getQueueInfo("small").getMaximumCapacity()).isEqualTo(0.125f);
    reload(raised + "node-locality-delay=40");
    master.awaitGranted(3);
    assertThat(manager.http("POST", "/api/v1/queues/reload").body())
        .contains("yarn.scheduler.capacity.node-locality-delay");
  }

  @Test
  void removingABusyQueueLosesNothingAcrossARestart() throws Exception {
    RawMaster master = manager.master("etl");
    master.ask(row("*", 1));
    master.awaitGranted(1);
    reload("root.queues=default\nroot.default.capacity=100");
    manager.restart();
    master.ask(row("*", 1));
    master.awaitGranted(2);
    assertThat(master.completed).isEmpty();
    assertThat(manager.json("/api/v1/queues").get("queues"))
        .anyMatch(
            queue ->
                queue.get("path").asText().equals("root.etl")
                    && queue.get("state").asText().equals("REMOVED")
                    && queue.get("containers").asInt() == 2);
    assertThatThrownBy(() -> manager.master("etl")).hasMessageContaining("does not exist");
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    await()
        .until(
            () ->
                manager.json("/api/v1/queues").at("/queues/0/maximum/memory-mb").asInt()
                        == 16 * 1024
                    && !manager.get("/api/v1/queues").body().contains("root.etl"));
  }

  @Test
  void usageIsTrueInEveryStateAndAddsUpOverAttempts() throws Exception {
    RawMaster blocker = manager.master("default");
    blocker.ask(SharedCluster.strict("localhost", 2));
    blocker.awaitGranted(2);
    ApplicationId app = ann.submitApplication(cluster.managed(ann));
    assertThat(assertUses(app, 0, 0).getMemorySeconds()).isZero();
    cluster.client.killApplication(blocker.app());

    RawMaster first = new RawMaster(manager.conf(), cluster.local.masterToken(app, 1));
    await().untilAsserted(() -> assertUses(app, 1, 1));
    first.register();
    first.ask(row("h3", 1, 3));
    first.awaitGranted(1);
    await()
        .untilAsserted(
            () -> {
              ApplicationResourceUsageReport usage = assertUses(app, 2, 4);
              assertThat(
                      List.of(usage.getQueueUsagePercentage(), usage.getClusterUsagePercentage()))
                  .containsExactly(100f, 25f);
              assertThat(usage.getVcoreSeconds()).isPositive();
            });
    long firstSeconds = usage(app).getMemorySeconds();

    ann.failApplicationAttempt(first.attempt);
    RawMaster second = new RawMaster(manager.conf(), cluster.local.masterToken(app, 2));
    await().untilAsserted(() -> assertUses(app, 1, 1));
    assertThat(usage(app).getMemorySeconds()).isGreaterThanOrEqualTo(firstSeconds);
    second.register();
    second.finish(FinalApplicationStatus.SUCCEEDED, "");
    assertUses(app, 0, 0);
    cluster.local.exit(ContainerId.newContainerId(second.attempt, 1), 0, "");
    await().until(() -> cluster.local.cleanedUp.contains(app));
    assertThat(assertUses(app, 0, 0).getMemorySeconds())
        .isGreaterThan(firstSeconds)
        .isEqualTo(usage(app).getMemorySeconds());
    assertUses(blocker.app(), 0, 0);
    assertThat(assertUses(manager.master("default").app(), 0, 0).getMemorySeconds()).isZero();
  }

  @Test
  void aLargeRequestsReservationShowsInItsReport() throws Exception {
    RawMaster holder = manager.master("default");
    holder.ask(SharedCluster.strict("h3", 1));
    holder.awaitGranted(1);
    RawMaster large = manager.master("default");
    large.ask(row("*", 1, 8));
    await().until(() -> usage(large.app()).getNumReservedContainers() == 1);
    assertThat(usage(large.app()).getNeededResources().getMemorySize()).isEqualTo(8192);
    holder.release(holder.granted.get(0).getId());
    large.awaitGranted(1);
  }

  @Test
  void onlyACallerWithoutViewAccessSeesMinusOne() throws Exception {
    ApplicationSubmissionContext context = TestManager.unmanaged(ann, "etl");
    context
        .getAMContainerSpec()
        .setApplicationACLs(Map.of(ApplicationAccessType.VIEW_APP, "viewer"));
    RawMaster master = manager.master(ann, context);
    master.ask(row("*", 1));
    master.awaitGranted(1);
    for (String user : List.of("ann", "viewer", "lead")) {
      YarnClient allowed = manager.client(user);
      await()
          .until(
              () ->
                  allowed
                          .getApplicationReport(master.app())
                          .getApplicationResourceUsageReport()
                          .getMemorySeconds()
                      > 0);
    }
    ApplicationReport hidden = bob.getApplicationReport(master.app());
    ApplicationResourceUsageReport usage = hidden.getApplicationResourceUsageReport();
    assertThat(
            List.of(
                usage.getNumUsedContainers(),
                usage.getNumReservedContainers(),
                hidden.getRpcPort(),
                hidden.getCurrentApplicationAttemptId().getAttemptId()))
        .containsOnly(-1);
    assertThat(
            List.of(
                usage.getUsedResources(), usage.getReservedResources(), usage.getNeededResources()))
        .allMatch(size -> size.getMemorySize() == -1 && size.getVirtualCores() == -1);
    assertThat(
            List.of(
                usage.getMemorySeconds(),
                usage.getVcoreSeconds(),
                usage.getPreemptedMemorySeconds()))
        .containsOnly(0L);
    assertThat(
            List.of(
                usage.getQueueUsagePercentage(),
                usage.getClusterUsagePercentage(),
                hidden.getProgress()))
        .containsOnly(0f);
    assertThat(
            List.of(
                hidden.getHost(),
                hidden.getDiagnostics(),
                hidden.getTrackingUrl(),
                hidden.getOriginalTrackingUrl()))
        .containsOnly("N/A");
    assertThat(Arrays.asList(hidden.getAMRMToken(), hidden.getLogAggregationStatus()))
        .containsOnlyNulls();
    assertThat(List.of(hidden.getUser(), hidden.getQueue())).containsExactly("ann", "root.etl");
    assertThatThrownBy(() -> bob.getApplicationAttempts(master.app()))
        .hasMessageContaining("may not view");
    assertThatThrownBy(() -> bob.getContainers(master.attempt))
        .hasMessageContaining("may not view");
  }

  private static void reload(String queues) throws Exception {
    cluster.writeQueues(queues);
    assertThat(cluster.rmadmin(TestManager.OWNER, "-refreshQueues")).isZero();
  }

  private static ApplicationResourceUsageReport usage(ApplicationId app) throws Exception {
    return cluster.report(app).getApplicationResourceUsageReport();
  }

  private static ApplicationResourceUsageReport assertUses(
      ApplicationId app, int containers, int memoryGb) throws Exception {
    ApplicationResourceUsageReport usage = usage(app);
    assertThat(List.of(usage.getNumUsedContainers(), usage.getNumReservedContainers()))
        .containsExactly(containers, 0);
    assertThat(List.of(usage.getUsedResources(), usage.getNeededResources()))
        .containsOnly(Resource.newInstance(memoryGb * 1024, containers));
    assertThat(usage.getReservedResources()).isEqualTo(Resource.newInstance(0, 0));
    assertThat(List.of(usage.getQueueUsagePercentage(), usage.getClusterUsagePercentage()))
        .allMatch(percent -> Float.isFinite(percent) && percent >= 0);
    return usage;
  }

  @Test
  void anAdministratorCanAskWhoMayUseAQueue() throws Exception {
    String etl = "/ws/v1/cluster/queues/etl/access?user=";

    assertThat(
            manager.json(etl + "lead&queue-acl-type=ADMINISTER_QUEUE").get("allowed").asBoolean())
        .isTrue();
    assertThat(manager.json(etl + "lead").get("allowed").asBoolean()).isTrue();
    assertThat(manager.json(etl + "stranger").toString())
        .contains("\"allowed\":false", "User stranger lacks SUBMIT_APPLICATIONS on queue etl.");
  }

  @Test
  void rmadminSetsLabelsAndCapacities() throws Exception {
    String owner = TestManager.OWNER;
    NodeReport before = report("h1");
    String node = before.getNodeId().toString();
    assertThat(cluster.rmadmin(owner, "-replaceLabelsOnNode", "h1=ssd")).isNotZero();
    assertThat(cluster.rmadmin(owner, "-addToClusterNodeLabels", "ssd(exclusive=false)"))
        .isNotZero();

    assertThat(cluster.rmadmin(owner, "-addToClusterNodeLabels", "ssd")).isZero();
    assertThat(ann.getClusterNodeLabels()).extracting(NodeLabel::getName).contains("ssd");
    assertThat(cluster.rmadmin(owner, "-replaceLabelsOnNode", "h1=ssd")).isZero();
    assertThat(cluster.rmadmin(owner, "-updateNodeResource", node, "3072", "5")).isZero();
    await().until(() -> report("h1").getCapability().equals(Resource.newInstance(3072, 5)));
    assertThat(report("h1").getNodeLabels()).containsExactly("ssd");

    assertThat(cluster.rmadmin(owner, "-removeFromClusterNodeLabels", "ssd")).isZero();
    assertThat(cluster.rmadmin(owner, "-updateNodeResource", node, "2048", "64")).isZero();
    await().until(() -> report("h1").getCapability().equals(before.getCapability()));
    assertThat(ann.getClusterNodeLabels()).extracting(NodeLabel::getName).doesNotContain("ssd");
  }

  private static NodeReport report(String host) throws Exception {
    return ann.getNodeReports().stream()
        .filter(node -> node.getNodeId().getHost().equals(host))
        .findFirst()
        .orElseThrow();
  }
}
