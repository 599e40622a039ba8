package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.AMRMClientUtils;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidContainerReleaseException;
import org.apache.hadoop.yarn.exceptions.InvalidLabelResourceRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceBlacklistRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** ApplicationMasterProtocol and the life of an application, as stock clients see them. */
class MasterProtocolTest {
  private static TestManager manager;
  private static FakeWorker worker;
  private static YarnClient client;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    manager = new TestManager(directory);
    worker = manager.worker("localhost", 64);
    client = manager.client();
  }

  @AfterAll
  static void stop() throws Exception {
    manager.close();
  }

  @AfterEach
  void killWhatIsLeft() throws Exception {
    for (ApplicationReport app :
        client.getApplications(
            EnumSet.of(YarnApplicationState.ACCEPTED, YarnApplicationState.RUNNING))) {
      client.killApplication(app.getApplicationId());
    }
  }

  @Test
  void aManagedApplicationRunsFromSubmissionToCleanUp() throws Exception {
    ApplicationId id = client.submitApplication(TestManager.managed(client, "default", 1));
    RawMaster master = new RawMaster(manager.conf(), worker.masterToken(id, 1));
    ContainerId own = ContainerId.newContainerId(master.attempt, 1);
    assertThat(worker.launched.get(own).getEnvironment())
        .containsKey("APP_SUBMIT_TIME_ENV")
        .containsEntry("APPLICATION_WEB_PROXY_BASE", "/proxy/" + id);
    RegisterApplicationMasterResponse registration = master.register();
    assertThat(registration.getQueue()).isEqualTo("root.default");
    assertThat(registration.getMaximumResourceCapability())
        .isEqualTo(Resource.newInstance(64 * 1024, 64));
    await().until(() -> state(id) == YarnApplicationState.RUNNING);
    assertThat(client.getApplicationReport(id).getRpcPort()).isEqualTo(4242);

    master.ask(
        ResourceRequest.newBuilder()
            .priority(Priority.newInstance(7))
            .allocationRequestId(9)
            .resourceName("*")
            .capability(Resource.newInstance(1100, 1))
            .numContainers(2)
            .build());
    Container first = master.awaitGranted(2).get(0);
    assertThat(first.getResource().getMemorySize()).isEqualTo(2048);
    assertThat(first.getPriority().getPriority()).isEqualTo(7);
    assertThat(first.getAllocationRequestId()).isEqualTo(9);
    assertThat(first.getNodeHttpAddress()).isEqualTo("localhost:" + worker.httpPort);
    worker.exit(first.getId(), 3, "it broke");
    master.pollUntil(() -> !master.completed.isEmpty());
    assertThat(master.completed)
        .singleElement()
        .extracting(ContainerStatus::getExitStatus, ContainerStatus::getDiagnostics)
        .containsExactly(3, "it broke");

    master.finish(FinalApplicationStatus.FAILED, "gave up");
    ApplicationReport report = client.getApplicationReport(id);
    assertThat(report.getYarnApplicationState()).isEqualTo(YarnApplicationState.FINISHED);
    assertThat(report.getFinalApplicationStatus()).isEqualTo(FinalApplicationStatus.FAILED);
    assertThat(report.getDiagnostics()).isEqualTo("gave up");
    assertThat(worker.has(own)).isTrue();
    worker.exit(own, 0, "");
    await().until(() -> worker.cleanedUp.contains(id));
    assertThat(client.getApplicationAttempts(id)).hasSize(1);
  }

  @Test
  void aRetriedAllocateGetsTheSameReplyAndAnyOtherIdIsRefused() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(row("*", 1));
    master.awaitGranted(1);
    assertThat(master.last.getNMTokens()).hasSize(1);
    master.responseId--;
    assertThat(master.ask(row("*", 5)).getAllocatedContainers())
        .extracting(Container::getId)
        .containsExactly(master.granted.get(0).getId());
    master.granted.clear();
    master.ask(row("*", 1));
    master.awaitGranted(1);
    assertThat(master.last.getNMTokens()).isEmpty();
    master.responseId += 5;
    assertThatThrownBy(master::ask).isInstanceOf(InvalidApplicationMasterRequestException.class);
  }

  @Test
  void callsOutOfOrderGetTheExceptionsThatClientsRecognise() throws Exception {
    RawMaster master =
        new RawMaster(
            manager.conf(),
            manager.masterToken(
                client, client.submitApplication(TestManager.unmanaged(client, "default"))));
    assertThatThrownBy(master::ask).isInstanceOf(ApplicationMasterNotRegisteredException.class);
    master.register();
    assertThatThrownBy(master::register)
        .isInstanceOf(InvalidApplicationMasterRequestException.class)
        .hasMessageContaining(AMRMClientUtils.APP_ALREADY_REGISTERED_MESSAGE);
    client.killApplication(master.app(), "enough");
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(master::ask)
                    .isInstanceOf(ApplicationAttemptNotFoundException.class));
    assertThat(client.getApplicationReport(master.app()).getDiagnostics())
        .contains("killed by user " + TestManager.OWNER, "enough");
  }

  @Test
  void aBadAllocateFailsAloneWithItsCause() throws Exception {
    RawMaster master = manager.master("default");
    assertThatThrownBy(() -> master.ask(row("*", 1, 65)))
        .isInstanceOf(InvalidResourceRequestException.class)
        .hasMessageContainingAll("65 GB", "64 GB");
    assertThatThrownBy(() -> master.ask(row("*", 1, -1)))
        .isInstanceOf(InvalidResourceRequestException.class)
        .hasMessageContaining("negative");
    ResourceRequest labelled = row("h1", 1);
    labelled.setNodeLabelExpression("gpu");
    assertThatThrownBy(() -> master.ask(labelled))
        .isInstanceOf(InvalidLabelResourceRequestException.class);
    assertThatThrownBy(
            () ->
                master.send(
                    AllocateRequest.newBuilder()
                        .resourceBlacklistRequest(
                            ResourceBlacklistRequest.newInstance(List.of("*"), List.of()))
                        .build()))
        .isInstanceOf(InvalidResourceBlacklistRequestException.class);
    ContainerId foreign =
        ContainerId.newContainerId(ApplicationAttemptId.newInstance(master.app(), 9), 2);
    assertThatThrownBy(() -> master.release(foreign))
        .isInstanceOf(InvalidContainerReleaseException.class);
    assertThatThrownBy(
            () ->
                master.ask(
                    Collections.nCopies(100_001, row("*", 1)).toArray(ResourceRequest[]::new)))
        .hasMessageContaining("100001 rows, over the limit of 100000");
    master.ask(row("*", 1));
    master.awaitGranted(1);
  }

  @Test
  void releasedContainersCompleteAsAbortedWhetherOrNotTheyStarted() throws Exception {
    RawMaster master = manager.master("default");
    master.ask(row("*", 2));
    List<ContainerId> ids = master.awaitGranted(2).stream().map(Container::getId).toList();
    worker.run(ids.get(0));
    master.release(ids.get(0), ids.get(1));
    master.pollUntil(() -> master.completed.size() == 2);
    assertThat(master.completed)
        .extracting(ContainerStatus::getExitStatus)
        .containsOnly(ContainerExitStatus.ABORTED);
    await().until(() -> !worker.has(ids.get(0)));
  }

  @Test
  void aFailedMasterIsRetriedAndOnlyItsOwnFailuresCount() throws Exception {
    ApplicationId id = client.submitApplication(TestManager.managed(client, "default", 1));
    int[] exits = {1, ContainerExitStatus.DISKS_FAILED, 0};
    for (int attempt = 1; attempt <= exits.length; attempt++) {
      worker.masterToken(id, attempt);
      worker.exit(
          ContainerId.newContainerId(ApplicationAttemptId.newInstance(id, attempt), 1),
          exits[attempt - 1],
          "the end of stderr");
    }
    await().until(() -> state(id) == YarnApplicationState.FAILED);
    assertThat(client.getApplicationReport(id).getDiagnostics())
        .contains("3 attempts", "code 0 without unregistering", "the end of stderr");
  }

  @Test
  void keptContainersPassToTheNextAttemptWhichHearsOfTheirEnd() throws Exception {
    ApplicationSubmissionContext context = TestManager.managed(client, "default", 1);
    context.setKeepContainersAcrossApplicationAttempts(true);
    ApplicationId id = client.submitApplication(context);
    RawMaster first = new RawMaster(manager.conf(), worker.masterToken(id, 1));
    first.register();
    first.ask(row("*", 1));
    ContainerId kept = first.awaitGranted(1).get(0).getId();
    worker.run(kept);
    client.failApplicationAttempt(first.attempt);

    RawMaster second = new RawMaster(manager.conf(), worker.masterToken(id, 2));
    RegisterApplicationMasterResponse registration = second.register();
    assertThat(registration.getContainersFromPreviousAttempts())
        .extracting(Container::getId)
        .containsExactly(kept);
    assertThat(registration.getNMTokensFromPreviousAttempts()).hasSize(1);
    worker.exit(kept, 5, "");
    second.pollUntil(() -> !second.completed.isEmpty());
    assertThat(second.completed.get(0).getExitStatus()).isEqualTo(5);
  }

  @Test
  void blacklistsAndUnhealthyNodesAreAvoidedAndTheMasterIsTold() throws Exception {
    FakeWorker other = manager.worker("other", 2);
    RawMaster master = manager.master("default");
    master.send(
        AllocateRequest.newBuilder()
            .askList(List.of(row("*", 1)))
            .resourceBlacklistRequest(
                ResourceBlacklistRequest.newInstance(List.of("LocalHost"), List.of()))
            .build());
    master.awaitGranted(1);
    assertThat(master.hosts()).containsExactly("other");
    assertThat(master.last.getNumClusterNodes()).isEqualTo(2);
    other.healthy = false;
    master.pollUntil(() -> !master.changedNodes.isEmpty());
    assertThat(master.changedNodes.get(0).getNodeState()).isEqualTo(NodeState.UNHEALTHY);
    master.ask(row("*", 1));
    master.pollUntil(
        () -> client.getApplicationReport(master.app()).getDiagnostics().contains("blacklisted"));
    assertThat(master.granted).hasSize(1);
  }

  @Test
  void badSubmissionsNameTheCauseAndTheValue() throws Exception {
    assertThatThrownBy(() -> client.submitApplication(TestManager.managed(client, "etl", 1)))
        .hasMessageContaining("Queue \"etl\" does not exist. Queues you can submit to: default.");
    assertThatThrownBy(() -> client.submitApplication(TestManager.managed(client, "default", 100)))
        .isInstanceOf(InvalidResourceRequestException.class)
        .hasMessageContaining("100 GB");
    ApplicationSubmissionContext context = TestManager.managed(client, "default", 1);
    context
        .getAMContainerSpec()
        .setTokens(
            ByteBuffer.wrap(new byte[] {'H', 'D', 'T', 'S', 0, 1, (byte) 0x8c, 0x7f, -1, -1, -1}));
    assertThatThrownBy(() -> client.submitApplication(context))
        .hasMessageContaining("malformed: its tokens");
    context.getAMContainerSpec().setCommands(List.of());
    assertThatThrownBy(() -> client.submitApplication(context))
        .hasMessageContaining("it has no command");
    context.getAMContainerSpec().setCommands(List.of("x".repeat(9 << 20)));
    assertThatThrownBy(() -> client.submitApplication(context))
        .hasMessageContaining("over the limit of 8388608");
    assertThatThrownBy(() -> client.getApplicationReport(context.getApplicationId()))
        .isInstanceOf(ApplicationNotFoundException.class);
    ApplicationSubmissionContext invented = TestManager.managed(client, "default", 1);
    invented.setApplicationId(ApplicationId.newInstance(5, 5));
    assertThatThrownBy(() -> client.submitApplication(invented))
        .hasMessageContaining("did not issue the id application_5_0005");
  }

  @Test
  void applicationsAreListedByTypeTagAndState() throws Exception {
    ApplicationSubmissionContext context = TestManager.unmanaged(client, "default");
    context.setApplicationType("Listed");
    context.setApplicationTags(Set.of("livy-7"));
    ApplicationId id = client.submitApplication(context);
    assertThat(client.submitApplication(context)).isEqualTo(id);
    assertThat(client.getApplications(Set.of("LISTED")))
        .extracting(ApplicationReport::getApplicationId)
        .containsExactly(id);
    assertThat(client.getApplications(null, null, Set.of("Livy-7"))).hasSize(1);
    client.killApplication(id);
    assertThat(client.getApplications(Set.of("listed"), EnumSet.of(YarnApplicationState.KILLED)))
        .hasSize(1);
    assertThat(client.getApplications(Set.of("listed"), EnumSet.of(YarnApplicationState.ACCEPTED)))
        .isEmpty();
  }

  @Test
  void unsupportedCallsFailWithTheirName() {
    assertThatThrownBy(client::createReservation)
        .hasMessageContaining("does not support ApplicationClientProtocol.getNewReservation");
  }

  private static YarnApplicationState state(ApplicationId id) throws Exception {
    return client.getApplicationReport(id).getYarnApplicationState();
  }
}
