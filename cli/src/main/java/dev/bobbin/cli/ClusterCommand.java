package dev.bobbin.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "cluster",
    description = "Show the managers, their shards, and where the scheduler runs.")
final class ClusterCommand implements Callable<Integer> {
  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection connection = cluster.connect(new Screen())) {
      JsonNode view = connection.api("GET", "/api/v1/cluster");
      System.out.print(json ? Json.format(view) : table(view));
    }
    return 0;
  }

  private static String table(JsonNode view) {
    Table table = new Table();
    table.row(
        "MANAGER", "STATUS", "SCHEDULER", "SHARDS", "APPS", "ATTEMPTS", "COLLECTORS", "NODES");
    for (JsonNode member : view.path("members")) {
      JsonNode entities = member.path("entities");
      table.row(
          member.path("address").asText(),
          member.path("reachable").asBoolean() ? member.path("status").asText() : "Unreachable",
          member.path("scheduler").asBoolean() ? "epoch " + view.path("epoch") : "",
          member.path("shards").asText(),
          entities.path("RMApp").asText(),
          entities.path("RMAppAttempt").asText(),
          entities.path("AppCollector").asText(),
          entities.path("NodeManager").asText());
    }
    return table.format() + Printable.line("Database: " + view.path("database").asText()) + "\n";
  }
}
