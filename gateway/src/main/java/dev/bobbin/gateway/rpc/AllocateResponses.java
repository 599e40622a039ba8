package dev.bobbin.gateway.rpc;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.gateway.auth.tokens.LaunchTokens;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.Resize;
import java.util.List;
import org.apache.hadoop.yarn.api.records.CollectorInfo;
import org.apache.hadoop.yarn.api.records.impl.pb.CollectorInfoPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeUpdateTypeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PreemptionContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PreemptionContractProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PreemptionMessageProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PreemptionResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnProtos.StrictPreemptionContractProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.ContainerUpdateTypeProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.UpdateContainerErrorProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.UpdateContainerRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.UpdatedContainerProto;

/** Puts an attempt's {@link Delivery} into YARN's words. */
record AllocateResponses(Tokens tokens) {
  AllocateResponseProto of(Delivery delivery, AttemptId attempt, int masterKeyId) {
    AllocateResponseProto.Builder response =
        AllocateResponseProto.newBuilder()
            .setResponseId(delivery.responseId())
            .setLimit(Protos.of(delivery.headroom()))
            .setNumClusterNodes(delivery.clusterNodes())
            .setApplicationPriority(PriorityProto.newBuilder().setPriority(delivery.priority()));
    LaunchTokens launches = tokens.forLaunches(delivery.user(), delivery.logPatterns());
    delivery
        .granted()
        .forEach(
            container -> {
              List<String> tags =
                  delivery.tags().isEmpty() ? null : delivery.tags().get(container.grant().key());
              response.addAllocatedContainers(
                  tags == null
                      ? launches.container(container)
                      : launches.container(container).toBuilder()
                          .addAllAllocationTags(tags)
                          .build());
            });
    delivery.newNodes().forEach(node -> response.addNmTokens(launches.node(attempt, node)));
    delivery.ended().forEach(exit -> response.addCompletedContainerStatuses(Protos.of(exit)));
    delivery.changedNodes().forEach(node -> response.addUpdatedNodes(changedNode(node)));
    delivery
        .resized()
        .forEach(
            done ->
                response.addUpdatedContainers(
                    UpdatedContainerProto.newBuilder()
                        .setUpdateType(type(done.increase()))
                        .setContainer(launches.container(done.container()))));
    delivery.notResized().forEach(refused -> response.addUpdateErrors(error(refused)));
    if (!delivery.warned().isEmpty()) {
      response.setPreempt(warning(delivery.warned()));
    }
    CollectorData collector = delivery.collector();
    if (collector != null) {
      response.setCollectorInfo(
          ((CollectorInfoPBImpl)
                  CollectorInfo.newInstance(
                      collector.address(), tokens.forCollector(attempt.app(), collector)))
              .getProto());
    }
    if (masterKeyId < tokens.masters().keys().current().id()) {
      response.setAmRmToken(((TokenPBImpl) Tokens.record(tokens.forMaster(attempt))).getProto());
    }
    return response.build();
  }

  private static ContainerUpdateTypeProto type(boolean increase) {
    return increase
        ? ContainerUpdateTypeProto.INCREASE_RESOURCE
        : ContainerUpdateTypeProto.DECREASE_RESOURCE;
  }

  private static UpdateContainerErrorProto error(Resize.Refused refused) {
    Resize resize = refused.resize();
    return UpdateContainerErrorProto.newBuilder()
        .setReason(refused.reason().name())
        .setCurrentContainerVersion(refused.currentVersion())
        .setUpdateRequest(
            UpdateContainerRequestProto.newBuilder()
                .setContainerId(Protos.of(resize.container()))
                .setContainerVersion(resize.version())
                .setUpdateType(type(resize.increase()))
                .setCapability(Protos.of(resize.size())))
        .build();
  }

  /** The same containers in both contracts, since masters read one or the other. */
  private static PreemptionMessageProto warning(List<Allocation> warned) {
    List<PreemptionContainerProto> containers =
        warned.stream()
            .map(
                container ->
                    PreemptionContainerProto.newBuilder().setId(Protos.of(container.id())).build())
            .toList();
    List<PreemptionResourceRequestProto> amounts =
        warned.stream()
            .map(Allocation::grant)
            .map(
                grant ->
                    PreemptionResourceRequestProto.newBuilder()
                        .setResource(
                            ResourceRequestProto.newBuilder()
                                .setPriority(
                                    PriorityProto.newBuilder().setPriority(grant.key().priority()))
                                .setResourceName(Ask.ANY)
                                .setCapability(Protos.of(grant.size()))
                                .setNumContainers(1))
                        .build())
            .toList();
    return PreemptionMessageProto.newBuilder()
        .setStrictContract(StrictPreemptionContractProto.newBuilder().addAllContainer(containers))
        .setContract(
            PreemptionContractProto.newBuilder()
                .addAllResource(amounts)
                .addAllContainer(containers))
        .build();
  }

  private static NodeReportProto changedNode(NodeView node) {
    return Protos.report(node, node.phase(), Resources.NONE, 0)
        .setNodeUpdateType(
            switch (node.phase()) {
              case RUNNING -> NodeUpdateTypeProto.NODE_USABLE;
              case DECOMMISSIONING -> NodeUpdateTypeProto.NODE_DECOMMISSIONING;
              default -> NodeUpdateTypeProto.NODE_UNUSABLE;
            })
        .build();
  }
}
