package dev.bobbin.gateway.yarnrest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.reports.AppReports;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationReportPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * The part of YARN's REST API that reads and changes an application's queue, priority and lifetime.
 */
public record AppSettingsRest(Apps apps, AppReports reports) implements Consumer<RoutesConfig> {
  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    routes.get("/apps/{app}/queue", this::queue);
    routes.add(HandlerType.PUT, "/apps/{app}/queue", this::move);
    routes.get("/apps/{app}/priority", this::priority);
    routes.add(HandlerType.PUT, "/apps/{app}/priority", this::setPriority);
    routes.get(
        "/apps/{app}/timeouts",
        context -> Shapes.wrapped("timeouts", Shapes.list("timeout", List.of(lifetime(context)))));
    routes.get(
        "/apps/{app}/timeouts/{type}",
        context -> {
          Parameters.constant("The type", context.pathParam("type"), ApplicationTimeoutType.class);
          return Shapes.wrapped("timeout", lifetime(context));
        });
    routes.add(HandlerType.PUT, "/apps/{app}/timeout", this::setLifetime);
  }

  private JsonNode queue(Context context) throws YarnException, IOException {
    return Shapes.object().put("queue", apps.find(Parameters.app(context)).placement().queue());
  }

  private JsonNode move(Context context) throws YarnException, IOException {
    apps.move(
        WebUsers.of(context),
        Parameters.app(context),
        Fields.of(context).get("queue").required().text());
    return queue(context);
  }

  private JsonNode priority(Context context) throws YarnException, IOException {
    return Shapes.object()
        .put("priority", apps.find(Parameters.app(context)).placement().priority());
  }

  private JsonNode setPriority(Context context) throws YarnException, IOException {
    apps.setPriority(
        WebUsers.of(context),
        Parameters.app(context),
        Fields.of(context).get("priority").required().integer(0));
    return priority(context);
  }

  private JsonNode lifetime(Context context) throws YarnException, IOException {
    ApplicationReport report =
        new ApplicationReportPBImpl(
            reports.application(
                reports.viewer(WebUsers.of(context)),
                apps.status(apps.find(Parameters.app(context)), 0)));
    return AppJson.timeout(
        requireNonNull(report.getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME)));
  }

  private JsonNode setLifetime(Context context) throws YarnException, IOException {
    Fields timeout = Fields.of(context).get("timeout").required();
    timeout.get("type").constant(ApplicationTimeoutType.class);
    apps.setDeadline(
        WebUsers.of(context), Parameters.app(context), timeout.get("expiryTime").required().text());
    return Shapes.wrapped("timeout", lifetime(context));
  }
}
