package dev.bobbin.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "timeline", description = "Show an application's timeline entities.")
final class TimelineCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(names = "--type", paramLabel = "TYPE", description = "Only entities of this type.")
  private List<String> types = new ArrayList<>();

  @Option(
      names = "--limit",
      paramLabel = "COUNT",
      description = "How many of each type. Default: 100.")
  private int limit = 100;

  @Option(
      names = "--json",
      description = "Print JSON, with every field and up to 1000 values of each metric.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      String app = "/ws/v2/timeline/apps/" + id;
      String fields = json ? "?fields=ALL&metricslimit=1000" : "?fields=EVENTS,METRICS";
      List<JsonNode> entities = new ArrayList<>();
      if (types.isEmpty()) {
        entities.add(connection.api("GET", app + fields));
        connection.api("GET", app + "/entity-types").forEach(type -> types.add(type.asText()));
      }
      for (String type : types) {
        JsonNode page =
            connection.api(
                "GET", app + "/entities/" + HttpCall.escape(type) + fields + "&limit=" + limit);
        page.forEach(entities::add);
        if (page.size() == limit) {
          screen.note(
              "There may be more than these %d of the type %s. Raise --limit."
                  .formatted(limit, type));
        }
      }
      System.out.print(json ? Json.format(entities) : text(entities));
    }
    return 0;
  }

  private static String text(List<JsonNode> entities) {
    StringBuilder text = new StringBuilder();
    for (JsonNode entity : entities) {
      Table table = new Table();
      JsonNode events = entity.path("events");
      for (int i = events.size() - 1; i >= 0; i--) {
        table.row(
            "",
            Units.time(events.path(i).path("timestamp").asLong()),
            events.path(i).path("id").asText());
      }
      // A container's last sample says little beside its peak.
      List<String> names = entity.path("metrics").findValuesAsText("id");
      for (JsonNode metric : entity.path("metrics")) {
        String name = metric.path("id").asText();
        if (!names.contains(name + "_PEAK")) {
          metric
              .path("values")
              .forEach(
                  value ->
                      table.row(
                          "",
                          name,
                          value.isNumber()
                              ? value.decimalValue().toPlainString()
                              : value.asText()));
        }
      }
      text.append(Printable.line(entity.path("type").asText() + " " + entity.path("id").asText()))
          .append('\n')
          .append(table.format());
    }
    return text.toString();
  }
}
