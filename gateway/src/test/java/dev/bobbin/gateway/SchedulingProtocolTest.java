package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static dev.bobbin.gateway.SharedCluster.strict;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.NodeUpdateType;
import org.apache.hadoop.yarn.api.records.PreemptionContainer;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.exceptions.InvalidLabelResourceRequestException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Locality, preemption, labels and draining, through the stock clients and the raw protocol. */
class SchedulingProtocolTest {
  private static SharedCluster cluster;
  private static TestManager manager;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    cluster = new SharedCluster(directory);
    manager = cluster.manager;
  }

  @AfterAll
  static void stop() throws Exception {
    cluster.close();
  }

  @AfterEach
  void killWhatIsLeft() throws Exception {
    cluster.killAll();
  }

  @Test
  void aBareHostIsServedThereThenInItsRackThenAnywhere() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(row("H1", 7));
    master.awaitGranted(7);
    assertThat(master.hosts()).containsExactly("h1", "h1", "h2", "h2", "h2", "h2", "h3");
  }

  @Test
  void aBareStrictRackStaysThereAndSaysWhyTheRestWaits() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(strict("/r1", 7));
    master.awaitGranted(6);
    assertThat(master.hosts()).containsOnly("h1", "h2");
    JsonNode why = manager.json("/api/v1/apps/" + master.app() + "/why");
    assertThat(why.at("/waits/0/reason").asText()).isEqualTo("STRICT_LOCALITY");
    assertThat(cluster.report(master.app()).getDiagnostics())
        .startsWith(
            "Waiting for 1 container (1 GB, 1 vcore): it may run only on /r1, where there is no room.")
        .endsWith(why.at("/waits/0/remedy").asText());
  }

  @Test
  void theStockClientsRequestsAreCountedOnce() throws Exception {
    ApplicationId app =
        cluster.client.submitApplication(TestManager.unmanaged(cluster.client, "default"));
    List<Container> granted = new ArrayList<>();
    TestManager.holderOf("master", manager.masterToken(cluster.client, app))
        .doAs(
            (PrivilegedExceptionAction<Void>)
                () -> {
                  try (AMRMClient<AMRMClient.ContainerRequest> stock =
                      AMRMClient.createAMRMClient()) {
                    stock.init(manager.conf());
                    stock.start();
                    stock.registerApplicationMaster("master", 0, "");
                    stock.addContainerRequest(stockRequest(1, true, "h1", "h2"));
                    stock.addContainerRequest(stockRequest(2, false, "h2"));
                    stock.addContainerRequest(stockRequest(2, false, "h2"));
                    await()
                        .until(
                            () -> {
                              granted.addAll(stock.allocate(0).getAllocatedContainers());
                              return granted.size() >= 3;
                            });
                  }
                  return null;
                });
    assertThat(granted)
        .extracting(
            container -> container.getAllocationRequestId() + " " + container.getNodeId().getHost())
        .containsExactlyInAnyOrder("1 h1", "2 h2", "2 h2");
    assertThat(manager.json("/api/v1/apps/" + app + "/why").get("unmetRequests").asInt()).isZero();
    assertThat(cluster.report(app).getApplicationResourceUsageReport().getNumUsedContainers())
        .isEqualTo(3);
  }

  @Test
  void anApplicationStuckInAcceptedSaysWhyInItsDiagnostics() throws Exception {
    ApplicationId app =
        cluster.client.submitApplication(TestManager.managed(cluster.client, "small", 3));
    await()
        .untilAsserted(
            () ->
                assertThat(cluster.report(app).getDiagnostics())
                    .startsWith(
                        "Waiting for the master's container (3 GB, 1 vcore): queue root.small has nothing of its maximum 2 GB")
                    .contains("lacks 1 GB. It can never start here"));
    assertThat(cluster.report(app).getYarnApplicationState())
        .isEqualTo(YarnApplicationState.ACCEPTED);
  }

  @Test
  void preemptionWarnsThroughTheProtocolAndThenTakes() throws Exception {
    RawMaster borrower = manager.master("default");
    borrower.ask(row("*", 16));
    borrower.awaitGranted(16);
    RawMaster owed = manager.master("etl");
    owed.ask(row("*", 2));
    borrower.pollUntil(() -> borrower.last.getPreemptionMessage() != null);
    List<ContainerId> warned =
        borrower.last.getPreemptionMessage().getStrictContract().getContainers().stream()
            .map(PreemptionContainer::getId)
            .toList();
    owed.awaitGranted(2);
    borrower.pollUntil(() -> borrower.completed.size() == 2);
    assertThat(borrower.completed)
        .allMatch(status -> status.getExitStatus() == ContainerExitStatus.PREEMPTED)
        .extracting(ContainerStatus::getContainerId)
        .containsExactlyInAnyOrderElementsOf(warned);
    assertThat(
            cluster
                .report(borrower.app())
                .getApplicationResourceUsageReport()
                .getPreemptedMemorySeconds())
        .isPositive();
  }

  @Test
  void aLabelAndItsGpusAreReachedOnlyFromQueuesThatMayUseThem() throws Exception {
    FakeWorker worker =
        manager.worker("g1", Resource.newInstance(8192, 8, Map.of("gpu", 2L)), "accelerated");
    assertThat(cluster.client.getLabelsToNodes().get("accelerated")).containsExactly(worker.id);
    ResourceRequest row = row("*", 3);
    row.setCapability(Resource.newInstance(1024, 1, Map.of("gpu", 1L)));
    row.setNodeLabelExpression("accelerated");
    RawMaster master = manager.master("default");
    master.ask(row);
    assertThat(master.awaitGranted(2))
        .allMatch(
            container ->
                container.getNodeId().equals(worker.id)
                    && container.getResource().getResourceValue("gpu") == 1);
    assertThat(cluster.report(master.app()).getDiagnostics()).contains("lacks 1 gpu");
    RawMaster barred = manager.master("small");
    assertThatThrownBy(() -> barred.ask(row))
        .isInstanceOf(InvalidLabelResourceRequestException.class)
        .hasMessageContaining("root.small may not use the label \"accelerated\"");
  }

  @Test
  void aDrainedNodeFinishesItsWorkAndThenShutsDown() throws Exception {
    FakeWorker worker = manager.worker("d1", Resource.newInstance(2048, 2), "leaving");
    ApplicationSubmissionContext context = TestManager.unmanaged(cluster.client, "default");
    context.setNodeLabelExpression("leaving");
    RawMaster master = manager.master(cluster.client, context);
    master.ask(row("d1", 1));
    worker.run(master.awaitGranted(1).get(0).getId());
    assertThat(manager.http("POST", "/api/v1/nodes/d1/drain?timeout=soon").statusCode())
        .isEqualTo(400);
    assertThat(manager.http("POST", "/api/v1/nodes/d9/drain").body())
        .contains("Node d9 is not in the cluster");
    manager.http("POST", "/api/v1/nodes/d1/drain?timeout=600");
    master.pollUntil(() -> !master.changedNodes.isEmpty());
    assertThat(master.changedNodes.get(0).getNodeUpdateType())
        .isEqualTo(NodeUpdateType.NODE_DECOMMISSIONING);
    manager.http("DELETE", "/api/v1/nodes/d1/drain");
    master.ask(row("d1", 1));
    master.awaitGranted(2);
    manager.http("POST", "/api/v1/nodes/d1/drain");
    assertThat(master.ask().getCompletedContainersStatuses()).isEmpty();
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
    await().until(() -> worker.shutDown);
  }

  @Test
  void rmadminDecommissionsAnExcludedHost() throws Exception {
    FakeWorker worker = manager.worker("e1", Resource.newInstance(2048, 2), "excluded");
    Files.writeString(cluster.excluded, "E1\r\n");
    assertThat(cluster.rmadmin(TestManager.OWNER, "-refreshNodes", "-g", "600", "-server"))
        .isZero();
    await()
        .until(
            () ->
                worker.shutDown
                    && cluster.client.getNodeReports(NodeState.DECOMMISSIONED).stream()
                        .anyMatch(node -> node.getNodeId().equals(worker.id)));
    assertThatThrownBy(() -> manager.worker("e1", 2)).hasMessageContaining("e1 is excluded");
  }

  private static AMRMClient.ContainerRequest stockRequest(
      long id, boolean relaxed, String... hosts) {
    return AMRMClient.ContainerRequest.newBuilder()
        .capability(Resource.newInstance(1024, 1))
        .priority(Priority.newInstance(1))
        .allocationRequestId(id)
        .nodes(hosts)
        .relaxLocality(relaxed)
        .build();
  }
}
