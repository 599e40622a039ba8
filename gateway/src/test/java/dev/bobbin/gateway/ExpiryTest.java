package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Masters, nodes and containers that go quiet, under short expiry settings. */
class ExpiryTest {
  @Test
  void whatGoesQuietExpiresAndWhatKeepsCallingDoesNot(@TempDir Path directory) throws Exception {
    try (TestManager manager =
        new TestManager(
            directory,
            "yarn.am.liveness-monitor.expiry-interval-ms",
            "6000",
            "yarn.nm.liveness-monitor.expiry-interval-ms",
            "6000",
            "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms",
            "4000")) {
      FakeWorker steady = manager.worker("steady", 8);
      FakeWorker failing = manager.worker("failing", 8);
      YarnClient client = manager.client();
      RawMaster silent = manager.master("default");
      RawMaster master = manager.master("default");
      master.ask(row("steady", 2));
      ContainerId started = master.awaitGranted(2).get(0).getId();
      ContainerId neverStarted = master.granted.get(1).getId();
      steady.run(started);
      master.ask(row("failing", 1));
      ContainerId lost = master.awaitGranted(3).get(2).getId();
      failing.run(lost);
      master.pollUntil(
          () ->
              client.getContainerReport(lost).getContainerState()
                  == org.apache.hadoop.yarn.api.records.ContainerState.RUNNING);
      failing.silent = true;

      master.pollUntil(
          () ->
              master.completed.size() == 2
                  && !master.changedNodes.isEmpty()
                  && client.getApplicationReport(silent.app()).getYarnApplicationState()
                      == YarnApplicationState.FAILED);

      assertThat(master.completed)
          .extracting(ContainerStatus::getExitStatus)
          .containsOnly(ContainerExitStatus.ABORTED);
      Map<ContainerId, String> why =
          master.completed.stream()
              .collect(
                  Collectors.toMap(
                      ContainerStatus::getContainerId, ContainerStatus::getDiagnostics));
      assertThat(why.get(neverStarted)).contains("not started in time");
      assertThat(why.get(lost)).contains("lost with its node", "no heartbeat for 6 s");
      assertThat(client.getApplicationReport(silent.app()).getDiagnostics())
          .contains("timed out: it made no call for 6 s");
      assertThat(client.getNodeReports(org.apache.hadoop.yarn.api.records.NodeState.LOST))
          .extracting(NodeReport::getNodeId)
          .containsExactly(failing.id);
      assertThat(steady.has(started)).isTrue();

      failing.silent = false;
      await()
          .until(
              () ->
                  !failing.has(lost)
                      && client
                              .getNodeReports(org.apache.hadoop.yarn.api.records.NodeState.RUNNING)
                              .size()
                          == 2);
    }
  }
}
