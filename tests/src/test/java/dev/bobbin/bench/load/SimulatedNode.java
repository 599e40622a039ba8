package dev.bobbin.bench.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStateProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.MasterKeyProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeActionProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeHealthStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatRequestProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatResponseProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.RegisterNodeManagerRequestProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.RegisterNodeManagerResponseProto;
import org.apache.hadoop.yarn.server.api.ResourceTrackerPB;

/** A worker on which each container completes at the next heartbeat. */
final class SimulatedNode {
  private static final long HEARTBEAT_MS = 1000;
  private static final int CAPACITY_MB = Load.SLOTS * 1024;

  private final int number;
  final String host;
  final String rack;
  private final Loop loop;
  private final RpcLine line;
  private final Tally tally;
  private final NodeIdProto id;
  private final List<ContainerIdProto> running = new ArrayList<>();
  private MasterKeyProto containerKey;
  private MasterKeyProto nodeKey;
  private long usedMb;
  private int responseId;

  SimulatedNode(int number, Loop loop, InetSocketAddress manager, Tally tally) throws IOException {
    this.number = number;
    this.loop = loop;
    this.tally = tally;
    host = Load.host(number);
    rack = Load.rack(number);
    id = NodeIdProto.newBuilder().setHost(host).setPort(1).build();
    line = new RpcLine(loop, manager, ResourceTrackerPB.class, null);
  }

  void register(Runnable then) throws IOException {
    line.call(
        "registerNodeManager",
        RegisterNodeManagerRequestProto.newBuilder()
            .setNodeId(id)
            .setHttpPort(2)
            .setNmVersion("3.5.0")
            .setResource(
                ResourceProto.newBuilder().setMemory(CAPACITY_MB).setVirtualCores(Load.SLOTS))
            .build(),
        RegisterNodeManagerResponseProto.parser(),
        response -> {
          requireNormal(response.getNodeAction(), response.getDiagnosticsMessage());
          containerKey = response.getContainerTokenMasterKey();
          nodeKey = response.getNmTokenMasterKey();
          then.run();
          // A prime stride spreads the nodes evenly over the second.
          loop.at(
              (Loop.now() / HEARTBEAT_MS + 1) * HEARTBEAT_MS + number * 617L % HEARTBEAT_MS,
              this::heartbeat);
        });
  }

  void start(ContainerProto container) throws IOException {
    usedMb += container.getResource().getMemory();
    if (usedMb > CAPACITY_MB) {
      throw new IOException("%s is over-committed, with %d MB.".formatted(host, usedMb));
    }
    running.add(container.getId());
  }

  private void heartbeat() throws IOException {
    long sentAt = Loop.now();
    NodeStatusProto.Builder status =
        NodeStatusProto.newBuilder()
            .setNodeId(id)
            .setResponseId(responseId)
            .setNodeHealthStatus(
                NodeHealthStatusProto.newBuilder()
                    .setIsNodeHealthy(true)
                    .setHealthReport("")
                    .setLastHealthReportTime(1));
    for (ContainerIdProto container : running) {
      status.addContainersStatuses(
          ContainerStatusProto.newBuilder()
              .setContainerId(container)
              .setState(ContainerStateProto.C_COMPLETE)
              .setExitStatus(0)
              .setDiagnostics(""));
    }
    running.clear();
    usedMb = 0;
    line.call(
        "nodeHeartbeat",
        NodeHeartbeatRequestProto.newBuilder()
            .setNodeStatus(status)
            .setLastKnownContainerTokenMasterKey(containerKey)
            .setLastKnownNmTokenMasterKey(nodeKey)
            .build(),
        NodeHeartbeatResponseProto.parser(),
        response -> {
          requireNormal(response.getNodeAction(), response.getDiagnosticsMessage());
          responseId = response.getResponseId();

          tally.callTook(Loop.now() - sentAt);
          loop.at(sentAt + HEARTBEAT_MS, this::heartbeat);
        });
  }

  private void requireNormal(NodeActionProto action, String reason) throws IOException {
    if (action != NodeActionProto.NORMAL) {
      throw new IOException("%s was told to %s: %s".formatted(host, action, reason));
    }
  }
}
