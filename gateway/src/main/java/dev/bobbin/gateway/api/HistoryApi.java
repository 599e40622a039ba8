package dev.bobbin.gateway.api;

import com.google.common.primitives.Ints;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.history.ClusterMoment;
import dev.bobbin.history.ContainerPage;
import dev.bobbin.history.Reviewer;
import dev.bobbin.history.UsageReport;
import dev.bobbin.history.Usages;
import dev.bobbin.history.Viewer;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.ServiceUnavailableResponse;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Answers from the journal, of applications and of the cluster. */
public record HistoryApi(
    Database database, AppTable table, Apps apps, Authorizer authorizer, LogsApi logs)
    implements Consumer<RoutesConfig> {
  private static final int USUAL_ROWS = 100;

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/apps/{app}/review", this::review);
    routes.get("/api/v1/apps/{app}/containers", this::containers);
    routes.get("/api/v1/usage", context -> context.json(usage(context)));
    routes.get(
        "/api/v1/usage.csv",
        context -> context.contentType("text/csv; charset=utf-8").result(usage(context).csv()));
    routes.get(
        "/api/v1/moment",
        context -> {
          long now = System.currentTimeMillis();
          apps.catchUp();
          context.json(
              ClusterMoment.of(
                  database,
                  table,
                  viewer(context),
                  Math.min(now, new Parameters(context).number("at", now, 0))));
        });
  }

  private void review(Context context) throws YarnException, IOException {
    AppView app = apps.find(Parameters.app(context));
    apps.catchUp();
    context.json(
        new Reviewer(database, table, viewer(context))
            .review(
                app, container -> logs.ends(context, app, container), System.currentTimeMillis()));
  }

  private void containers(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    int offset = (int) query.number("offset", 0, 0, ContainerPage.MAX_ROWS);
    context.json(
        ContainerPage.of(
            database,
            apps.find(Parameters.app(context)),
            new ContainerPage.Query(
                query.constants("state", ContainerPage.State.class),
                query.list("task").stream()
                    .map(task -> Ints.saturatedCast(Parameters.whole("task", task)))
                    .collect(Collectors.toSet()),
                query.text("search").orElse("").strip(),
                Parameters.constant(
                    "sort", query.unlessBlank("sort").orElse("id"), ContainerPage.Order.class),
                query.flag("descending"),
                offset,
                (int) query.number("limit", USUAL_ROWS, 1, ContainerPage.MAX_ROWS - offset)),
            System.currentTimeMillis()));
  }

  private UsageReport usage(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    long now = System.currentTimeMillis();
    long until = query.number("until", now, 0);
    apps.catchUp();
    try {
      return new Usages(
              database,
              table,
              viewer(context),
              Parameters.constant(
                  "by", query.unlessBlank("by").orElse("user"), UsageReport.By.class))
          .report(query.number("since", Usages.usualStart(Math.min(until, now)), 0), until, now);
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
  }

  private Viewer viewer(Context context) {
    Authorizer.Viewer reader = authorizer.viewer(WebUsers.of(context));
    return (user, queue, viewers) -> {
      try {
        return reader.mayView(user, queue, viewers);
      } catch (YarnException | IOException e) {
        throw new ServiceUnavailableResponse(String.valueOf(e.getMessage()));
      }
    };
  }
}
