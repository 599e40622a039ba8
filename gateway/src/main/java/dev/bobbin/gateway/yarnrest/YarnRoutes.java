package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.wire.YarnErrors;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.jspecify.annotations.Nullable;

/** Adds routes under {@code /ws/v1/cluster}, whose errors take the form of YARN's. */
public record YarnRoutes(RoutesConfig routes) {
  public static final String ROOT = "/ws/v1/cluster";

  /** Gives the reply's body, or null for none. */
  interface JsonRoute {
    @Nullable JsonNode answer(Context context) throws YarnException, IOException;
  }

  void get(String path, JsonRoute route) {
    add(HandlerType.GET, path, route);
  }

  void add(HandlerType method, String path, JsonRoute route) {
    routes.addHttpHandler(
        method,
        ROOT + path,
        context -> {
          try {
            JsonNode body = route.answer(context);
            if (body != null) {
              context.json(body);
            }
          } catch (HttpResponseException e) {
            YarnErrors.send(context, e.getStatus(), e);
          }
        });
  }

  /** For a reply that is a sentence. */
  static @Nullable JsonNode text(Context context, String sentence) {
    context.contentType("text/plain; charset=utf-8").result(sentence);
    return null;
  }
}
