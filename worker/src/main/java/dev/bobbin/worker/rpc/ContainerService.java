package dev.bobbin.worker.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.worker.auxiliary.AuxServices;
import dev.bobbin.worker.container.ContainerTokens;
import dev.bobbin.worker.container.ContainerView;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.node.News;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredContainer;
import dev.bobbin.worker.store.StoredKey;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.ContainerUpdateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ContainerUpdateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.IncreaseContainersResourceRequest;
import org.apache.hadoop.yarn.api.protocolrecords.IncreaseContainersResourceResponse;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.SerializedException;
import org.apache.hadoop.yarn.exceptions.InvalidContainerException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.util.Records;

/** The supported methods of ContainerManagementProtocol. A fault fails only its own container. */
public final class ContainerService {
  public static final String NEEDS_A_TOKEN =
      "A worker needs an NM token, and this call has none. An application master gets one from the manager, with its first container on that worker.";

  /** How long a refusal waits for the manager to hear of it. */
  private static final Duration REPORT_PATIENCE = Duration.ofSeconds(2);

  private interface Action {
    void run() throws IOException, YarnException;
  }

  private final NodeId node;
  private final Keys keys;
  private final Containers containers;
  private final AuxServices services;
  private final News news;

  public ContainerService(
      NodeId node, Keys keys, Containers containers, AuxServices services, News news) {
    this.node = node;
    this.keys = keys;
    this.containers = containers;
    this.services = services;
    this.news = news;
  }

  public RpcMethods<ContainerManagementProtocol> methods() {
    RpcMethods<ContainerManagementProtocol> rpc =
        new RpcMethods<>(ContainerManagementProtocol.class);
    rpc.on(ContainerManagementProtocol::startContainers).call(this::startContainers);
    rpc.on(ContainerManagementProtocol::updateContainer).call(this::updateContainer);
    rpc.on(ContainerManagementProtocol::increaseContainersResource)
        .call(this::increaseContainersResource);
    rpc.on(ContainerManagementProtocol::stopContainers).call(this::stopContainers);
    rpc.on(ContainerManagementProtocol::getContainerStatuses).call(this::getContainerStatuses);
    rpc.on(ContainerManagementProtocol::signalToContainer).call(this::signalToContainer);
    return rpc;
  }

  private StartContainersResponse startContainers(StartContainersRequest request)
      throws IOException, YarnException {
    NMTokenIdentifier caller = caller();
    StoredKey callerKey = keys.nodeKey(caller);
    // A forged token fails the whole call, so all are checked before any container starts.
    List<ContainerTokenIdentifier> grants = new ArrayList<>();
    for (StartContainerRequest start : request.getStartContainerRequests()) {
      grants.add(keys.verify(start.getContainerToken()));
    }
    Map<String, ByteBuffer> metaData = new HashMap<>(services.metaData());
    List<ContainerId> started = new ArrayList<>();
    List<ContainerId> ended = new ArrayList<>();
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    for (int i = 0; i < grants.size(); i++) {
      ContainerTokenIdentifier grant = grants.get(i);
      ContainerLaunchContext context =
          request.getStartContainerRequests().get(i).getContainerLaunchContext();
      attempt(
          caller,
          grant.getContainerID(),
          failed,
          () -> {
            requireOwnGrant(grant);
            try {
              requireUnexpired(grant);
              if (context == null) {
                throw new YarnException(
                    "The request to start %s has no launch context."
                        .formatted(grant.getContainerID()));
              }
              if ("".equals(context.getEnvironment().get(TaskNotes.PORT_VARIABLE))) {
                String port = freePort();
                context.getEnvironment().put(TaskNotes.PORT_VARIABLE, port);
                metaData.put(TaskNotes.PORT_VARIABLE, UTF_8.encode(port));
              }
              containers.start(
                  grant, context, caller.getApplicationAttemptId().getAttemptId(), callerKey);
              started.add(grant.getContainerID());
            } catch (YarnException refusal) {
              if (containers.endRefused(grant, refusal)) {
                ended.add(grant.getContainerID());
              }
              throw refusal;
            }
          });
    }
    if (!ended.isEmpty()) {
      // Spark releases a refused container at once, and never counts a released one as a failure.
      news.deliver(REPORT_PATIENCE);
    }
    return StartContainersResponse.newInstance(metaData, started, failed);
  }

  /** The socket never listens. */
  private static String freePort() throws IOException {
    try (Socket socket = new Socket()) {
      socket.bind(null);
      return String.valueOf(socket.getLocalPort());
    }
  }

  private ContainerUpdateResponse updateContainer(ContainerUpdateRequest request)
      throws IOException, YarnException {
    NMTokenIdentifier caller = caller();
    List<ContainerTokenIdentifier> grants = new ArrayList<>();
    for (org.apache.hadoop.yarn.api.records.Token token : request.getContainersToUpdate()) {
      grants.add(keys.verify(token));
    }
    List<ContainerId> updated = new ArrayList<>();
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    for (ContainerTokenIdentifier grant : grants) {
      attempt(
          caller,
          grant.getContainerID(),
          failed,
          () -> {
            requireOwnGrant(grant);
            requireUnexpired(grant);
            if (!containers.resize(grant)) {
              throw unknown(grant.getContainerID());
            }
            updated.add(grant.getContainerID());
          });
    }
    return ContainerUpdateResponse.newInstance(updated, failed);
  }

