package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.ContainerChoice;
import dev.bobbin.cli.master.Job;
import dev.bobbin.cli.run.Heading;
import dev.bobbin.cli.run.Interrupt;
import dev.bobbin.cli.run.JobSubmitter;
import dev.bobbin.cli.run.Watch;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.wire.logs.ContainerLogs;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import picocli.CommandLine.Option;

/** Submits a job, and shows it to its end. */
final class Sending {
  enum Prefix {
    CONTAINER,
    TASK
  }

  @Option(
      names = "--prefix",
      paramLabel = "container|task",
      description = "What stands before each line of output. Default: container.")
  private Prefix prefix = Prefix.CONTAINER;

  @Option(names = "--detach", description = "Print the application's id, and leave it running.")
  private boolean detach;

  /** Closes the connection, and gives the exit code. */
  int send(
      Connection connection,
      Screen screen,
      Job job,
      Heading heading,
      Function<ApplicationId, Job> stage)
      throws IOException, InterruptedException {
    // Until there is a connection, Ctrl-C leaves nothing to tidy up. After it, the JVM must stay
    // until the connection has closed.
    try (Interrupt interrupt = new Interrupt();
        connection) {
      JobSubmitter submission = JobSubmitter.prepare(connection, job);
      ApplicationId app = submission.id();
      Job whole = stage.apply(app);
      boolean needsItsFiles = false;
      try {
        if (interrupt.isRequested()) {
          return 1;
        }
        connection.waitOutFailuresUnless(interrupt::isRequested);
        submission.submit(whole, heading);
        needsItsFiles = true;
        if (detach) {
          System.out.println(app);
          return 0;
        }
        Watch watch =
            new Watch(
                connection,
                app,
                job.tasks().size(),
                prefix == Prefix.TASK
                    ? new ContainerChoice(connection, app, List.of(), List.of(), false, false)
                        ::taskName
                    : ContainerLogs::shortId,
                screen);
        boolean succeeded = watch.toTheEnd(interrupt);
        needsItsFiles = watch.needsItsFiles();
        return succeeded ? 0 : 1;
      } finally {
        // The master does this too, unless it is killed or never starts.
        if (!needsItsFiles) {
          whole.removeStaging(connection.conf()).ifPresent(screen::note);
        }
      }
    }
  }
}
