package dev.bobbin.gateway.boot;

import dev.bobbin.gateway.auth.Identity;
import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.auth.rights.Guard;
import dev.bobbin.gateway.auth.rights.Permission;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.timeline.TimelineWrites;
import dev.bobbin.gateway.timeline.Uid;
import dev.bobbin.gateway.ui.Pages;
import dev.bobbin.wire.HttpServers;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.Handler;
import io.javalin.router.Endpoint;
import io.javalin.router.HandlerWrapper;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Puts every HTTP route before the {@link Guard}. */
record WebGuard(Guard guard, WebUsers users, Pages pages) implements HandlerWrapper {
  @Override
  public Handler wrap(Endpoint route) {
    if (!route.method.isHttpMethod()) {
      return route.handler;
    }
    String name = route.method.name() + " " + route.path;
    Endpoints.Rule rule = Endpoints.all().get(name);
    return context -> {
      if (rule == null) {
        throw new ForbiddenResponse("No rule says who may call %s.".formatted(name));
      }
      if (rule.door() == Endpoints.Door.PAGE && Pages.wantsTheEmptyPage(context)) {
        pages.signInOrShow(context);
        return;
      }
      admit(context, route.path, rule);
      route.handler.handle(context);
    };
  }

  private void admit(Context context, String route, Endpoints.Rule rule)
      throws YarnException, IOException {
    Permission permission = rule.permission();
    Identity who =
        permission == Permission.OPEN
            ? Identity.STRANGER
            : users.authenticate(context, rule.door());
    Map<String, String> path = context.pathParamMap();
    String subject = path.get("subject");
    Guard.Target target;
    if (rule.door() == Endpoints.Door.COLLECTOR_TOKEN) {
      target = Guard.Target.of(TimelineWrites.appOf(context));
      permission = who.isUser() ? Permission.MODIFY : permission;
    } else if (permission != Permission.VIEW
        && permission != Permission.MODIFY
        && permission != Permission.OWN) {
      target =
          new Guard.Target(
              path.getOrDefault(
                  "node", path.getOrDefault("id", new Parameters(context).raw("user").orElse(""))),
              null,
              false);
    } else if (path.containsKey("container") && !path.containsKey("app")) {
      target = Guard.Target.of(Parameters.container(context).attempt().app());
    } else if (subject == null) {
      target =
          Guard.Target.of(
              Parameters.appId(
                  path.containsKey("uid")
                      ? Uid.app(route, context.pathParam("uid"))
                      : path.get("app")));
    } else if (subject.contains(":")) {
      target = Guard.Target.CLUSTER;
      permission = Permission.ADMINISTER;
    } else {
      target = new Guard.Target(subject, Parameters.appId(subject), true);
    }
    guard.check(permission, rule.action(), who, target);
    if (permission == Permission.OPEN) {
      HttpServers.chargeToNobody(context);
    } else if (rule.door() == Endpoints.Door.LOG_TICKET
        || rule.door() == Endpoints.Door.EXEC_TICKET) {
      // A worker asks this while the user's own request waits for the worker.
      HttpServers.chargeTo(context, "workers, for " + who.user());
    } else {
      HttpServers.chargeTo(context, who.user().isEmpty() ? "workers" : who.user());
    }
  }
}