  /** What masters built on Hadoop 2 call. */
  private IncreaseContainersResourceResponse increaseContainersResource(
      IncreaseContainersResourceRequest request) throws IOException, YarnException {
    ContainerUpdateResponse reply =
        updateContainer(ContainerUpdateRequest.newInstance(request.getContainersToIncrease()));
    return IncreaseContainersResourceResponse.newInstance(
        reply.getSuccessfullyUpdatedContainers(), reply.getFailedRequests());
  }

  private StopContainersResponse stopContainers(StopContainersRequest request)
      throws YarnException {
    NMTokenIdentifier caller = caller();
    List<ContainerId> stopped = new ArrayList<>();
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    for (ContainerId id : request.getContainerIds()) {
      attempt(
          caller,
          id,
          failed,
          () -> {
            if (!containers.stop(
                id,
                new ContainerEnd(
                    ContainerExitStatus.KILLED_BY_APPMASTER,
                    "Container killed by the ApplicationMaster."))) {
              throw unknown(id);
            }
            stopped.add(id);
          });
    }
    return StopContainersResponse.newInstance(stopped, failed);
  }

  private GetContainerStatusesResponse getContainerStatuses(GetContainerStatusesRequest request)
      throws YarnException {
    NMTokenIdentifier caller = caller();
    List<ContainerStatus> statuses = new ArrayList<>();
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    for (ContainerId id : request.getContainerIds()) {
      attempt(
          caller,
          id,
          failed,
          () -> {
            StoredContainer container = containers.find(id).orElseThrow(() -> unknown(id));
            statuses.add(
                new ContainerView(
                        ContainerTokens.parse(Bytes.decode(container.grant())), container.outcome())
                    .status());
          });
    }
    return GetContainerStatusesResponse.newInstance(statuses, failed);
  }

  /** Succeeds without a process too: after an exception, MapReduce would skip its stop. */
  private SignalContainerResponse signalToContainer(SignalContainerRequest request)
      throws IOException, YarnException {
    requireOwner(caller(), request.getContainerId());
    containers.signal(request.getContainerId(), request.getCommand());
    return Records.newRecord(SignalContainerResponse.class);
  }

  private NMTokenIdentifier caller() throws YarnException {
    NMTokenIdentifier caller =
        RpcServers.callerToken(NMTokenIdentifier.class)
            .orElseThrow(() -> new YarnException(NEEDS_A_TOKEN));
    if (!node.equals(caller.getNodeId())) {
      throw new YarnException(
          "The NM token is for %s, but this worker is %s.".formatted(caller.getNodeId(), node));
    }
    return caller;
  }

  private void requireOwnGrant(ContainerTokenIdentifier grant) throws YarnException {
    ContainerId id = grant.getContainerID();
    if (!node.toString().equals(grant.getNmHostAddress())) {
      throw new YarnException(
          "%s was granted on %s, but this worker is %s."
              .formatted(id, grant.getNmHostAddress(), node));
    }
    if (grant.getRMIdentifier() != keys.rmIdentifier()) {
      throw new InvalidContainerException(
          "%s was granted by manager %d, but this worker is registered with %d."
              .formatted(id, grant.getRMIdentifier(), keys.rmIdentifier()));
    }
  }

  private static void requireUnexpired(ContainerTokenIdentifier grant) throws YarnException {
    Instant expiry = Instant.ofEpochMilli(grant.getExpiryTimeStamp());
    if (expiry.isBefore(Instant.now())) {
      throw new YarnException(
          "The token of %s expired at %s, and this worker's clock says %s. Ask for another container, or set the clocks."
              .formatted(grant.getContainerID(), expiry, Instant.now()));
    }
  }

  private YarnException unknown(ContainerId id) {
    return new YarnException(
        "Container %s %s, %s.".formatted(id, TaskNotes.UNKNOWN_CONTAINER, node));
  }

  private static void requireOwner(NMTokenIdentifier caller, ContainerId id) throws YarnException {
    ApplicationId app = caller.getApplicationAttemptId().getApplicationId();
    if (!app.equals(id.getApplicationAttemptId().getApplicationId())) {
      throw new YarnException(
          "%s does not belong to %s, whose NM token came with this call.".formatted(id, app));
    }
  }

  private static void attempt(
      NMTokenIdentifier caller,
      ContainerId id,
      Map<ContainerId, SerializedException> failed,
      Action action) {
    try {
      requireOwner(caller, id);
      action.run();
    } catch (IOException | YarnException e) {
      YarnException refusal =
          e instanceof YarnException yarn ? yarn : new YarnException(e.getMessage());
      refusal.setStackTrace(new StackTraceElement[0]);
      failed.put(id, SerializedException.newInstance(refusal));
    }
  }
}
