package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.model.AttemptId;
import dev.bobbin.protocol.AppView;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of YARN's REST API that is about one attempt and its live containers. */
public record ContainersRest(Apps apps, AppReports reports, Signals signals)
    implements Consumer<RoutesConfig> {
  /** Has a container's worker send it a signal. */
  public interface Signals {
    void send(String user, ContainerId container, SignalContainerCommand command)
        throws YarnException, IOException;
  }

  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    String attempt = "/apps/{app}/appattempts/{attempt}";
    routes.get(attempt, this::attempt);
    routes.get(
        attempt + "/containers",
        context ->
            Shapes.list("container", containers(context).map(ContainersRest::container).toList()));
    routes.get(
        attempt + "/containers/{container}",
        context -> {
          ContainerId id = Convert.yarn(Parameters.container(context));
          return Shapes.wrapped(
              "container",
              container(
                  containers(context)
                      .filter(report -> report.getContainerId().equals(id))
                      .findFirst()
                      .orElseThrow(
                          () ->
                              new NotFoundResponse(
                                  "Container %s is not running in that attempt.".formatted(id)))));
        });
    routes.add(
        HandlerType.POST,
        "/containers/{container}/signal/{command}",
        context -> {
          signals.send(
              WebUsers.of(context),
              Convert.yarn(Parameters.container(context)),
              Parameters.constant(
                  "The signal", context.pathParam("command"), SignalContainerCommand.class));
          return YarnRoutes.text(context, "signal success");
        });
  }

  private JsonNode attempt(Context context) throws YarnException, IOException {
    AppView app = apps.find(Parameters.app(context));
    ApplicationAttemptReport report =
        AppReports.attempt(apps.attempt(app, attemptOf(app, context), false).report());
    ObjectNode json =
        Shapes.object()
            .put("appAttemptId", report.getApplicationAttemptId().toString())
            .put("host", report.getHost())
            .put("rpcPort", report.getRpcPort())
            .put("trackingUrl", report.getTrackingUrl())
            .put("originalTrackingUrl", report.getOriginalTrackingUrl())
            .put("diagnosticsInfo", report.getDiagnostics())
            .put("appAttemptState", report.getYarnApplicationAttemptState().name())
            .put("startedTime", report.getStartTime())
            .put("finishedTime", report.getFinishTime());
    return Shapes.wrapped(
        "appAttempt",
        report.getAMContainerId() == null
            ? json
            : json.put("amContainerId", report.getAMContainerId().toString()));
  }

  private Stream<ContainerReport> containers(Context context) throws YarnException, IOException {
    AppView app = apps.find(Parameters.app(context));
    return apps.attempt(app, attemptOf(app, context), true).containers().stream()
        .map(held -> reports.container(held, app.submission().user()));
  }

  /**
   * The caller's rights were checked for the application in the path, so the attempt must be one of
   * its own.
   */
  private static AttemptId attemptOf(AppView app, Context context) {
    String text = context.pathParam("attempt");
    return IntStream.rangeClosed(app.earlier().count() + 1, app.attemptCount())
        .mapToObj(app.id()::attempt)
        .filter(id -> id.toString().equals(text))
        .findFirst()
        .orElseThrow(
            () -> new NotFoundResponse("%s has no attempt \"%s\".".formatted(app.id(), text)));
  }

  private static ObjectNode container(ContainerReport report) {
    Resource size = report.getAllocatedResource();
    String node = report.getAssignedNode().toString();
    return Shapes.object()
        .put("containerId", report.getContainerId().toString())
        .put("allocatedMB", size.getMemorySize())
        .put("allocatedVCores", size.getVirtualCores())
        .put("assignedNodeId", node)
        .put("nodeId", node)
        .put("nodeHttpAddress", report.getNodeHttpAddress())
        .put("priority", report.getPriority().getPriority())
        .put("startedTime", report.getCreationTime())
        .put("finishedTime", 0)
        .put("elapsedTime", Math.max(0, System.currentTimeMillis() - report.getCreationTime()))
        .put("logUrl", report.getLogUrl())
        .put("containerExitStatus", 0)
        .put("containerState", report.getContainerState().name())
        .put("exposedPorts", "")
        .set(
            "allocatedResources",
            Shapes.list(
                "entry",
                Stream.of(size.getResources())
                    .map(
                        kind ->
                            Shapes.object()
                                .put("key", kind.getName())
                                .put("value", kind.getValue()))
                    .toList()));
  }
}
