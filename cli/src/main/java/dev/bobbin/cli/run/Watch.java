package dev.bobbin.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.LogFollower;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Units;
import dev.bobbin.cli.time.Deadline;
import dev.bobbin.cli.time.Pace;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.logs.ContainerLogs;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;

/** Shows a running job: its tasks' output, its master's notes, why it waits, and its outcome. */
public final class Watch {
  /** Every job waits for a moment, which needs no explanation. */
  private static final Duration WORTH_EXPLAINING = Duration.ofSeconds(2);

  private final Connection connection;
  private final ApplicationId app;
  private final int tasks;
  private final Screen screen;

  private final Function<ContainerLogs, String> names;
  private boolean needsItsFiles = true;
  private String diagnostics = "";
  private String explained = "";
  private Deadline explainAt = new Deadline(WORTH_EXPLAINING);

  /** {@code names} gives what stands before a container's lines. */
  public Watch(
      Connection connection,
      ApplicationId app,
      int tasks,
      Function<ContainerLogs, String> names,
      Screen screen) {
    this.names = names;
    this.connection = connection;
    this.app = app;
    this.tasks = tasks;
    this.screen = screen;
  }

  /** Returns whether every task succeeded. */
  public boolean toTheEnd(Interrupt interrupt) throws IOException, InterruptedException {
    screen.note("Submitted " + app);
    LogFollower logs = new LogFollower(connection.logs(app), this::destination);
    ApplicationReport report;
    try {
      report = follow(logs, interrupt);
    } catch (SetupException e) {
      // Said here, because after Ctrl-C the JVM may end before a caller could.
      screen.note(e.getMessage() + "\n" + app + " may still be running. See `bobbin status`.");
      return false;
    }
    needsItsFiles = report.getFinalApplicationStatus() == FinalApplicationStatus.FAILED;
    logs.drain().forEach(screen::note);
    screen.note(outcome(report));
    return report.getFinalApplicationStatus() == FinalApplicationStatus.SUCCEEDED
        && !screen.isClosed();
  }

  /** It may still run, or has failed and may be run again. */
  public boolean needsItsFiles() {
    return needsItsFiles;
  }

  private ApplicationReport follow(LogFollower logs, Interrupt interrupt)
      throws InterruptedException {
    Pace pace = new Pace();
    ApplicationReport report = connection.report(app);
    while (!Connection.hasEnded(report)) {
      if (interrupt.isRequested()) {
        connection.kill(app, "`bobbin run` was interrupted.");
      } else if (screen.isClosed()) {
        connection.kill(app, "`bobbin run` could not write its output.");
      } else {
        boolean active = logs.poll();
        screen.flush();
        explain(requireNonNullElse(report.getDiagnostics(), "").strip());
        screen.progress(progress(report));
        pace.pause(active);
      }
      report = connection.report(app);
    }
    return report;
  }

  private String outcome(ApplicationReport report) {
    String why = requireNonNullElse(report.getDiagnostics(), "").strip();
    return switch (report.getFinalApplicationStatus()) {
      case SUCCEEDED -> app + " succeeded.";
      case KILLED -> why.contains(app + " was killed") ? why : app + " was killed. " + why;
      // Below the first line of a master's own summary are notes that have been shown.
      default ->
          app
              + " failed: "
              + (report.getYarnApplicationState() == YarnApplicationState.FINISHED
                  ? why.lines().findFirst().orElse("")
                  : why);
    };
  }

  private void explain(String now) {
    if (diagnostics.isEmpty()) {
      explainAt = new Deadline(WORTH_EXPLAINING);
    }
    diagnostics = now;
    // A reason whose numbers change, as tasks take their turns, is still the same reason.
    String reason = now.replaceAll("\\d+", "");
    if (!now.isEmpty() && !reason.equals(explained) && explainAt.hasPassed()) {
      screen.note(now);
      explained = reason;
      explainAt = new Deadline(WORTH_EXPLAINING);
    }
  }

  private String progress(ApplicationReport report) {
    if (report.getYarnApplicationState() != YarnApplicationState.RUNNING) {
      return "Starting";
    }
    int running =
        Math.max(0, report.getApplicationResourceUsageReport().getNumUsedContainers() - 1);
    long millis = Math.max(0, System.currentTimeMillis() - report.getStartTime());
    return "%d of %d done, %d running, %s"
        .formatted(
            Math.round(report.getProgress() * tasks),
            tasks,
            running,
            Units.duration(Duration.ofMillis(millis)));
  }

  private Optional<Consumer<byte[]>> destination(ContainerLogs container, String file) {

    if (container.master()) {
      return file.equals("stdout")
          ? Optional.of(line -> screen.note(new String(line, UTF_8)))
          : Optional.empty();
    }
    return switch (file) {
      case "stdout" -> Optional.of(screen.out("[" + names.apply(container) + "] "));
      case "stderr" -> Optional.of(screen.err("[" + names.apply(container) + "] "));
      default -> Optional.empty();
    };
  }
}
