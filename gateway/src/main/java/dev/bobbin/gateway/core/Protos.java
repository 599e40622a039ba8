package dev.bobbin.gateway.core;

import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import org.apache.hadoop.yarn.api.records.impl.pb.NodeAttributePBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ProtoUtils;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationAttemptIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStateProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeStateProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;

/**
 * Converts what passes for every container straight to and from its wire form. Hadoop's records
 * would copy each field several times.
 */
public final class Protos {
  private Protos() {}

  public static ApplicationIdProto of(AppId id) {
    return ApplicationIdProto.newBuilder()
        .setClusterTimestamp(id.cluster())
        .setId(id.number())
        .build();
  }

  public static ApplicationAttemptIdProto of(AttemptId id) {
    return ApplicationAttemptIdProto.newBuilder()
        .setApplicationId(of(id.app()))
        .setAttemptId(id.number())
        .build();
  }

  public static ContainerIdProto of(ContainerKey id) {
    return ContainerIdProto.newBuilder()
        .setAppAttemptId(of(id.attempt()))
        .setId(id.number())
        .build();
  }

  public static ResourceProto of(Resources size) {
    return size.named().isEmpty()
        ? ResourceProto.newBuilder()
            .setMemory(size.memoryMb())
            .setVirtualCores((int) Math.min(Integer.MAX_VALUE, size.vcores()))
            .build()
        : ProtoUtils.convertToProtoFormat(Convert.yarn(size));
  }

  public static ContainerStatusProto of(Exit exit) {
    return ContainerStatusProto.newBuilder()
        .setContainerId(of(exit.container()))
        .setState(ContainerStateProto.C_COMPLETE)
        .setDiagnostics(exit.diagnostics())
        .setExitStatus(exit.status())
        .build();
  }

  public static NodeIdProto nodeId(NodeId node) {

    return NodeIdProto.newBuilder().setHost(node.host()).setPort(node.port()).build();
  }

  public static ContainerKey container(ContainerIdProto id) {
    ApplicationIdProto app = id.getAppAttemptId().getApplicationId();
    return new AppId(app.getClusterTimestamp(), app.getId())
        .attempt(id.getAppAttemptId().getAttemptId())
        .container(id.getId());
  }

  public static NodeReportProto.Builder report(
      NodeView node, NodePhase phase, Resources used, int containers) {
    NodeInfo info = node.info();
    NodeReportProto.Builder report =
        NodeReportProto.newBuilder()
            .setNodeId(nodeId(info.id()))
            .setNodeState(NodeStateProto.valueOf("NS_" + phase))
            .setHttpAddress(info.httpAddress())
            .setRackName(info.rack())
            .setUsed(of(used))
            .setCapability(of(info.capacity()))
            .setNumContainers(containers)
            .setHealthReport(node.report())
            .setLastHealthReportTime(node.changedAt());
    if (!info.label().isEmpty()) {
      report.addNodeLabels(info.label());
    }
    if (!info.attributes().isEmpty()) {
      Attributes.of(info)
          .forEach(
              attribute -> report.addNodeAttributes(((NodeAttributePBImpl) attribute).getProto()));
    }
    return node.drainDeadline() == 0
        ? report
        : report.setDecommissioningTimeout(
            (int)
                Math.min(
                    Integer.MAX_VALUE,
                    Math.max(0, node.drainDeadline() - System.currentTimeMillis()) / 1000));
  }
}
