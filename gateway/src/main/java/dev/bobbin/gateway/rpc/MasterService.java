package dev.bobbin.gateway.rpc;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.app.Outcome;
import dev.bobbin.attempt.AttemptCommand.Allocate;
import dev.bobbin.attempt.AttemptCommand.RegisterMaster;
import dev.bobbin.attempt.AttemptCommand.UnregisterMaster;
import dev.bobbin.attempt.AttemptSpec;
import dev.bobbin.attempt.Delivery;
import dev.bobbin.attempt.MasterAddress;
import dev.bobbin.attempt.Registration;
import dev.bobbin.collector.CollectorData;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.entity.Done;
import dev.bobbin.entity.Refusal;
import dev.bobbin.gateway.Actors;
import dev.bobbin.gateway.Asks;
import dev.bobbin.gateway.Convert;
import dev.bobbin.gateway.Refusals;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.node.NodeView;
import dev.bobbin.wire.RpcServers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.CollectorInfo;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeUpdateType;
import org.apache.hadoop.yarn.api.records.PreemptionContainer;
import org.apache.hadoop.yarn.api.records.PreemptionContract;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;
import org.apache.hadoop.yarn.api.records.PreemptionResourceRequest;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.StrictPreemptionContract;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.SchedulerResourceTypes;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.jspecify.annotations.Nullable;

/** ApplicationMasterProtocol. The caller's token says which attempt it is. */
public final class MasterService {
  public static final String HOW_TO_GET_A_TOKEN =
      "This port is for application masters, and needs an AMRM token. A master gets one at its launch or, if unmanaged, from its application report.";
  private static final int MAX_ADDRESS_LENGTH = 4096;

  private final Policy policy;
  private final Actors actors;
  private final Tokens tokens;
  private final Asks asks;

  public MasterService(Policy policy, Actors actors, Tokens tokens, Asks asks) {
    this.policy = policy;
    this.actors = actors;
    this.tokens = tokens;
    this.asks = asks;
  }

  public RegisterApplicationMasterResponse registerApplicationMaster(
      RegisterApplicationMasterRequest request) throws YarnException, IOException {
    if (!request.getPlacementConstraints().isEmpty()) {
      throw Refusals.unsupported("placement constraints");
    }
    AttemptId attempt = attempt(caller());
    MasterAddress address =
        new MasterAddress(
            text(request.getHost()), request.getRpcPort(), text(request.getTrackingUrl()));
    Registration registration =
        actors.ask(
            attempt,
            new RegisterMaster(
                address, UUID.randomUUID().toString(), tokens.nodeKeys().current().id()),
            Registration.class);
    AttemptSpec spec = registration.spec();
    RegisterApplicationMasterResponse response =
        RegisterApplicationMasterResponse.newInstance(
            Convert.yarn(policy.minimum()),
            Convert.yarn(registration.maximum()),
            Map.of(
                ApplicationAccessType.VIEW_APP,
                spec.viewAcl().toString(),
                ApplicationAccessType.MODIFY_APP,
                spec.modifyAcl().toString()),
            null,
            registration.inherited().stream()
                .map(container -> tokens.container(container, spec.user()))
                .toList(),
            registration.queue(),
            registration.inherited().stream()
                .map(container -> container.grant().node())
                .distinct()
                .map(node -> tokens.nodeToken(attempt, node, spec.user()))
                .toList());
    response.setSchedulerResourceTypes(
        EnumSet.of(SchedulerResourceTypes.MEMORY, SchedulerResourceTypes.CPU));
    response.setResourceTypes(ResourceUtils.getResourcesTypeInfo());
    byte[] clientKey = tokens.clientKey(attempt);
    if (clientKey != null) {
      response.setClientToAMTokenMasterKey(ByteBuffer.wrap(clientKey));
    }
    return response;
  }

