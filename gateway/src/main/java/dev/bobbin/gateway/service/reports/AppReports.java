package dev.bobbin.gateway.service.reports;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Grant;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Protos;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.gateway.service.logs.Aggregation;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Usage;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Transport;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.api.records.impl.pb.ProtoUtils;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.AppTimeoutsMapProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationResourceUsageReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationTimeoutProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationTimeoutTypeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.FinalApplicationStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.StringLongMapProto;
import org.apache.hadoop.yarn.proto.YarnProtos.YarnApplicationStateProto;
import org.apache.hadoop.yarn.util.Times;
import org.jspecify.annotations.Nullable;

/** Builds YARN's reports of applications, attempts and containers. */
public final class AppReports {
  private static final String HIDDEN = "N/A";

  /** -1 means only this: the figures are not the caller's to see. */
  private static final ApplicationResourceUsageReportProto HIDDEN_USAGE =
      withSeconds(Usage.NONE)
          .setNumUsedContainers(-1)
          .setNumReservedContainers(-1)
          .setUsedResources(Protos.of(Resources.of(-1, -1)))
          .setReservedResources(Protos.of(Resources.of(-1, -1)))
          .setNeededResources(Protos.of(Resources.of(-1, -1)))
          .build();

  private static final AppTimeoutsMapProto UNLIMITED = lifetime("UNLIMITED", -1);

  private final Tokens tokens;
  private final Authorizer authorizer;
  private final Aggregation aggregation;

  private final String proxy;
  private final Transport transport;

  public AppReports(
      Settings settings, Tokens tokens, Authorizer authorizer, Aggregation aggregation) {
    transport = Transport.of(settings);
    proxy = transport.url(Endpoint.WEB.address(settings)) + "/proxy/";
    this.aggregation = aggregation;
    this.tokens = tokens;
    this.authorizer = authorizer;
  }

  public Authorizer.Viewer viewer(String user) {
    return authorizer.viewer(user);
  }

  /**
   * In its wire form, since a list has thousands and Hadoop's record would copy each several times.
   */
  public ApplicationReportProto application(Authorizer.Viewer viewer, AppStatus status)
      throws YarnException, IOException {
    AppView app = status.app();
    Submission submission = app.submission();
    boolean visible = viewer.mayView(app);
    AttemptReport current = visible ? status.current() : null;
    MasterAddress address = current == null ? null : current.address();
    boolean reachable = address != null && app.phase() != AppPhase.ACCEPTED;
    Outcome outcome = app.outcome();
    ApplicationReportProto.Builder report =
        ApplicationReportProto.newBuilder()
            .setApplicationId(Protos.of(app.id()))
            .setCurrentApplicationAttemptId(
                Protos.of(visible ? app.currentAttempt() : app.id().attempt(-1)))
            .setUser(submission.user())
            .setQueue(app.placement().queue())
            .setName(submission.name())
            .setHost(address != null && reachable ? address.host() : HIDDEN)
            .setRpcPort(address != null && reachable ? address.rpcPort() : -1)
            .setYarnApplicationState(YarnApplicationStateProto.valueOf(app.phase().name()))
            .setDiagnostics(visible ? status.diagnostics() : HIDDEN)
            .setTrackingUrl(visible ? proxy + app.id() + "/" : HIDDEN)
            .setOriginalTrackingUrl(
                address == null || address.trackingUrl().isBlank() ? HIDDEN : address.trackingUrl())
            .setSubmitTime(app.submittedAt())
            .setStartTime(app.submittedAt())
            .setLaunchTime(app.launchedAt())
            .setFinishTime(outcome == null ? 0 : outcome.at())
            .setFinalApplicationStatus(
                outcome == null
                    ? FinalApplicationStatusProto.APP_UNDEFINED
                    : FinalApplicationStatusProto.valueOf("APP_" + outcome.status()))
            .setAppResourceUsage(visible ? usage(status) : HIDDEN_USAGE)
            .setProgress(visible ? status.progress() : 0)
            .setApplicationType(submission.type())
            .addAllApplicationTags(submission.tags())
            .setUnmanagedApplication(submission.unmanaged())
            .setPriority(PriorityProto.newBuilder().setPriority(app.placement().priority()))
            .setAppNodeLabelExpression(labelName(submission.label()))
            .setAmNodeLabelExpression(
                labelName(submission.unmanaged() ? null : submission.masterAsks().get(0).label()))
            .addAppTimeouts(
                app.deadline() == 0
                    ? UNLIMITED
                    : lifetime(
                        Times.formatISO8601(app.deadline()),
                        outcome != null
                            ? 0
                            : Math.max(0, app.deadline() - System.currentTimeMillis()) / 1000));
    if (current != null
        && app.phase() == AppPhase.RUNNING
        && tokens.forClientOf(current.id(), viewer.user()) instanceof TokenPBImpl token) {
      report.setClientToAmToken(token.getProto());
    }
    if (visible) {
      report.setLogAggregationStatus(ProtoUtils.convertToProtoFormat(aggregation.status(app)));
    }
    if (submission.unmanaged()
        && viewer.user().equals(submission.user())
        && outcome == null
        && current != null
        && current.phase() == AttemptPhase.LAUNCHED) {
      report.setAmRmToken(((TokenPBImpl) Tokens.record(tokens.forMaster(current.id()))).getProto());
    }
    return report.build();
  }

