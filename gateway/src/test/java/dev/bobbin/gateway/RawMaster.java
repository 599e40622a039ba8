package dev.bobbin.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;

/** An application master that sends exactly the rows that a test gives it. */
public final class RawMaster {
  public final ApplicationAttemptId attempt;
  public final ApplicationMasterProtocol protocol;
  public final List<Container> granted = new ArrayList<>();
  public final List<ContainerStatus> completed = new ArrayList<>();
  public final List<NodeReport> changedNodes = new ArrayList<>();
  public AllocateResponse last;
  public int responseId;

  public RawMaster(Configuration conf, Token<?> token) throws Exception {
    attempt = ((AMRMTokenIdentifier) token.decodeIdentifier()).getApplicationAttemptId();
    protocol =
        TestManager.holderOf("master", token)
            .doAs(
                (PrivilegedExceptionAction<ApplicationMasterProtocol>)
                    () -> ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class));
  }

  public static ResourceRequest row(String name, int count) {
    return row(name, count, 1);
  }

  public static ResourceRequest row(String name, int count, int memoryGb) {
    return ResourceRequest.newInstance(
        Priority.newInstance(1), name, Resource.newInstance(memoryGb * 1024, 1), count);
  }

  public ApplicationId app() {
    return attempt.getApplicationId();
  }

  public RegisterApplicationMasterResponse register() throws Exception {
    return protocol.registerApplicationMaster(
        RegisterApplicationMasterRequest.newInstance(
            "master-host", 4242, "http://master-host:4040"));
  }

  public AllocateResponse ask(ResourceRequest... rows) throws Exception {
    return send(AllocateRequest.newBuilder().askList(List.of(rows)).build());
  }

  public AllocateResponse release(ContainerId... containers) throws Exception {
    return send(AllocateRequest.newBuilder().releaseList(List.of(containers)).build());
  }

  public AllocateResponse send(AllocateRequest request) throws Exception {
    request.setResponseId(responseId);
    last = protocol.allocate(request);
    responseId = last.getResponseId();
    granted.addAll(last.getAllocatedContainers());
    completed.addAll(last.getCompletedContainersStatuses());
    changedNodes.addAll(last.getUpdatedNodes());
    return last;
  }

  /** Calls allocate until the condition holds. */
  public void pollUntil(Callable<Boolean> condition) {
    await()
        .until(
            () -> {
              ask();
              return condition.call();
            });
  }

  public List<Container> awaitGranted(int total) {
    if (granted.size() < total) {
      pollUntil(() -> granted.size() >= total);
    }
    assertThat(granted).hasSize(total);
    return granted;
  }

  public List<String> hosts() {
    return granted.stream().map(container -> container.getNodeId().getHost()).toList();
  }

  public void finish(FinalApplicationStatus status, String diagnostics) throws Exception {
    assertThat(
            protocol
                .finishApplicationMaster(
                    FinishApplicationMasterRequest.newInstance(status, diagnostics, null))
                .getIsUnregistered())
        .isTrue();
  }
}
