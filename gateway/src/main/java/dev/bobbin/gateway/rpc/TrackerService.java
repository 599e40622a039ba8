package dev.bobbin.gateway.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.collector.CollectorData;
import dev.bobbin.collector.Stamp;
import dev.bobbin.entity.Done;
import dev.bobbin.gateway.Actors;
import dev.bobbin.gateway.Convert;
import dev.bobbin.gateway.Racks;
import dev.bobbin.gateway.admin.HostLists;
import dev.bobbin.gateway.logs.Aggregation;
import dev.bobbin.gateway.tokens.KeyRing;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.node.NodeCommand.Heartbeat;
import dev.bobbin.node.NodeCommand.RegisterNode;
import dev.bobbin.node.NodeCommand.UnregisterNode;
import dev.bobbin.node.NodeInfo;
import dev.bobbin.node.NodeOrders;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.persistence.StorageException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.UnRegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.UnRegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.impl.pb.RegisterNodeManagerRequestPBImpl;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.jspecify.annotations.Nullable;

/** ResourceTracker, which workers and stock NodeManagers speak. */
public final class TrackerService {
  private static final Pattern NODE_ID = Pattern.compile("[\\w.:\\[\\]-]{1,255}:\\d{1,5}");

  private final Policy policy;
  private final long firstEpoch;
  private final Actors actors;
  private final Tokens tokens;
  private final Racks racks;
  private final HostLists hosts;
  private final NodeTable nodes;
  private final Aggregation aggregation;

  public TrackerService(
      Policy policy,
      long firstEpoch,
      Actors actors,
      Tokens tokens,
      Racks racks,
      HostLists hosts,
      NodeTable nodes,
      Aggregation aggregation) {
    this.aggregation = aggregation;
    this.policy = policy;
    this.firstEpoch = firstEpoch;
    this.actors = actors;
    this.tokens = tokens;
    this.racks = racks;
    this.hosts = hosts;
    this.nodes = nodes;
  }

  public RegisterNodeManagerResponse registerNodeManager(RegisterNodeManagerRequest request)
      throws YarnException, IOException {
    Resources capacity =
        Convert.resources(((RegisterNodeManagerRequestPBImpl) request).getProto().getResource());
    String id = nodeId(request.getNodeId());
    String host = request.getNodeId().getHost().toLowerCase(Locale.ROOT);
    List<String> labels =
        requireNonNullElse(request.getNodeLabels(), Set.<NodeLabel>of()).stream()
            .map(NodeLabel::getName)
            .filter(label -> !label.isEmpty())
            .toList();
    RegisterNodeManagerResponse response = Records.newRecord(RegisterNodeManagerResponse.class);
    String refusal =
        !hosts.current().test(host)
            ? "The host %s is excluded from the cluster.".formatted(host)
            : !policy.minimum().fitsIn(capacity)
                ? "The node %s has %s, less than the minimum allocation of %s."
                    .formatted(id, capacity, policy.minimum())
                : labels.size() > 1
                    ? "The node %s has the labels %s. A node can have only one."
                        .formatted(id, labels)
                    : null;
    if (refusal != null) {
      response.setNodeAction(NodeAction.SHUTDOWN);
      response.setDiagnosticsMessage(refusal);
      return response;
    }
    List<ContainerKey> running = new ArrayList<>();
    List<Exit> ended = new ArrayList<>();
    for (NMContainerStatus status : request.getNMContainerStatuses()) {
      sort(
          status.getContainerId(),
          status.getContainerState(),
          status.getContainerExitStatus(),
          status.getDiagnostics(),
          running,
          ended);
    }
    NodeInfo info =
        new NodeInfo(
            id,
            request.getHttpPort(),
            requireNonNull(racks.of(List.of(host)).get(host)),
            capacity,
            labels.isEmpty() ? "" : labels.get(0),
            requireNonNullElse(request.getNMVersion(), ""));
    actors.ask(
        id,
        new RegisterNode(
            info,
            running,
            ended,
            request.getRunningApplications().stream()
                .filter(Convert::isWellFormed)
                .map(Convert::app)
                .toList()),
        Done.class);
    try {
      nodes.record(id, System.currentTimeMillis());
    } catch (StorageException e) {
      throw new StandbyException(String.valueOf(e.getMessage()));
    }
    response.setNodeAction(NodeAction.NORMAL);
    response.setRMIdentifier(firstEpoch);
    response.setRMVersion(YarnVersionInfo.getVersion());
    response.setContainerTokenMasterKey(Tokens.record(tokens.containerKeys().current()));
    response.setNMTokenMasterKey(Tokens.record(tokens.nodeKeys().current()));
    response.setAreNodeLabelsAcceptedByRM(true);
    return response;
  }

