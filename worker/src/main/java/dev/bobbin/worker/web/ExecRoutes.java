package dev.bobbin.worker.web;

import dev.bobbin.settings.Causes;
import dev.bobbin.wire.Exec;
import dev.bobbin.worker.exec.Sessions;
import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * The worker's end of {@code bobbin exec}. A start needs a manager's ticket, and a turn its
 * session's secret.
 */
record ExecRoutes(WebAccess access, Sessions sessions) implements Consumer<RoutesConfig> {
  static final String ROOT = "/api/v1/containers/";

  @Override
  public void accept(RoutesConfig routes) {
    routes.post(ROOT + "{id}/exec", this::start);
    routes.post(ROOT + "{id}/session", this::turn);
  }

  private void start(Context context) {
    ContainerId container = WebPort.containerId(context);
    access.requireExecTicket(context, container);
    try {
      context.json(sessions.start(container, Exec.read(context.body(), Exec.Start.class)));
    } catch (IOException | UncheckedIOException e) {
      throw new ConflictResponse(Causes.describe(e));
    }
  }

  private void turn(Context context) throws InterruptedException {
    try {
      context.json(
          sessions.turn(WebPort.containerId(context), Exec.read(context.body(), Exec.Turn.class)));
    } catch (IOException | IllegalArgumentException e) {
      throw new ConflictResponse(Causes.describe(e));
    }
  }
}
