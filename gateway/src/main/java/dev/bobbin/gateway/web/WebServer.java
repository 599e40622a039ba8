package dev.bobbin.gateway.web;

import dev.bobbin.gateway.Refusals;
import dev.bobbin.gateway.pages.Pages;
import dev.bobbin.gateway.timeline.TimelineWrites;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpServers;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** The manager's HTTP port. Every request is authenticated before it is routed. */
public final class WebServer {
  private WebServer() {}

  public static Javalin start(
      Settings settings, WebUsers users, List<Consumer<RoutesConfig>> apis) {
    return HttpServers.start(
        settings,
        Endpoint.WEB,
        routes -> {
          routes.before(
              context -> {
                // Timeline writes carry a token of their own, which their handler checks.
                if (!TimelineWrites.handles(context)
                    && !Pages.checksItself(context)
                    && !HealthApi.OPEN_PATHS.contains(context.path())) {
                  users.authenticate(context);
                }
              });
          routes.exception(
              YarnException.class,
              (e, context) ->
                  fail(
                      context,
                      e instanceof ApplicationNotFoundException
                          ? 404
                          : Refusals.isDenial(e) ? 403 : 400,
                      e));
          routes.exception(StandbyException.class, (e, context) -> fail(context, 503, e));
          routes.exception(StorageException.class, (e, context) -> fail(context, 503, e));
          apis.forEach(api -> api.accept(routes));
        });
  }

  public static AppId appId(@Nullable String text) {
    try {
      return AppId.parse(String.valueOf(text));
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
  }

  private static void fail(Context context, int status, Exception e) {
    context.status(status).contentType("text/plain; charset=utf-8").result(e.getMessage() + "\n");
  }
}
