package dev.bobbin.gateway.api;

import dev.bobbin.gateway.api.AppReplies.AppPage;
import dev.bobbin.gateway.api.AppReplies.AppRow;
import dev.bobbin.gateway.api.AppReplies.UiTicket;
import dev.bobbin.gateway.api.AppReplies.Why;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.auth.tokens.Tickets;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.persistence.AppFilter;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The part of Bobbin's API that is about applications. */
public record AppsApi(Apps apps, Authorizer authorizer, Tickets tickets)
    implements Consumer<RoutesConfig> {
  private static final int PAGE = 50;
  private static final int MAX_WAITS = 100;

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/apps", this::list);
    routes.get("/api/v1/apps/{app}", context -> context.json(AppRow.of(status(context, 0), true)));
    routes.get(
        "/api/v1/apps/{app}/why",
        context -> {
          AppStatus status = status(context, MAX_WAITS);
          context.json(Why.of(status, apps.cycleThrough(status)));
        });
    routes.post("/api/v1/apps/{app}/kill", this::kill);
    routes.post("/api/v1/apps/{app}/ui-ticket", this::uiTicket);
  }

  private void list(Context context) throws YarnException, IOException {
    Parameters query = new Parameters(context);
    Set<String> states =
        query.list("state").stream()
            .map(state -> state.toUpperCase(Locale.ROOT))
            .collect(Collectors.toSet());
    AppFilter filter =
        new AppFilter(
            states,
            query.list("user"),
            apps.queuePaths(query.list("queue")),
            query.list("type"),
            Set.of(),
            query.text("name").orElse(null),
            query.number("since", 0, 0),
            query.number("until", Long.MAX_VALUE, 0),
            0,
            Long.MAX_VALUE);
    int below =
        query.raw("before").map(id -> Parameters.appId(id).number()).orElse(Integer.MAX_VALUE);
    List<AppStatus> found = apps.page(filter, query.raw("search").orElse(""), below, PAGE + 1);
    List<AppRow> rows = new ArrayList<>();
    Authorizer.Viewer viewer = authorizer.viewer(WebUsers.of(context));
    for (AppStatus status : found.subList(0, Math.min(PAGE, found.size()))) {
      rows.add(AppRow.of(status, viewer.mayView(status.app())));
    }
    context.json(new AppPage(rows, found.size() > PAGE));
  }

  private void kill(Context context) throws YarnException, IOException {
    apps.kill(WebUsers.of(context), Parameters.app(context), "");
    context.json(Map.of());
  }

  private void uiTicket(Context context) {
    String app = Parameters.app(context).toString();
    String ticket = tickets.issue(Tickets.Purpose.APP_UI, app, WebUsers.identity(context));
    context.json(new UiTicket("/ui/" + ticket));
  }

  private AppStatus status(Context context, int maxWaits) throws YarnException, IOException {
    return apps.status(apps.find(Parameters.app(context)), maxWaits);
  }
}
