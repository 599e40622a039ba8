package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.LogFollower;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.time.Pace;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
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

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      ApplicationId app = requireNonNull(id);
      connection.report(app);
      LogFollower logs =
          new LogFollower(
              connection.logs(app),
              (container, file) ->
                  Optional.of(screen.out("[%s %s] ".formatted(container.shortId(), file))));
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
      return gaps.isEmpty() ? 0 : 1;
    }
  }
}
