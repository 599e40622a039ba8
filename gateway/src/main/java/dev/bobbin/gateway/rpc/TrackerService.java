package dev.bobbin.gateway.rpc;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import dev.bobbin.gateway.auth.tokens.KeyRing;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Attributes;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.gateway.core.Racks;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.service.admin.HostLists;
import dev.bobbin.gateway.service.apps.Replacements;
import dev.bobbin.gateway.service.logs.Aggregation;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.LogUploadTable;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.NodeCommand.Heartbeat;
import dev.bobbin.protocol.NodeCommand.RegisterNode;
import dev.bobbin.protocol.NodeCommand.UnregisterNode;
import dev.bobbin.protocol.NodeOrders;
import dev.bobbin.protocol.Stamp;
import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.UseReport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStateProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeIdProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.MasterKeyProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeActionProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.AppCollectorDataProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatRequestProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatResponseProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.SystemCredentialsForAppsProto;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.LogAggregationReport;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.UnRegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.UnRegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.impl.pb.NodeHeartbeatRequestPBImpl;
import org.apache.hadoop.yarn.server.api.protocolrecords.impl.pb.RegisterNodeManagerRequestPBImpl;
import org.apache.hadoop.yarn.server.api.protocolrecords.impl.pb.UnRegisterNodeManagerRequestPBImpl;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.impl.pb.MasterKeyPBImpl;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.YarnVersionInfo;

