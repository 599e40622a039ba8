package dev.bobbin.gateway.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.settings.Causes;
import dev.bobbin.whatif.Forecast;
import dev.bobbin.whatif.Question;
import dev.bobbin.whatif.WhatIfProcess;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.TooManyRequestsResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Runs one what-if at a time, and streams its progress and its answer. A caller who leaves ends it.
 */
public final class WhatIfApi implements Consumer<RoutesConfig> {
  private final DatabaseAddress database;
  private final Apps apps;
  private final Authorizer authorizer;
  private final Semaphore turn = new Semaphore(1);

  public WhatIfApi(DatabaseAddress database, Apps apps, Authorizer authorizer) {
    this.database = database;
    this.apps = apps;
    this.authorizer = authorizer;
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.post("/api/v1/whatif", this::run);
  }

  private void run(Context context) throws YarnException, IOException, InterruptedException {
    Question question = question(context);
    String user = WebUsers.of(context);
    AppId app = question.app();
    boolean seesAll = authorizer.caller(user).administrator();
    if (!seesAll && (app == null || !authorizer.mayView(user, apps.find(app)))) {
      throw Refusals.denied(
          app == null
              ? "A what-if of the whole cluster is for administrators. Name one of your applications with --app."
              : "User %s may not view %s.".formatted(user, app));
    }
    apps.catchUp();
    if (!turn.tryAcquire()) {
      throw new TooManyRequestsResponse(
          "This manager is running another what-if. Try again when that has ended.");
    }
    try {
      OutputStream out = context.contentType("application/x-ndjson").res().getOutputStream();
      WhatIfProcess.run(
          database,
          question,
          line -> {
            Forecast forecast = line.forecast();
            out.write(
                (WhatIfProcess.JSON.writeValueAsString(
                            seesAll || forecast == null
                                ? line
                                : new WhatIfProcess.Line("", 1, forecast.withJobsAlone(), null))
                        + "\n")
                    .getBytes(UTF_8));
            out.flush();
          });
    } finally {
      turn.release();
    }
  }

  private static Question question(Context context) {
    try {
      return Optional.ofNullable(
              WhatIfProcess.JSON.readValue(context.bodyAsBytes(), Question.class))
          .orElseThrow(() -> new IOException("it is null"));
    } catch (IOException e) {
      throw new BadRequestResponse(
          "The question cannot be read: " + Causes.describe(Throwables.getRootCause(e)));
    }
  }
}