  public List<ApplicationReportProto> applications(
      Authorizer.Viewer viewer, List<AppStatus> statuses) throws YarnException, IOException {
    List<ApplicationReportProto> reports = new ArrayList<>();
    for (AppStatus status : statuses) {
      reports.add(application(viewer, status));
    }
    return reports;
  }

  public static ApplicationAttemptReport attempt(AttemptReport attempt) {
    MasterAddress address =
        requireNonNullElse(attempt.address(), new MasterAddress(HIDDEN, -1, HIDDEN));
    Outcome outcome = attempt.outcome();
    return ApplicationAttemptReport.newInstance(
        Convert.yarn(attempt.id()),
        address.host(),
        address.rpcPort(),
        address.trackingUrl(),
        address.trackingUrl(),
        outcome == null ? "" : outcome.diagnostics(),
        YarnApplicationAttemptState.valueOf(attempt.phase().name()),
        attempt.master() == null ? null : Convert.yarn(attempt.master().id()),
        attempt.startedAt(),
        outcome == null ? 0 : outcome.at());
  }

  public ContainerReport container(HeldContainer held, String user) {
    Grant grant = held.allocation().grant();
    String http = transport.url(grant.httpAddress());
    return ContainerReport.newInstance(
        Convert.yarn(held.id()),
        Convert.yarn(grant.size()),
        Convert.nodeId(grant.node()),
        Priority.newInstance(grant.key().priority()),
        held.since(),
        0,
        "",
        logUrl(held.allocation(), user),
        Exit.INVALID,
        held.running() ? ContainerState.RUNNING : ContainerState.NEW,
        http);
  }

  public String logUrl(Allocation container, String user) {
    return transport.url(container.grant().httpAddress())
        + "/node/containerlogs/"
        + container.id()
        + "/"
        + URLEncoder.encode(user, UTF_8);
  }

  private static ApplicationResourceUsageReportProto usage(AppStatus status) {
    Standings.Standing standing = status.standing();
    return withSeconds(status.usage())
        .setNumUsedContainers(status.containers())
        .setNumReservedContainers(standing.reservations())
        .setUsedResources(Protos.of(status.used()))
        .setReservedResources(Protos.of(standing.reserved()))
        .setNeededResources(Protos.of(status.used().plus(standing.reserved())))
        .setQueueUsagePercentage((float) (100 * standing.queueShare()))
        .setClusterUsagePercentage((float) (100 * standing.clusterShare()))
        .build();
  }

  private static ApplicationResourceUsageReportProto.Builder withSeconds(Usage usage) {
    List<StringLongMapProto> seconds = whole(usage.seconds());
    List<StringLongMapProto> preempted = whole(usage.preemptedSeconds());
    return ApplicationResourceUsageReportProto.newBuilder()
        .addAllApplicationResourceUsageMap(seconds)
        .addAllApplicationPreemptedResourceUsageMap(preempted)
        .setMemorySeconds(seconds.get(0).getValue())
        .setVcoreSeconds(seconds.get(1).getValue())
        .setPreemptedMemorySeconds(preempted.get(0).getValue())
        .setPreemptedVcoreSeconds(preempted.get(1).getValue());
  }

  /** Memory and vcores first, even if they are none. */
  private static List<StringLongMapProto> whole(Map<String, Double> exact) {
    Set<String> names = new LinkedHashSet<>(List.of(Resources.MEMORY, Resources.VCORES));
    names.addAll(exact.keySet());
    List<StringLongMapProto> whole = new ArrayList<>();
    names.forEach(
        name ->
            whole.add(
                StringLongMapProto.newBuilder()
                    .setKey(name)
                    .setValue(exact.getOrDefault(name, 0.0).longValue())
                    .build()));
    return whole;
  }

  private static AppTimeoutsMapProto lifetime(String expiry, long remainingS) {
    return AppTimeoutsMapProto.newBuilder()
        .setApplicationTimeoutType(ApplicationTimeoutTypeProto.APP_TIMEOUT_LIFETIME)
        .setApplicationTimeout(
            ApplicationTimeoutProto.newBuilder()
                .setApplicationTimeoutType(ApplicationTimeoutTypeProto.APP_TIMEOUT_LIFETIME)
                .setExpireTime(expiry)
                .setRemainingTime(remainingS))
        .build();
  }

  private static String labelName(@Nullable String label) {
    return label == null
        ? NodeLabel.NODE_LABEL_EXPRESSION_NOT_SET
        : label.isEmpty() ? NodeLabel.DEFAULT_NODE_LABEL_PARTITION : label;
  }
}