/** ResourceTracker, which workers and stock NodeManagers speak. */
public record TrackerService(
    Policy policy,
    long firstEpoch,
    Actors actors,
    Tokens tokens,
    Racks racks,
    HostLists hosts,
    NodeTable nodes,
    Aggregation aggregation,
    Replacements replacements) {
  private static final CharMatcher IN_HOST =
      CharMatcher.inRange('a', 'z')
          .or(CharMatcher.inRange('A', 'Z'))
          .or(CharMatcher.anyOf("0123456789_.:[]-"))
          .precomputed();
  private static final int MAX_HOST_CHARS = 255;

  /** Every node's report is in one message, when nodes are listed. */
  private static final int MAX_HEALTH_CHARS = 2000;

  public RpcMethods<ResourceTracker> methods() {
    RpcMethods<ResourceTracker> rpc = new RpcMethods<>(ResourceTracker.class);
    rpc.on(ResourceTracker::registerNodeManager).call(this::registerNodeManager);
    rpc.on(ResourceTracker::nodeHeartbeat).defer(this::nodeHeartbeat);
    rpc.on(ResourceTracker::unRegisterNodeManager).call(this::unRegisterNodeManager);
    return rpc;
  }

  private RegisterNodeManagerResponse registerNodeManager(RegisterNodeManagerRequest request)
      throws YarnException, IOException {
    Resources capacity =
        Convert.resources(((RegisterNodeManagerRequestPBImpl) request).getProto().getResource());
    NodeId id = nodeId(((RegisterNodeManagerRequestPBImpl) request).getProto().getNodeId());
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
      ContainerKey container = wellFormed(Convert.container(status.getContainerId()));
      if (status.getContainerState() == ContainerState.COMPLETE) {
        ended.add(
            new Exit(
                container,
                status.getContainerExitStatus(),
                Diagnostics.bounded(status.getDiagnostics())));
      } else {
        running.add(container);
      }
    }
    NodeInfo info =
        new NodeInfo(
            id,
            request.getHttpPort(),
            requireNonNull(racks.of(List.of(host)).get(host)),
            capacity,
            labels.isEmpty() ? "" : labels.get(0),
            requireNonNullElse(request.getNMVersion(), ""),
            Attributes.from(
                requireNonNullElse(request.getNodeAttributes(), Set.of()), NodeInfo.OWN));
    actors.ask(
        to(id),
        new RegisterNode(
            info,
            running,
            Exit.bounded(ended, List.of()),
            request.getRunningApplications().stream()
                .filter(Convert::isWellFormed)
                .map(Convert::app)
                .toList()),
        Done.class);
    Refusals.storingOrRetrying(() -> nodes.record(id, System.currentTimeMillis()));
    response.setNodeAction(NodeAction.NORMAL);
    response.setRMIdentifier(firstEpoch);
    response.setRMVersion(YarnVersionInfo.getVersion());
    response.setContainerTokenMasterKey(Tokens.record(tokens.containerKeys().current()));
    response.setNMTokenMasterKey(Tokens.record(tokens.nodeKeys().current()));
    response.setAreNodeLabelsAcceptedByRM(true);
    response.setAreNodeAttributesAcceptedByRM(true);
    return response;
  }

  private CompletableFuture<NodeHeartbeatResponseProto> nodeHeartbeat(NodeHeartbeatRequest request)
      throws YarnException, IOException {
    NodeHeartbeatRequestProto proto = ((NodeHeartbeatRequestPBImpl) request).getProto();
    NodeStatusProto node = proto.getNodeStatus();
    NodeId id = nodeId(node.getNodeId());
    List<ContainerKey> running = new ArrayList<>();
    List<Exit> ended = new ArrayList<>();
    for (ContainerStatusProto status : node.getContainersStatusesList()) {
      boolean complete = status.getState() == ContainerStateProto.C_COMPLETE;
      ContainerKey container = wellFormed(Protos.container(status.getContainerId()));
      if (complete) {
        long[] use = UseReport.in(status);
        ended.add(
            new Exit(
                container,
                status.getExitStatus(),
                Diagnostics.bounded(status.getDiagnostics()),
                use.length == 0 ? null : new Use(use[0], use[1], use[2], use[3], use[4])));
      } else {
        running.add(container);
      }
    }
    // First, so that an application cannot end before its nodes with logs are known.
    if (proto.getLogAggregationReportsForAppsCount() > 0) {
      aggregation.record(uploads(id, request.getLogAggregationReportsForApps()));
    }
    Heartbeat heartbeat =
        new Heartbeat(
            node.getResponseId(),
            !node.hasNodeHealthStatus() || node.getNodeHealthStatus().getIsNodeHealthy(),
            Diagnostics.start(node.getNodeHealthStatus().getHealthReport(), MAX_HEALTH_CHARS),
            running,
            Exit.bounded(ended, List.of()),
            proto.getRegisteringCollectorsCount() == 0 ? Map.of() : registering(request));
    return actors
        .askLater(to(id), heartbeat, NodeOrders.class)
        .thenApply(orders -> response(orders, proto));
  }

  private NodeHeartbeatResponseProto response(
      NodeOrders orders, NodeHeartbeatRequestProto request) {
    NodeHeartbeatResponseProto.Builder response =
        NodeHeartbeatResponseProto.newBuilder()
            .setNodeAction(NodeActionProto.valueOf(orders.action().name()))
            .setDiagnosticsMessage(orders.reason())
            .setResponseId(orders.responseId())
            .setNextHeartBeatInterval(policy.heartbeatMs());
    orders.stop().forEach(container -> response.addContainersToCleanup(Protos.of(container)));
    orders
        .forget()
        .forEach(container -> response.addContainersToBeRemovedFromNm(Protos.of(container)));
    orders.cleanUp().forEach(app -> response.addApplicationsToCleanup(Protos.of(app)));
    orders
        .shrink()
        .forEach(
            shrink ->
                response.addContainersToUpdate(
                    tokens.forLaunches(shrink.user(), null).container(shrink.container())));
    orders.collectors().forEach((app, data) -> response.addAppCollectors(stamped(app, data)));
    offerKey(
        tokens.containerKeys(),
        request.getLastKnownContainerTokenMasterKey(),
        response::setContainerTokenMasterKey);
    offerKey(
        tokens.nodeKeys(), request.getLastKnownNmTokenMasterKey(), response::setNmTokenMasterKey);
    Replacements.Offer fresh = replacements.offer();
    if (fresh.version() != 0) {
      response.setTokenSequenceNo(fresh.version());
    }
    if (fresh.version() != request.getTokenSequenceNo()) {
      fresh
          .tokens()
          .forEach(
              (app, bytes) ->
                  response.addSystemCredentialsForApps(
                      SystemCredentialsForAppsProto.newBuilder()
                          .setAppId(Protos.of(app))
                          .setCredentialsForApp(ByteString.copyFrom(bytes))));
    }
    return response.build();
  }

  private UnRegisterNodeManagerResponse unRegisterNodeManager(UnRegisterNodeManagerRequest request)
      throws YarnException, IOException {
    actors.ask(
        to(nodeId(((UnRegisterNodeManagerRequestPBImpl) request).getProto().getNodeId())),
        new UnregisterNode(),
        Done.class);
    return UnRegisterNodeManagerResponse.newInstance();
  }

  private static List<LogUploadTable.Upload> uploads(
      NodeId node, List<LogAggregationReport> reports) {
    return reports.stream()
        .filter(
            report -> report.getApplicationId() != null && report.getLogAggregationStatus() != null)
        .map(
            report ->
                new LogUploadTable.Upload(
                    Convert.app(report.getApplicationId()),
                    node.toString(),
                    report.getLogAggregationStatus().name(),
                    Diagnostics.bounded(report.getDiagnosticMessage())))
        .toList();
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

  private AppCollectorDataProto stamped(AppId app, CollectorData data) {
    AppCollectorDataProto.Builder record =
        AppCollectorDataProto.newBuilder()
            .setAppId(Protos.of(app))
            .setAppCollectorAddr(data.address())
            .setRmIdentifier(data.stamp().rmIdentifier())
            .setVersion(data.stamp().version());
    if (tokens.forCollector(app, data) instanceof TokenPBImpl token) {
      record.setAppCollectorToken(token.getProto());
    }
    return record.build();
  }

  private static void offerKey(KeyRing keys, MasterKeyProto known, Consumer<MasterKeyProto> send) {
    if (known.getKeyId() < keys.newest().id()) {
      send.accept(((MasterKeyPBImpl) Tokens.record(keys.newest())).getProto());
    }
  }

  private static ContainerKey wellFormed(ContainerKey id) throws YarnException {
    if (!Convert.isWellFormed(id.attempt().app()) || id.attempt().number() < 0 || id.number() < 0) {
      throw new YarnException(
          "The node reports the container %s, whose id is malformed.".formatted(id));
    }
    return id;
  }

  private static NodeId nodeId(NodeIdProto node) throws YarnException {
    String id = node.getHost() + ":" + node.getPort();
    if (node.getHost().isEmpty()
        || node.getHost().length() > MAX_HOST_CHARS
        || !IN_HOST.matchesAllOf(node.getHost())
        || node.getPort() < 0
        || node.getPort() > 65_535) {
      throw new YarnException("\"%s\" is not a node id. It must be host:port.".formatted(id));
    }
    return NodeId.parse(id);
  }
}
