package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.model.Words;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Show one application.")
final class StatusCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection connection = cluster.connect(new Screen())) {
      AppSummary app = AppSummary.of(connection.report(requireNonNull(id)));
      System.out.print(json ? Json.format(app) : table(app));
    }
    return 0;
  }

  private static String table(AppSummary app) {
    Table table = new Table();
    table.row("Id", app.id());
    table.row("Name", app.name());
    table.row("Type", app.type());
    table.row("User", app.user());
    table.row("Queue", app.queue());
    table.row("State", app.outcome());
    table.row("Progress", Units.percent(app.progress()));
    table.row("Started", Units.time(app.startTime()));
    table.row("Time", Units.duration(app.elapsed()));
    if (app.attempt() > 0) {
      table.row("Attempt", String.valueOf(app.attempt()));
    }
    if (app.containers() > 0) {
      table.row("Containers", String.valueOf(app.containers()));
      table.row("Memory", Words.memory(app.memoryMb()));
      table.row("Vcores", String.valueOf(app.vcores()));
    }
    if (!app.trackingUrl().isEmpty() && !app.trackingUrl().equals("N/A")) {
      table.row("Tracking URL", app.trackingUrl());
    }
    if (!app.historyUrl().isEmpty()) {
      table.row("History", app.historyUrl());
    }
    String label = "Diagnostics";
    for (String line : app.diagnostics().replace("\t", "    ").lines().toList()) {
      table.row(label, line);
      label = "";
    }
    return table.format();
  }
}
