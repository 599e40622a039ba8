package dev.bobbin.gateway.api;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.gateway.api.AppReplies.Viewer;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.tokens.Tickets;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Exec;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.Transport;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadGatewayResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Passes {@code bobbin exec} on to the container's worker. */
public final class ExecApi implements Consumer<RoutesConfig> {
  private static final String CONTAINER = "/api/v1/apps/{app}/containers/{container}/";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Apps apps;
  private final SchedulerClient scheduler;
  private final Tickets tickets;
  private final AuditLog audit;
  private final Transport transport;

  /** Saves a search for each keystroke. */
  private final Cache<ContainerKey, String> servers =
      CacheBuilder.newBuilder().maximumSize(10_000).expireAfterWrite(Duration.ofMinutes(1)).build();

  public ExecApi(
      Settings settings, Apps apps, SchedulerClient scheduler, Tickets tickets, AuditLog audit) {
    this.apps = apps;
    this.scheduler = scheduler;
    this.tickets = tickets;
    this.audit = audit;
    transport = Transport.of(settings).toWorkers();
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.post(CONTAINER + "exec", this::start);
    routes.post(
        CONTAINER + "session",
        context ->
            context.json(
                relay(
                    context,
                    "session",
                    context.body(),
                    Exec.read(context.body(), Exec.Turn.class).session(),
                    Exec.Output.class)));
    // A worker asks this of a ticket. The guard has judged it.
    routes.get(CONTAINER + "permits/{digest}", context -> context.json(new Viewer(true)));
  }

  private void start(Context context) throws YarnException, IOException {
    ContainerKey container = Parameters.container(context);
    Exec.Start start = Exec.read(context.body(), Exec.Start.class);
    String body = JSON.writeValueAsString(start);
    String ticket =
        tickets.issue(
            Tickets.Purpose.EXEC, container + " " + Exec.digest(body), WebUsers.identity(context));
    servers.invalidate(container);
    context.json(
        audit.call(
            WebUsers.of(context),
            "exec",
            container,
            String.join(" ", start.command()),
            () -> relay(context, "exec", body, ticket, Exec.Opened.class)));
  }

  private <T> T relay(Context context, String route, String body, String proof, Class<T> reply)
      throws YarnException, IOException {
    ContainerKey container = Parameters.container(context);
    String server = serverOf(Parameters.app(context), container);
    HttpCall.Answer answer;
    try {
      answer =
          new HttpCall(
                  "POST",
                  "/api/v1/containers/%s/%s".formatted(container, route),
                  Map.of("Authorization", "Bearer " + proof),
                  body,
                  transport)
              .open(server, RpcServers.HOLD_MS)
              .whole();
    } catch (IOException e) {
      throw new BadGatewayResponse(
          "The worker at %s does not answer: %s".formatted(server, Causes.describe(e)));
    }
    if (!answer.isOk()) {
      throw new YarnException(answer.text());
    }
    return JSON.readValue(answer.body, reply);
  }

  private String serverOf(AppId app, ContainerKey container) throws YarnException, IOException {
    if (!container.attempt().app().equals(app)) {
      throw new NotFoundResponse("%s is not a container of %s.".formatted(container, app));
    }
    String server = servers.getIfPresent(container);
    if (server == null) {
      NodeId node =
          apps.container(apps.find(app), ContainerId.fromString(container.toString()))
              .allocation()
              .grant()
              .node();
      server =
          scheduler.presentNodes().stream()
              .map(NodeView::info)
              .filter(worker -> worker.id().equals(node))
              .findFirst()
              .orElseThrow(() -> new YarnException("The worker %s is gone.".formatted(node)))
              .httpAddress();
      servers.put(container, server);
    }
    return server;
  }
}
