package dev.bobbin.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import java.io.IOException;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "queues", description = "Show the queue tree and its use, or reload it.")
final class QueuesCommand implements Callable<Integer> {
  enum Action {
    RELOAD
  }

  @Parameters(
      paramLabel = "reload",
      arity = "0..1",
      description = "Apply the manager's capacity-scheduler.xml first.")
  private @Nullable Action action;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      if (action == Action.RELOAD) {
        connection
            .api("POST", "/api/v1/queues/reload")
            .path("unsupported")
            .forEach(key -> screen.note("This setting has no effect in Bobbin: " + key.asText()));
      }
      JsonNode queues = connection.api("GET", "/api/v1/queues").path("queues");
      System.out.print(json ? Json.format(queues) : table(queues));
    }
    return 0;
  }

  private static String table(JsonNode queues) {
    Table table = new Table();
    table.row("QUEUE", "STATE", "APPS", "USED", "GUARANTEED", "MAXIMUM", "PENDING");
    for (JsonNode queue : queues) {
      String path = queue.path("path").asText();
      String label = queue.path("label").asText();
      String name =
          "  ".repeat((int) path.chars().filter(c -> c == '.').count())
              + path.substring(path.lastIndexOf('.') + 1);
      table.row(
          label.isEmpty() ? name : name + " [" + label + "]",
          queue.path("state").asText(),
          queue.path("apps").asText(),
          amount(queue.path("used")),
          amount(queue.path("guaranteed")),
          amount(queue.path("maximum")),
          amount(queue.path("pending")));
    }
    return table.format();
  }

  private static String amount(JsonNode resources) {
    StringJoiner parts =
        new StringJoiner(", ")
            .add(Units.memory(resources.path("memory-mb").asLong()))
            .add(resources.path("vcores") + " vcores");
    resources.properties().stream()
        .filter(entry -> !entry.getKey().matches("memory-mb|vcores"))
        .forEach(entry -> parts.add(entry.getValue() + " " + entry.getKey()));
    return resources.path("memory-mb").asLong() == 0 ? "-" : parts.toString();
  }
}
