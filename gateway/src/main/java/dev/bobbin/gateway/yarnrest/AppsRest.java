package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.apps.Submissions;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptReport;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationReportPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.jspecify.annotations.Nullable;

/** The part of YARN's REST API that is about applications. */
public record AppsRest(
    SchedulerClient scheduler, Apps apps, Submissions submissions, AppReports reports)
    implements Consumer<RoutesConfig> {
  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    routes.get("/apps", this::list);
    routes.get(
        "/apps/{app}",
        context ->
            Shapes.wrapped(
                "app",
                describe(
                    reports.viewer(WebUsers.of(context)),
                    apps.status(apps.find(Parameters.app(context)), 1),
                    new Parameters(context).list("deSelects"))));
    routes.get("/apps/{app}/appattempts", this::attempts);
    routes.get("/apps/{app}/state", this::state);
    routes.add(HandlerType.PUT, "/apps/{app}/state", this::kill);
    routes.add(HandlerType.POST, "/apps/new-application", this::newApplication);
    routes.add(HandlerType.POST, "/apps", this::submit);
  }

  private JsonNode list(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    long limit = query.number("limit", Long.MAX_VALUE, 1);
    Set<String> finalStatus = query.constants("finalStatus", FinalApplicationStatus.class);
    Authorizer.Viewer viewer = reports.viewer(WebUsers.of(context));
    Set<String> unwanted = query.list("deSelects");
    List<JsonNode> listed = new ArrayList<>();
    for (AppStatus status :
        apps.list(
            filter(query),
            limit,
            finalStatus.isEmpty()
                ? null
                : app ->
                    finalStatus.contains(
                        app.outcome() == null ? "UNDEFINED" : app.outcome().status().name()))) {
      listed.add(describe(viewer, status, unwanted));
    }
    return Shapes.wrapped("apps", Shapes.list("app", listed));
  }

  private AppFilter filter(Parameters query) throws YarnException, IOException {
    Set<String> states = new TreeSet<>(query.constants("states", YarnApplicationState.class));
    states.addAll(query.constants("state", YarnApplicationState.class));
    long startedFrom = query.number("startedTimeBegin", 0, 0);
    long finishedFrom = query.number("finishedTimeBegin", 0, 0);
    return new AppFilter(
        states,
        query.text("user").map(Set::of).orElse(Set.of()),
        apps.queuePaths(query.text("queue").map(Set::of).orElse(Set.of())),
        query.list("applicationTypes"),
        query.list("applicationTags"),
        query.text("name").orElse(null),
        startedFrom,
        query.number("startedTimeEnd", Long.MAX_VALUE, startedFrom),
        finishedFrom,
        query.number("finishedTimeEnd", Long.MAX_VALUE, finishedFrom));
  }

  private ObjectNode describe(Authorizer.Viewer viewer, AppStatus status, Set<String> unwanted)
      throws YarnException, IOException {
    return AppJson.application(
            reports, new ApplicationReportPBImpl(reports.application(viewer, status)), status)
        .remove(unwanted);
  }

  private JsonNode attempts(Context context) throws YarnException, IOException {
    AppView app = apps.find(Parameters.app(context));
    List<JsonNode> attempts = new ArrayList<>();
    for (AttemptReport report : app.attempts()) {
      attempts.add(
          AppJson.attempt(reports, apps.attempt(app, report.id(), true), app.submission().user()));
    }
    return Shapes.wrapped("appAttempts", Shapes.list("appAttempt", attempts));
  }

  private JsonNode state(Context context) throws YarnException, IOException {
    return Shapes.object().put("state", apps.find(Parameters.app(context)).phase().name());
  }

  /** The kill is journaled before the answer, so there is never a 202 to poll after. */
  private JsonNode kill(Context context) throws YarnException, IOException {
    Fields body = Fields.of(context);
    if (body.get("state").constant(YarnApplicationState.class) != YarnApplicationState.KILLED) {
      throw body.get("state").wrong("KILLED, the only state that a caller can set");
    }
    apps.kill(WebUsers.of(context), Parameters.app(context), body.get("diagnostics").text());
    return state(context);
  }

  private JsonNode newApplication(Context context) throws YarnException, IOException {
    Resources maximum = scheduler.totals().maxContainer();
    return Shapes.object()
        .put("application-id", submissions.newId().toString())
        .set("maximum-resource-capability", Shapes.resource(maximum));
  }

  private @Nullable JsonNode submit(Context context) throws YarnException, IOException {
    Fields body = Fields.of(context);
    ApplicationSubmissionContextProto submission = SubmissionJson.parse(body);
    submissions.submit(WebUsers.of(context), submission);
    context
        .status(202)
        .header(
            "Location",
            "%s://%s%s/apps/%s"
                .formatted(
                    context.scheme(),
                    context.host(),
                    YarnRoutes.ROOT,
                    body.get("application-id").text()));
    return null;
  }
}
