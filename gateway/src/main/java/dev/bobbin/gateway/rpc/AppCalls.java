package dev.bobbin.gateway.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.apps.Submissions;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.protocol.AppView;
import dev.bobbin.wire.RpcMethods;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.ApplicationsRequestScope;
import org.apache.hadoop.yarn.api.protocolrecords.FailApplicationAttemptRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FailApplicationAttemptResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityResponse;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationTimeoutsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationTimeoutsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetApplicationReportResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetApplicationsResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.SubmitApplicationRequestPBImpl;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.Times;
import org.jspecify.annotations.Nullable;

/** The part of ApplicationClientProtocol that is about applications. */
public record AppCalls(
    Policy policy,
    SchedulerClient scheduler,
    Apps apps,
    Submissions submissions,
    AppReports reports) {
  private static final int MAX_FILTER_VALUES = 1000;

  public void addTo(RpcMethods<ApplicationClientProtocol> rpc) {
    rpc.on(ApplicationClientProtocol::getNewApplication).call(this::getNewApplication);
    rpc.on(ApplicationClientProtocol::submitApplication).call(this::submitApplication);
    rpc.on(ApplicationClientProtocol::getApplicationReport).call(this::getApplicationReport);
    rpc.on(ApplicationClientProtocol::getApplications).call(this::getApplications);
    rpc.on(ApplicationClientProtocol::forceKillApplication).call(this::forceKillApplication);
    rpc.on(ApplicationClientProtocol::failApplicationAttempt).call(this::failApplicationAttempt);
    rpc.on(ApplicationClientProtocol::moveApplicationAcrossQueues)
        .call(this::moveApplicationAcrossQueues);
    rpc.on(ApplicationClientProtocol::updateApplicationPriority)
        .call(this::updateApplicationPriority);
    rpc.on(ApplicationClientProtocol::updateApplicationTimeouts)
        .call(this::updateApplicationTimeouts);
    rpc.on(ApplicationClientProtocol::getApplicationAttemptReport)
        .call(this::getApplicationAttemptReport);
    rpc.on(ApplicationClientProtocol::getApplicationAttempts).call(this::getApplicationAttempts);
    rpc.on(ApplicationClientProtocol::getContainers).call(this::getContainers);
    rpc.on(ApplicationClientProtocol::getContainerReport).call(this::getContainerReport);
  }

  private GetNewApplicationResponse getNewApplication(GetNewApplicationRequest request)
      throws YarnException, IOException {
    Resources maximum = scheduler.totals().maxContainer();
    return GetNewApplicationResponse.newInstance(
        Convert.yarn(submissions.newId()), Convert.yarn(policy.minimum()), Convert.yarn(maximum));
  }

  private SubmitApplicationResponse submitApplication(SubmitApplicationRequest request)
      throws YarnException, IOException {
    submissions.submit(
        RpcUsers.name(),
        ((SubmitApplicationRequestPBImpl) request).getProto().getApplicationSubmissionContext());
    return SubmitApplicationResponse.newInstance();
  }

  private GetApplicationReportResponse getApplicationReport(GetApplicationReportRequest request)
      throws YarnException, IOException {
    return new GetApplicationReportResponsePBImpl(
        YarnServiceProtos.GetApplicationReportResponseProto.newBuilder()
            .setApplicationReport(
                reports.application(
                    reports.viewer(RpcUsers.name()),
                    apps.status(apps.find(Convert.knownApp(request.getApplicationId())), 1)))
            .build());
  }

  private GetApplicationsResponse getApplications(GetApplicationsRequest request)
      throws YarnException, IOException {
    Authorizer.Viewer viewer = reports.viewer(RpcUsers.name());
    Set<String> queues = apps.queuePaths(values(request.getQueues()));
    AppFilter filter =
        new AppFilter(
            request.getApplicationStates().stream().map(Enum::name).collect(Collectors.toSet()),
            values(request.getUsers()),
            queues,
            values(request.getApplicationTypes()),
            values(request.getApplicationTags()),
            request.getName(),
            request.getStartRange() == null ? 0 : request.getStartRange().getMinimum(),
            request.getStartRange() == null ? Long.MAX_VALUE : request.getStartRange().getMaximum(),
            request.getFinishRange() == null ? 0 : request.getFinishRange().getMinimum(),
            request.getFinishRange() == null
                ? Long.MAX_VALUE
                : request.getFinishRange().getMaximum());
    Apps.Test inScope =
        switch (requireNonNullElse(request.getScope(), ApplicationsRequestScope.ALL)) {
          case ALL -> null;
          case OWN -> app -> viewer.user().equals(app.submission().user());
          case VIEWABLE -> viewer::mayView;
        };
    return new GetApplicationsResponsePBImpl(
        YarnServiceProtos.GetApplicationsResponseProto.newBuilder()
            .addAllApplications(
                reports.applications(viewer, apps.list(filter, request.getLimit(), inScope)))
            .build());
  }

  private KillApplicationResponse forceKillApplication(KillApplicationRequest request)
      throws YarnException, IOException {
    apps.kill(
        RpcUsers.name(),
        Convert.knownApp(request.getApplicationId()),
        requireNonNullElse(request.getDiagnostics(), ""));
    return KillApplicationResponse.newInstance(true);
  }

  private FailApplicationAttemptResponse failApplicationAttempt(
      FailApplicationAttemptRequest request) throws YarnException, IOException {
    apps.failAttempt(RpcUsers.name(), knownAttempt(request.getApplicationAttemptId()));
    return Records.newRecord(FailApplicationAttemptResponse.class);
  }

  private MoveApplicationAcrossQueuesResponse moveApplicationAcrossQueues(
      MoveApplicationAcrossQueuesRequest request) throws YarnException, IOException {
    apps.move(
        RpcUsers.name(),
        Convert.knownApp(request.getApplicationId()),
        requireNonNullElse(request.getTargetQueue(), ""));
    return Records.newRecord(MoveApplicationAcrossQueuesResponse.class);
  }

  private UpdateApplicationPriorityResponse updateApplicationPriority(
      UpdateApplicationPriorityRequest request) throws YarnException, IOException {
    if (request.getApplicationPriority() == null) {
      throw new YarnException("The request gives no priority.");
    }
    int priority =
        apps.setPriority(
            RpcUsers.name(),
            Convert.knownApp(request.getApplicationId()),
            request.getApplicationPriority().getPriority());
    return UpdateApplicationPriorityResponse.newInstance(Priority.newInstance(priority));
  }

  private UpdateApplicationTimeoutsResponse updateApplicationTimeouts(
      UpdateApplicationTimeoutsRequest request) throws YarnException, IOException {
    String given =
        request.getApplicationTimeouts().getOrDefault(ApplicationTimeoutType.LIFETIME, "");

    UpdateApplicationTimeoutsResponse response = UpdateApplicationTimeoutsResponse.newInstance();
    response.setApplicationTimeouts(
        Map.of(
            ApplicationTimeoutType.LIFETIME,
            Times.formatISO8601(
                apps.setDeadline(
                    RpcUsers.name(), Convert.knownApp(request.getApplicationId()), given))));
    return response;
  }

  private GetApplicationAttemptReportResponse getApplicationAttemptReport(
      GetApplicationAttemptReportRequest request) throws YarnException, IOException {
    AttemptId id = knownAttempt(request.getApplicationAttemptId());
    return GetApplicationAttemptReportResponse.newInstance(
        AppReports.attempt(apps.attempt(apps.find(id.app()), id, false).report()));
  }

  private GetApplicationAttemptsResponse getApplicationAttempts(
      GetApplicationAttemptsRequest request) throws YarnException, IOException {
    AppView app = apps.find(Convert.knownApp(request.getApplicationId()));
    List<ApplicationAttemptReport> attempts = new ArrayList<>();
    for (int number = app.earlier().count() + 1; number <= app.attemptCount(); number++) {
      attempts.add(AppReports.attempt(apps.attempt(app, app.id().attempt(number), false).report()));
    }
    return GetApplicationAttemptsResponse.newInstance(attempts);
  }

  private GetContainersResponse getContainers(GetContainersRequest request)
      throws YarnException, IOException {
    AttemptId id = knownAttempt(request.getApplicationAttemptId());
    AppView app = apps.find(id.app());
    return GetContainersResponse.newInstance(
        apps.attempt(app, id, true).containers().stream()
            .map(held -> reports.container(held, app.submission().user()))
            .toList());
  }

  private GetContainerReportResponse getContainerReport(GetContainerReportRequest request)
      throws YarnException, IOException {
    ContainerId wanted = request.getContainerId();
    AppView app =
        apps.find(knownAttempt(wanted == null ? null : wanted.getApplicationAttemptId()).app());
    return GetContainerReportResponse.newInstance(
        reports.container(apps.container(app, requireNonNull(wanted)), app.submission().user()));
  }

  private static AttemptId knownAttempt(@Nullable ApplicationAttemptId id) throws YarnException {
    if (id == null) {
      throw new ApplicationAttemptNotFoundException("The request names no attempt.");
    }
    return Convert.knownApp(id.getApplicationId()).attempt(id.getAttemptId());
  }

  private static Set<String> values(@Nullable Set<String> given) throws YarnException {
    if (given != null && given.size() > MAX_FILTER_VALUES) {
      throw new YarnException(
          "A filter has %d values, over the limit of %d."
              .formatted(given.size(), MAX_FILTER_VALUES));
    }
    return given == null ? Set.of() : given;
  }
}
