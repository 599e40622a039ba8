package dev.bobbin.gateway.rpc;

import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.gateway.auth.tokens.LaunchTokens;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Asks;
import dev.bobbin.gateway.core.Constraints;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.history.ContainerPage;
import dev.bobbin.history.TaskList;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.Allocate;
import dev.bobbin.protocol.AttemptCommand.RegisterMaster;
import dev.bobbin.protocol.AttemptCommand.UnregisterMaster;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Registration;
import dev.bobbin.protocol.Resize;
import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.TaskNotes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.RegisterApplicationMasterRequestPBImpl;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.NMTokenPBImpl;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.ContainerUpdateTypeProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.SchedulerResourceTypes;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.UpdateContainerRequestProto;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.jspecify.annotations.Nullable;

/** ApplicationMasterProtocol. The caller's token says which attempt it is. */
public record MasterService(
    Policy policy, Actors actors, Tokens tokens, Asks asks, Database database) {
  public static final String HOW_TO_GET_A_TOKEN =
      "This port is for application masters, and needs an AMRM token. A master gets one at its launch or, if unmanaged, from its application report.";
  private static final int MAX_ADDRESS_LENGTH = 4096;

  public RpcMethods<ApplicationMasterProtocol> methods() {
    RpcMethods<ApplicationMasterProtocol> rpc = new RpcMethods<>(ApplicationMasterProtocol.class);
    rpc.on(ApplicationMasterProtocol::registerApplicationMaster)
        .call(this::registerApplicationMaster);
    rpc.on(ApplicationMasterProtocol::allocate).defer(this::allocate);
    rpc.on(ApplicationMasterProtocol::finishApplicationMaster).call(this::finishApplicationMaster);
    return rpc;
  }

  private RegisterApplicationMasterResponse registerApplicationMaster(
      RegisterApplicationMasterRequest request) throws YarnException, IOException {
    List<Placing> placings = new ArrayList<>();
    for (YarnProtos.PlacementConstraintMapEntryProto entry :
        ((RegisterApplicationMasterRequestPBImpl) request)
            .getProto()
            .getPlacementConstraintsList()) {
      placings.add(
          Constraints.placing(entry.getAllocationTagsList(), entry.getPlacementConstraint()));
    }
    if (placings.size() > Placing.MAX_KEYS) {
      throw new InvalidApplicationMasterRequestException(
          "The master registers %d constraints, over the limit of %d."
              .formatted(placings.size(), Placing.MAX_KEYS));
    }
    AttemptId attempt = attempt(caller());
    MasterAddress address =
        new MasterAddress(
            text(request.getHost()), request.getRpcPort(), text(request.getTrackingUrl()));
    Registration registration =
        actors.ask(
            to(attempt),
            new RegisterMaster(
                address, UUID.randomUUID().toString(), tokens.nodeKeys().current().id(), placings),
            Registration.class);
    AttemptSpec spec = registration.spec();
    LaunchTokens launches = tokens.forLaunches(spec.user(), spec.logPatterns());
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
                .<Container>map(container -> new ContainerPBImpl(launches.container(container)))
                .toList(),
            registration.queue(),
            registration.inherited().stream()
                .map(container -> container.grant().node())
                .distinct()
                .<NMToken>map(node -> new NMTokenPBImpl(launches.node(attempt, node)))
                .toList());
    response.setSchedulerResourceTypes(
        EnumSet.of(SchedulerResourceTypes.MEMORY, SchedulerResourceTypes.CPU));
    response.setResourceTypes(ResourceUtils.getResourcesTypeInfo());
    byte[] clientKey = tokens.clientKey(attempt);
    if (clientKey != null) {
      response.setClientToAMTokenMasterKey(ByteBuffer.wrap(clientKey));
    }
    return attempt.number() == 1 ? response : withEarlierTasks(response, actors.app(attempt.app()));
  }

  /** A later master of {@code bobbin run} goes on where the earlier ones were. */
  private RegisterApplicationMasterResponse withEarlierTasks(
      RegisterApplicationMasterResponse response, AppView app) throws YarnException, IOException {
    if (!app.submission().type().equals(TaskNotes.APPLICATION_TYPE)) {
      return response;
    }
    TaskList past = Refusals.storing(() -> TaskList.of(database, app, Long.MAX_VALUE));
    if (!past.problems().isEmpty()) {
      throw new YarnException("It is not known which tasks have run. " + past.problems().get(0));
    }
    return TaskNotes.attach(
        response,
        past.tasks().stream()
            .map(
                task ->
                    new TaskNotes.Earlier(
                        task.index(),
                        task.tries(),
                        task.failures(),
                        task.state() == ContainerPage.State.SUCCEEDED,
                        task.state() == ContainerPage.State.RUNNING
                            ? task.container().toString()
                            : ""))
            .toList());
  }

  private CompletableFuture<AllocateResponseProto> allocate(AllocateRequest request)
      throws YarnException, IOException {
    YarnServiceProtos.AllocateRequestProto proto = ((AllocateRequestPBImpl) request).getProto();

    Map<Long, Integer> tasks = TaskNotes.in(proto);
    Optional<Refusal> tooLong =
        Allocate.checkSize(
            proto.getAskCount()
                + proto.getSchedulingRequestsCount()
                + tasks.size()
                + proto.getReleaseCount()
                + proto.getUpdateRequestsCount()
                + proto.getBlacklistRequest().getBlacklistAdditionsCount()
                + proto.getBlacklistRequest().getBlacklistRemovalsCount(),
            proto.getSerializedSize());
    if (tooLong.isPresent()) {
      throw Refusals.toException(tooLong.get());
    }
    List<YarnProtos.ResourceRequestProto> rows = new ArrayList<>(proto.getAskList());
    Map<RequestKey, Placing> placings = new HashMap<>();
    for (YarnProtos.SchedulingRequestProto constrained : proto.getSchedulingRequestsList()) {
      placings.put(
          Constraints.keyOf(constrained),
          Constraints.placing(
              constrained.getAllocationTagsList(), constrained.getPlacementConstraint()));
      Constraints.rowOf(constrained).ifPresent(rows::add);
    }
    AMRMTokenIdentifier caller = caller();
    AttemptId attempt = attempt(caller);
    return actors
        .askLater(
            to(attempt),
            new Allocate(
                proto.getResponseId(),
                proto.getProgress(),
                asks.from(rows),
                proto.getReleaseList().stream().map(Protos::container).toList(),
                resizes(proto.getUpdateRequestsList()),
                places(proto.getBlacklistRequest().getBlacklistAdditionsList()),
                places(proto.getBlacklistRequest().getBlacklistRemovalsList()),
                text(proto.getTrackingUrl()),
                tokens.nodeKeys().current().id(),
                tasks,
                placings),
            Delivery.class)
        .thenApply(
            delivery -> new AllocateResponses(tokens).of(delivery, attempt, caller.getKeyId()));
  }

  private FinishApplicationMasterResponse finishApplicationMaster(
      FinishApplicationMasterRequest request) throws YarnException, IOException {
    String history = text(request.getTrackingUrl());
    Outcome.FinalStatus status =
        Outcome.FinalStatus.valueOf(
            requireNonNullElse(
                    request.getFinalApplicationStatus(), FinalApplicationStatus.UNDEFINED)
                .name());
    actors.ask(
        to(attempt(caller())),
        new UnregisterMaster(
            status,
            Diagnostics.bounded(request.getDiagnostics()),
            history.matches("https?://[^/]*:0/.*") ? "" : history),
        Done.class);
    return FinishApplicationMasterResponse.newInstance(true);
  }

  private static List<Resize> resizes(List<UpdateContainerRequestProto> requests)
      throws YarnException {
    List<Resize> resizes = new ArrayList<>();
    for (UpdateContainerRequestProto request : requests) {
      boolean increase = request.getUpdateType() == ContainerUpdateTypeProto.INCREASE_RESOURCE;
      if (!increase && request.getUpdateType() != ContainerUpdateTypeProto.DECREASE_RESOURCE) {
        throw Refusals.unsupported(
            "opportunistic containers (%s)".formatted(request.getUpdateType()));
      }
      resizes.add(
          new Resize(
              Protos.container(request.getContainerId()),
              request.getContainerVersion(),
              increase,
              Convert.resources(request.getCapability())));
    }
    return resizes;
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