  public NodeHeartbeatResponse nodeHeartbeat(NodeHeartbeatRequest request)
      throws YarnException, IOException {
    NodeStatus node = request.getNodeStatus();
    List<ContainerKey> running = new ArrayList<>();
    List<Exit> ended = new ArrayList<>();
    for (ContainerStatus status : node.getContainersStatuses()) {
      sort(
          status.getContainerId(),
          status.getState(),
          status.getExitStatus(),
          status.getDiagnostics(),
          running,
          ended);
    }
    // First, so that an application cannot end before its nodes with logs are known.
    aggregation.record(nodeId(node.getNodeId()), request.getLogAggregationReportsForApps());
    NodeHealthStatus health = node.getNodeHealthStatus();
    NodeOrders orders =
        actors.ask(
            nodeId(node.getNodeId()),
            new Heartbeat(
                node.getResponseId(),
                health == null || health.getIsNodeHealthy(),
                health == null ? "" : Diagnostics.bounded(health.getHealthReport()),
                running,
                ended,
                registering(request)),
            NodeOrders.class);
    NodeHeartbeatResponse response = Records.newRecord(NodeHeartbeatResponse.class);
    response.setNodeAction(NodeAction.valueOf(orders.action().name()));
    response.setDiagnosticsMessage(orders.reason());
    response.setResponseId(orders.responseId());
    response.setNextHeartBeatInterval(policy.heartbeatMs());
    response.addAllContainersToCleanup(orders.stop().stream().map(Convert::yarn).toList());
    response.addContainersToBeRemovedFromNM(orders.forget().stream().map(Convert::yarn).toList());
    response.addAllApplicationsToCleanup(orders.cleanUp().stream().map(Convert::yarn).toList());
    if (!orders.collectors().isEmpty()) {
      response.setAppCollectors(stamped(orders.collectors()));
    }
    offerKey(
        tokens.containerKeys(),
        request.getLastKnownContainerTokenMasterKey(),
        response::setContainerTokenMasterKey);
    offerKey(
        tokens.nodeKeys(), request.getLastKnownNMTokenMasterKey(), response::setNMTokenMasterKey);
    return response;
  }

  public UnRegisterNodeManagerResponse unRegisterNodeManager(UnRegisterNodeManagerRequest request)
      throws YarnException, IOException {
    actors.ask(nodeId(request.getNodeId()), new UnregisterNode(), Done.class);
    return UnRegisterNodeManagerResponse.newInstance();
  }

  private static Map<AppId, CollectorData> registering(NodeHeartbeatRequest request) {
    Map<AppId, CollectorData> records = new TreeMap<>();
    requireNonNullElse(
            request.getRegisteringCollectors(), Map.<ApplicationId, AppCollectorData>of())
        .forEach(
            (app, data) -> {
              if (Convert.isWellFormed(app) && data.getCollectorAddr() != null) {
                Secret token =
                    data.getCollectorToken() instanceof TokenPBImpl own
                        ? Secret.of(own.getProto().toByteArray())
                        : null;
                records.put(
                    Convert.app(app),
                    new CollectorData(
                        data.getCollectorAddr(),
                        null,
                        token,
                        CollectorData.FOREIGN,
                        new Stamp(data.getRMIdentifier(), data.getVersion())));
              }
            });
    return records;
  }

  private Map<ApplicationId, AppCollectorData> stamped(Map<AppId, CollectorData> known)
      throws IOException {
    Map<ApplicationId, AppCollectorData> records = new HashMap<>();
    for (Map.Entry<AppId, CollectorData> entry : known.entrySet()) {
      ApplicationId app = Convert.yarn(entry.getKey());
      CollectorData data = entry.getValue();
      records.put(
          app,
          AppCollectorData.newInstance(
              app,
              data.address(),
              data.stamp().rmIdentifier(),
              data.stamp().version(),
              tokens.forCollector(entry.getKey(), data)));
    }
    return records;
  }

  private static void offerKey(KeyRing keys, @Nullable MasterKey known, Consumer<MasterKey> send) {
    if (known == null || known.getKeyId() < keys.newest().id()) {
      send.accept(Tokens.record(keys.newest()));
    }
  }

  private static void sort(
      ContainerId id,
      ContainerState state,
      int exitStatus,
      @Nullable String diagnostics,
      List<ContainerKey> running,
      List<Exit> ended)
      throws YarnException {
    if (!Convert.isWellFormed(id.getApplicationAttemptId().getApplicationId())
        || id.getApplicationAttemptId().getAttemptId() < 0
        || id.getContainerId() < 0) {
      throw new YarnException(
          "The node reports the container %s, whose id is malformed.".formatted(id));
    }
    if (state == ContainerState.COMPLETE) {
      ended.add(Convert.exit(id, exitStatus, diagnostics));
    } else {
      running.add(Convert.container(id));
    }
  }

  private static String nodeId(@Nullable NodeId node) throws YarnException {
    if (node == null || !NODE_ID.matcher(node.toString()).matches()) {
      throw new YarnException("\"%s\" is not a node id. It must be host:port.".formatted(node));
    }
    return node.toString();
  }
}