  public AllocateResponse allocate(AllocateRequest request) throws YarnException, IOException {
    YarnServiceProtos.AllocateRequestProto proto = ((AllocateRequestPBImpl) request).getProto();
    if (proto.getUpdateRequestsCount() > 0) {
      throw Refusals.unsupported("resizing containers (AllocateRequest.updateRequests)");
    }
    if (proto.getSchedulingRequestsCount() > 0) {
      throw Refusals.unsupported("placement constraints (AllocateRequest.schedulingRequests)");
    }
    Optional<Refusal> tooLong =
        Allocate.checkLength(
            Math.max(
                Math.max(proto.getAskCount(), proto.getReleaseCount()),
                Math.max(
                    proto.getBlacklistRequest().getBlacklistAdditionsCount(),
                    proto.getBlacklistRequest().getBlacklistRemovalsCount())));
    if (tooLong.isPresent()) {
      throw Refusals.toException(tooLong.get());
    }
    AMRMTokenIdentifier caller = caller();
    AttemptId attempt = attempt(caller);
    Delivery delivery =
        actors.ask(
            attempt,
            new Allocate(
                proto.getResponseId(),
                proto.getProgress(),
                asks.from(proto.getAskList()),
                request.getReleaseList().stream().map(Convert::container).toList(),
                places(proto.getBlacklistRequest().getBlacklistAdditionsList()),
                places(proto.getBlacklistRequest().getBlacklistRemovalsList()),
                text(proto.getTrackingUrl()),
                tokens.nodeKeys().current().id()),
            Delivery.class);
    AllocateResponse response =
        AllocateResponse.newInstance(
            delivery.responseId(),
            delivery.ended().stream().map(Convert::yarn).toList(),
            delivery.granted().stream()
                .map(container -> tokens.container(container, delivery.user()))
                .toList(),
            delivery.changedNodes().stream().map(MasterService::changedNode).toList(),
            Convert.yarn(delivery.headroom()),
            null,
            delivery.clusterNodes(),
            delivery.warned().isEmpty() ? null : warning(delivery.warned()),
            delivery.newNodes().stream()
                .map(node -> tokens.nodeToken(attempt, node, delivery.user()))
                .toList());
    CollectorData collector = delivery.collector();
    if (collector != null) {
      response.setCollectorInfo(
          CollectorInfo.newInstance(
              collector.address(), tokens.forCollector(attempt.app(), collector)));
    }
    response.setApplicationPriority(Priority.newInstance(delivery.priority()));
    if (caller.getKeyId() < tokens.masters().keys().current().id()) {
      response.setAMRMToken(Tokens.record(tokens.forMaster(attempt)));
    }
    return response;
  }

  public FinishApplicationMasterResponse finishApplicationMaster(
      FinishApplicationMasterRequest request) throws YarnException, IOException {
    Outcome.FinalStatus status =
        Outcome.FinalStatus.valueOf(
            requireNonNullElse(
                    request.getFinalApplicationStatus(), FinalApplicationStatus.UNDEFINED)
                .name());
    actors.ask(
        attempt(caller()),
        new UnregisterMaster(
            status, Diagnostics.bounded(request.getDiagnostics()), text(request.getTrackingUrl())),
        Done.class);
    return FinishApplicationMasterResponse.newInstance(true);
  }

  /** The same containers in both contracts, since masters read one or the other. */
  private static PreemptionMessage warning(List<Allocation> warned) {
    Set<PreemptionContainer> containers =
        warned.stream()
            .map(container -> PreemptionContainer.newInstance(Convert.yarn(container.id())))
            .collect(Collectors.toSet());
    List<PreemptionResourceRequest> amounts =
        warned.stream()
            .map(Allocation::grant)
            .map(
                grant ->
                    PreemptionResourceRequest.newInstance(
                        ResourceRequest.newInstance(
                            Priority.newInstance(grant.key().priority()),
                            Ask.ANY,
                            Convert.yarn(grant.size()),
                            1)))
            .toList();
    return PreemptionMessage.newInstance(
        StrictPreemptionContract.newInstance(containers),
        PreemptionContract.newInstance(amounts, containers));
  }

  private static NodeReport changedNode(NodeView node) {
    NodeReport report = Convert.nodeReport(node, Resources.NONE, 0);
    report.setNodeUpdateType(
        switch (node.phase()) {
          case RUNNING -> NodeUpdateType.NODE_USABLE;
          case DECOMMISSIONING -> NodeUpdateType.NODE_DECOMMISSIONING;
          default -> NodeUpdateType.NODE_UNUSABLE;
        });
    return report;
  }

  private static List<String> places(List<String> names) throws YarnException {
    List<String> places = new ArrayList<>();
    for (String name : names) {
      places.add(Asks.place(text(name)));
    }
    return places;
  }

  private static String text(@Nullable String value) throws YarnException {
    if (value != null && value.length() > MAX_ADDRESS_LENGTH) {
      throw new InvalidApplicationMasterRequestException(
          "A host or URL has %d characters, over the limit of %d."
              .formatted(value.length(), MAX_ADDRESS_LENGTH));
    }
    return value == null ? "" : value;
  }

  private static AMRMTokenIdentifier caller() {
    return RpcServers.callerToken(AMRMTokenIdentifier.class).orElseThrow();
  }

  private static AttemptId attempt(AMRMTokenIdentifier caller) {
    return Convert.attempt(caller.getApplicationAttemptId());
  }
}
