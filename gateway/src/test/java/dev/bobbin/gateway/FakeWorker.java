package dev.bobbin.gateway;

import static org.awaitility.Awaitility.await;

import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.security.BaseNMTokenSecretManager;
import org.apache.hadoop.yarn.server.security.MasterKeyData;

/** A worker that speaks ResourceTracker and runs nothing. On localhost it also takes launches. */
public final class FakeWorker implements AutoCloseable {
  public final NodeId id;

  /** Announced as its log port. Nothing listens there unless a test does. */
  public final int httpPort = TestManager.freePort();

  /** The launch contexts that the manager has sent. */
  public final Map<ContainerId, ContainerLaunchContext> launched = new ConcurrentHashMap<>();

  public final Set<ApplicationId> cleanedUp = ConcurrentHashMap.newKeySet();
  public volatile boolean healthy = true;
  public volatile boolean silent;
  public volatile boolean shutDown;
  public volatile MasterKey containerKey;
  public volatile MasterKey nodeKey;
  public volatile Consumer<NodeHeartbeatRequest> beforeHeartbeat = request -> {};
  public volatile NodeHeartbeatResponse lastResponse;
  public final Map<ApplicationId, AppCollectorData> collectors = new ConcurrentHashMap<>();

  private final ResourceTracker tracker;
  private final Resource capacity;
  private final String label;
  private final Map<ContainerId, ContainerStatus> containers = new ConcurrentHashMap<>();
  private final Map<Integer, MasterKey> nodeKeys = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger heartbeats = new AtomicInteger();
  private final Future<?> beating;
  private Server server;
  private int responseId;

  FakeWorker(ResourceTracker tracker, String host, Resource capacity, String label)
      throws Exception {
    this.tracker = tracker;
    this.capacity = capacity;
    this.label = label;
    id = NodeId.newInstance(host, TestManager.freePort());
    if (host.equals("localhost")) {
      Settings settings = Settings.load(null, Map.of(Endpoint.WORKER.key(), id.toString()));
      RpcMethods<ContainerManagementProtocol> rpc =
          new RpcMethods<>(ContainerManagementProtocol.class);
      rpc.on(ContainerManagementProtocol::startContainers).call(this::startContainers);
      server =
          RpcServers.start(
              settings,
              Endpoint.WORKER,
              rpc,
              new Secrets(),
              RpcServers.Gate.needingToken("No token."),
              1);
    }
    register();
    beating = timer.scheduleWithFixedDelay(this::beat, 0, 30, TimeUnit.MILLISECONDS);
  }

  public int heartbeats() {
    return heartbeats.get();
  }

  public boolean has(ContainerId container) {
    return containers.containsKey(container);
  }

  public void run(ContainerId container) {
    containers.put(
        container, ContainerStatus.newInstance(container, ContainerState.RUNNING, "", -1000));
  }

  public void exit(ContainerId container, int code, String diagnostics) {
    containers.put(
        container,
        ContainerStatus.newInstance(container, ContainerState.COMPLETE, diagnostics, code));
  }

  /** Waits for an attempt's master to be launched here, and gives its AMRM token. */
  public Token<?> masterToken(ApplicationId app, int attempt) throws IOException {
    ContainerId container =
        ContainerId.newContainerId(ApplicationAttemptId.newInstance(app, attempt), 1);
    await().until(() -> launched.containsKey(container));
    return TokenBytes.credentials(launched.get(container).getTokens()).getToken(new Text());
  }

  public StartContainersResponse startContainers(StartContainersRequest request)
      throws IOException {
    StartContainerRequest start = request.getStartContainerRequests().get(0);
    ContainerId container =
        org.apache.hadoop.yarn.server.utils.BuilderUtils.newContainerTokenIdentifier(
                start.getContainerToken())
            .getContainerID();
    if (launched.putIfAbsent(container, start.getContainerLaunchContext()) == null) {
      run(container);
    }
    return StartContainersResponse.newInstance(Map.of(), List.of(container), Map.of());
  }

  @Override
  public void close() {
    beating.cancel(true);
    timer.shutdownNow();
    if (server != null) {
      server.stop();
    }
  }

  private void register() throws YarnException, IOException {
    List<NMContainerStatus> statuses =
        containers.values().stream()
            .map(
                status ->
                    NMContainerStatus.newInstance(
                        status.getContainerId(),
                        0,
                        status.getState(),
                        Resource.newInstance(1024, 1),
                        status.getDiagnostics(),
                        status.getExitStatus(),
                        Priority.newInstance(0),
                        0))
            .toList();
    RegisterNodeManagerResponse response =
        tracker.registerNodeManager(
            RegisterNodeManagerRequest.newInstance(
                id,
                httpPort,
                capacity,
                "test",
                statuses,
                List.of(),
                label.isEmpty() ? null : Set.of(NodeLabel.newInstance(label))));
    if (response.getNodeAction() != NodeAction.NORMAL) {
      throw new YarnException(response.getDiagnosticsMessage());
    }
    takeKeys(response.getContainerTokenMasterKey(), response.getNMTokenMasterKey());
    responseId = 0;
  }

  private void beat() {
    if (silent || shutDown) {
      return;
    }
    try {
      NodeStatus status =
          NodeStatus.newInstance(
              id,
              responseId,
              List.copyOf(containers.values()),
              List.of(),
              NodeHealthStatus.newInstance(healthy, healthy ? "" : "disk failed", 0),
              null,
              null,
              null);
      NodeHeartbeatRequest request =
          NodeHeartbeatRequest.newInstance(status, containerKey, nodeKey, null);
      beforeHeartbeat.accept(request);
      NodeHeartbeatResponse response = tracker.nodeHeartbeat(request);
      shutDown = response.getNodeAction() == NodeAction.SHUTDOWN;
      if (response.getNodeAction() == NodeAction.RESYNC) {
        register();
        return;
      }
      responseId = response.getResponseId();
      takeKeys(response.getContainerTokenMasterKey(), response.getNMTokenMasterKey());
      response.getContainersToCleanup().stream()
          .filter(containers::containsKey)
          .forEach(container -> exit(container, -106, "Stopped."));
      response.getContainersToBeRemovedFromNM().forEach(containers::remove);
      cleanedUp.addAll(response.getApplicationsToCleanup());
      lastResponse = response;
      Optional.ofNullable(response.getAppCollectors()).ifPresent(collectors::putAll);
      response.getApplicationsToCleanup().forEach(collectors::remove);
      heartbeats.incrementAndGet();
    } catch (YarnException | IOException managerIsRestarting) {
      // The next heartbeat tries again.
    }
  }

  private void takeKeys(MasterKey forContainers, MasterKey forNode) {
    containerKey = forContainers == null ? containerKey : forContainers;
    nodeKey = forNode == null ? nodeKey : forNode;
    nodeKeys.put(nodeKey.getKeyId(), nodeKey);
  }

  /** Verifies NM tokens with Hadoop's own code. */
  private final class Secrets extends BaseNMTokenSecretManager {
    @Override
    public byte[] retrievePassword(NMTokenIdentifier identifier) {
      MasterKey key = nodeKeys.get(identifier.getKeyId());
      return retrivePasswordInternal(
          identifier, new MasterKeyData(key, createSecretKey(key.getBytes().array())));
    }
  }
}
