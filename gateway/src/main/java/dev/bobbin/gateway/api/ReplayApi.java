package dev.bobbin.gateway.api;

import dev.bobbin.gateway.api.AppReplies.Steps;
import dev.bobbin.gateway.auth.rights.Guard;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.persistence.Database;
import dev.bobbin.replay.Brief;
import dev.bobbin.replay.Bundle;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Redacted;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Serves histories from the journal: whole for {@code bobbin replay}, and as steps for the pages.
 */
public record ReplayApi(Database database) implements Consumer<RoutesConfig> {
  private static final int STEPS_PER_PAGE = 2000;

  @Override
  public void accept(RoutesConfig routes) {
    routes.get(
        "/api/v1/replay/{subject}",
        context -> {
          History history = history(context);
          long since = number(context, "since");
          Bundle.write(history, since, context.contentType("application/x-ndjson").outputStream());
        });
    routes.get(
        "/api/v1/replay/{subject}/steps",
        context -> {
          History history = history(context);
          if (new Parameters(context).flag("brief")) {
            List<Step> steps = new ArrayList<>();
            long after = number(context, "after");
            new Replay(history)
                .tell(
                    history,
                    0,
                    new Brief(
                        step -> {
                          if (step.number() > after && steps.size() < STEPS_PER_PAGE) {
                            steps.add(step);
                          }
                        }));
            context.json(new Steps(steps));
            return;
          }
          try (Stream<Step> steps = new Replay(history).steps(history, 0)) {
            context.json(
                new Steps(steps.skip(number(context, "after")).limit(STEPS_PER_PAGE).toList()));
          }
        });
    routes.get(
        "/api/v1/replay/{subject}/state",
        context -> {
          long step = number(context, "step");
          context.json(
              Redacted.json(Replay.until(history(context), (next, event) -> next > step).states()));
        });
  }

  private History history(Context context) {
    String subject = context.pathParam("subject");
    String known = subject.contains(":") ? subject : Parameters.appId(subject).toString();
    return DatabaseHistory.of(database, known)
        .orElseThrow(() -> new NotFoundResponse(Guard.NO_HISTORY.formatted(known)));
  }

  private static long number(Context context, String name) {
    return new Parameters(context)
        .matching(name, "\\d{1,18}", "The parameter %s is \"%s\", but must be a whole number.")
        .map(Long::parseLong)
        .orElse(0L);
  }
}
