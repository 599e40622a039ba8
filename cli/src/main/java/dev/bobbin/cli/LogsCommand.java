package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.ContainerChoice;
import dev.bobbin.cli.client.LogFollower;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.time.Pace;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.logs.ContainerLogs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "logs", description = "Print the log files of an application's containers.")
final class LogsCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the application ends.")
  private boolean follow;

  @Option(
      names = "--container",
      paramLabel = "ID",
      description = "Only this one: its id, the end of that, or its number.")
  private List<String> containers = new ArrayList<>();

  @Option(
      names = "--task",
      paramLabel = "INDEX",
      split = ",",
      description = "Only this task of a job of `bobbin run`.")
  private List<Integer> tasks = new ArrayList<>();

  @Option(names = "--master", description = "Only the masters'.")
  private boolean master;

  @Option(names = "--failed", description = "Only containers that failed.")
  private boolean failed;

  @Option(names = "--file", paramLabel = "NAME", description = "Only this file, such as stderr.")
  private List<String> files = new ArrayList<>();

  @Option(names = "--tail", paramLabel = "LINES", description = "Only the last lines of each file.")
  private @Nullable Long tail;

  @Option(names = "--json", description = "Print one JSON object for each line.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (failed && follow) {
      throw new SetupException(
          "--failed does not go with --follow, since a container has ended by the time that it has failed.");
    }
    if (tail != null && tail < 0) {
      throw new SetupException("--tail is %d, but cannot be negative.".formatted(tail));
    }
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      ApplicationId app = requireNonNull(id);
      connection.report(app);
      ContainerChoice choice =
          new ContainerChoice(connection, app, containers, tasks, master, failed);
      Set<String> chosen = new HashSet<>();
      LogFollower logs =
          new LogFollower(
              connection.logs(app),
              (container, file) -> {
                if (!choice.includes(container)
                    || !(files.isEmpty()
                        || files.contains(new ContainerLogs.LogFile(file, 0).originalName()))) {
                  return Optional.empty();
                }
                chosen.add(container.id());
                return Optional.of(destination(screen, container, file));
              });
      Optional.ofNullable(tail).ifPresent(logs::startWithLast);
      if (follow) {
        connection.waitOutFailuresUnless(() -> false);
      }
      Pace pace = new Pace();
      while (follow && !screen.isClosed() && !Connection.hasEnded(connection.report(app))) {
        boolean active = logs.poll();
        screen.flush();
        pace.pause(active);
      }
      if (screen.isClosed()) {
        return 0;
      }
      List<String> gaps = follow ? logs.drain() : logs.readOnce();
      screen.flush();
      gaps.forEach(screen::note);
      boolean missed = chosen.isEmpty() && (choice.isNarrow() || !files.isEmpty());
      if (missed) {
        screen.note("No log of %s matches.".formatted(app));
      }
      return gaps.isEmpty() && !missed ? 0 : 1;
    }
  }

  private Consumer<byte[]> destination(Screen screen, ContainerLogs container, String file) {
    record Line(String container, String file, String line) {}
    Consumer<byte[]> out = screen.out(json ? "" : "[%s %s] ".formatted(container.shortId(), file));
    return !json
        ? out
        : line ->
            out.accept(
                Json.line(new Line(container.id(), file, new String(line, UTF_8))).getBytes(UTF_8));
  }
}
