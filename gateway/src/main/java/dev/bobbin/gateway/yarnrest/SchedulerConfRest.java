package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.admin.QueueStore;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** The part of YARN's REST API that {@code yarn schedulerconf} calls. */
public record SchedulerConfRest(QueueStore store) implements Consumer<RoutesConfig> {
  private static final String PATH = "/scheduler-conf";

  @Override
  public void accept(RoutesConfig config) {
    YarnRoutes routes = new YarnRoutes(config);
    routes.get(PATH, context -> keys(context, store.current().keys()));
    routes.get(
        PATH + "/version",
        context ->
            Shapes.wrapped(
                "configversion", Shapes.object().put("versionID", store.current().version() + 1)));
    routes.get(
        PATH + "/format",
        context ->
            done(
                context,
                "The queues are those of the file again.",
                store.format(WebUsers.of(context))));
    routes.add(
        HandlerType.PUT,
        PATH,
        context ->
            done(
                context,
                "The queues are changed.",
                store.edit(WebUsers.of(context), QueueEdits.of(context))));
    routes.add(
        HandlerType.POST,
        PATH + "/validate",
        context -> keys(context, store.tryOut(QueueEdits.of(context))));
  }

  private static @Nullable JsonNode keys(Context context, Map<String, String> keys)
      throws IOException {
    if (!String.valueOf(context.header("Accept")).startsWith("application/xml")) {
      return Shapes.list(
          "property",
          new TreeMap<>(keys)
              .entrySet().stream()
                  .map(
                      key -> Shapes.object().put("name", key.getKey()).put("value", key.getValue()))
                  .toList());
    }
    Configuration file = new Configuration(false);
    keys.forEach(file::set);
    file.writeXml(context.contentType("application/xml").outputStream());
    return null;
  }

  private static @Nullable JsonNode done(
      Context context, String result, List<String> withoutEffect) {
    return YarnRoutes.text(
        context,
        result
            + (withoutEffect.isEmpty()
                ? ""
                : " These keys have no effect: " + String.join(", ", withoutEffect)));
  }
}
