package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.master.Job;
import dev.bobbin.cli.run.Heading;
import dev.bobbin.cli.run.Staging;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.history.ContainerPage;
import dev.bobbin.history.TaskList;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "rerun", description = "Submit an ended job of `bobbin run` again, as it was.")
final class RerunCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(
      names = "--failed",
      description = "Only the tasks that did not succeed. A gang runs whole.")
  private boolean failed;

  @Mixin private Sending sending = new Sending();
  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Screen screen = new Screen();
    try (Connection connection = cluster.connect(screen)) {
      ApplicationReport report = connection.report(requireNonNull(id));
      if (!Connection.hasEnded(report)) {
        throw new SetupException("%s still runs. Wait for it, or kill it.".formatted(id));
      }
      Job whole = connection.api("GET", "/api/v1/apps/%s/job".formatted(id), Job.class);
      List<Integer> tasks = failed ? unfinished(whole, connection) : whole.tasks();
      if (tasks.isEmpty()) {
        screen.note("Every task of %s has succeeded.".formatted(id));
        return 0;
      }
      Job job = failed && whole.kind() == Job.Kind.BATCH ? whole.withOnly(tasks) : whole;
      String label = report.getAppNodeLabelExpression();
      Heading heading =
          new Heading(
              report.getName(),
              report.getQueue(),
              label == null || label.startsWith("<") ? null : label,
              report.getPriority().getPriority(),
              report.getApplicationTags());
      return sending.send(
          connection, screen, job, heading, app -> Staging.again(job, app, connection));
    }
  }

  private List<Integer> unfinished(Job job, Connection connection) throws IOException {
    TaskList past = connection.api("GET", "/api/v1/apps/%s/tasks".formatted(id), TaskList.class);
    if (!past.problems().isEmpty()) {
      throw new SetupException("It is not known which tasks have run. " + past.problems().get(0));
    }
    Set<Integer> done =
        past.tasks().stream()
            .filter(task -> task.state() == ContainerPage.State.SUCCEEDED)
            .map(TaskList.Task::index)
            .collect(Collectors.toSet());
    return job.tasks().stream().filter(task -> !done.contains(task)).toList();
  }
}
