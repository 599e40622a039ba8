package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.history.TaskList;
import dev.bobbin.model.Words;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.TaskNotes;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      AppSummary app = AppSummary.of(connection.report(requireNonNull(id)));
      List<TaskList.Task> tasks =
          app.type().equals(TaskNotes.APPLICATION_TYPE) ? tasks(connection, screen) : List.of();
      System.out.print(
          json ? Json.format(Json.object(app).putPOJO("tasks", tasks)) : table(app) + table(tasks));
    }
    return 0;
  }

  /** The report is for everybody, and the tasks are for those who may view the application. */
  private List<TaskList.Task> tasks(Connection connection, Screen screen) throws IOException {
    try {
      TaskList list =
          connection.api("GET", "/api/v1/apps/%s/tasks?ports=true".formatted(id), TaskList.class);
      list.problems().forEach(screen::note);
      return list.tasks();
    } catch (SetupException e) {
      screen.note("Its tasks are not shown. " + e.getMessage());
      return List.of();
    }
  }

  private static String table(List<TaskList.Task> tasks) {
    Table table = new Table();
    table.row("TASK", "STATE", "EXIT", "TRIES", "TIME", "CONTAINER", "NODE", "LISTENS ON");
    for (TaskList.Task task : tasks) {
      String host = task.node().substring(0, task.node().lastIndexOf(':'));
      table.row(
          String.valueOf(task.index()),
          task.state().name(),
          Objects.toString(task.exitCode(), ""),
          String.valueOf(task.tries()),
          Units.duration(
              Duration.ofMillis(
                  Math.max(
                      0,
                      (task.endedAt() == 0 ? System.currentTimeMillis() : task.endedAt())
                          - task.startedAt()))),
          task.container().toString(),
          task.node(),
          task.ports().stream().map(port -> host + ":" + port).collect(Collectors.joining(" ")));
    }
    return tasks.isEmpty() ? "" : "\n" + table.format();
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
