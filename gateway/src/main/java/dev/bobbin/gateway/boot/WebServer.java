package dev.bobbin.gateway.boot;

import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.yarnrest.YarnRoutes;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.YarnErrors;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.router.EndpointNotFound;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The manager's HTTP port, and how it reports failures. */
final class WebServer {
  private WebServer() {}

  static Javalin start(
      Settings settings, WebUsers users, WebGuard guard, List<Consumer<RoutesConfig>> apis) {
    return HttpServers.start(
        settings,
        Endpoint.WEB,
        guard,
        routes -> {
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
          routes.exception(BadRequestResponse.class, (e, context) -> fail(context, 400, e));
          routes.exception(EndpointNotFound.class, (e, context) -> notFound(context, users, e));
          apis.forEach(api -> api.accept(routes));
        });
  }

  /** A stranger learns what is missing, and not which routes there are. */
  private static void notFound(Context context, WebUsers users, Exception missing) {
    try {
      users.authenticate(context, Endpoints.Door.USUAL);
      plain(context, 404, missing);
    } catch (HttpResponseException e) {
      plain(context, e.getStatus(), e);
    } catch (StandbyException e) {
      plain(context, 503, e);
    }
  }

  private static void fail(Context context, int status, Exception e) {
    if (context.path().startsWith(YarnRoutes.ROOT)) {
      YarnErrors.send(context, status, e);
    } else {
      plain(context, status, e);
    }
  }

  private static void plain(Context context, int status, Exception e) {
    context.status(status).contentType("text/plain; charset=utf-8").result(e.getMessage() + "\n");
  }
}
