package dev.bobbin.worker.web;

import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.worker.exec.Sessions;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * The worker's HTTP port. A route that names an application or a container is for those who may
 * view it, and any other for all users.
 */
public final class WebPort implements AutoCloseable {
  private final WebAccess access;
  private final Javalin server;

  public WebPort(
      Settings settings,
      Supplier<String> workersToken,
      Sessions sessions,
      List<Consumer<RoutesConfig>> apis) {
    access = new WebAccess(settings, workersToken);
    server =
        HttpServers.start(
            settings,
            Endpoint.WORKER_WEB,
            route ->
                route.method.isHttpMethod() && !route.path.startsWith(ExecRoutes.ROOT)
                    ? guarded(route.handler)
                    : route.handler,
            routes -> {
              routes.before(this::authenticate);
              // The stock client opens with this, to learn whether it must negotiate.
              routes.options("/ws/v1/node/*", context -> {});
              apis.forEach(api -> api.accept(routes));
              new ExecRoutes(access, sessions).accept(routes);
            });
  }

  @Override
  public void close() {
    server.stop();
  }

  static ApplicationId application(Context context) {
    return context.pathParamMap().containsKey("id")
        ? containerId(context).getApplicationAttemptId().getApplicationId()
        : parse(context.pathParam("app"), "an application id", ApplicationId::fromString);
  }

  static ContainerId containerId(Context context) {
    return parse(context.pathParam("id"), "a container id", ContainerId::fromString);
  }

  private void authenticate(Context context) {
    if (!followsALink(context)) {
      access.authenticate(context);
    }
  }

  private Handler guarded(Handler handler) {
    return context -> {
      if (followsALink(context)) {
        sendToManager(context);
        return;
      }
      if (!context.pathParamMap().isEmpty()) {
        access.require(context, application(context));
      } else if (!context.method().equals(HandlerType.OPTIONS)) {
        access.requireUser(context);
      }
      handler.handle(context);
    };
  }

  private boolean followsALink(Context context) {
    return context.path().startsWith(LogRoutes.LINKS) && access.isBrowserWithoutToken(context);
  }

  /** A browser has no token to send, but can sign in at a manager. */
  private void sendToManager(Context context) {
    String file = context.pathParamMap().get("file");
    context.redirect(
        "%s/apps/%s/logs?container=%s%s"
            .formatted(
                access.liveManager(),
                application(context),
                containerId(context),
                file == null ? "" : "&file=" + HttpCall.escape(file)));
  }

  private static <T> T parse(String text, String expected, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse("\"%s\" is not %s.".formatted(text, expected));
    }
  }
}
