package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.text.Printable;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code bobbin} command. */
@Command(
    name = "bobbin",
    description = "A cluster resource manager that speaks Hadoop YARN's protocols.",
    mixinStandardHelpOptions = true,
    versionProvider = Bobbin.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    subcommands = {
      RunCommand.class,
      RerunCommand.class,
      ExecCommand.class,
      AppsCommand.class,
      StatusCommand.class,
      LogsCommand.class,
      WhyCommand.class,
      ReplayCommand.class,
      TimelineCommand.class,
      UsageCommand.class,
      WhatIfCommand.class,
      KillCommand.class,
      QueuesCommand.class,
      NodesCommand.class,
      UpCommand.class,
      ManagerCommand.class,
      WorkerCommand.class,
      UiCommand.class,
      EnvCommand.class,
      TokenCommand.class,
      InitCommand.class,
      ClusterCommand.class,
      DoctorCommand.class,
      DbCommand.class,
      CompletionCommand.class,
      MasterCommand.class,
      CommandLine.HelpCommand.class
    })
public final class Bobbin {
  private Bobbin() {}

  public static void main(String[] arguments) {
    Logging.silence();
    int status = commandLine().execute(arguments);
    // After a signal the JVM ends by itself, and a second exit could replace its status.
    if (!isShuttingDown()) {
      System.exit(status);
    }
  }

  /** The JVM tells only by refusing to change its hooks. */
  private static boolean isShuttingDown() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException e) {
      return true;
    }
  }

  static CommandLine commandLine() {
    CommandLine line =
        new CommandLine(new Bobbin())
            // An argument such as @data.json belongs to the user's command.
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .registerConverter(ApplicationId.class, Arguments::applicationId)
            .registerConverter(Instant.class, Arguments::instant)
            .registerConverter(Duration.class, Arguments::duration)
            .setParameterExceptionHandler((e, arguments) -> misused(e))
            .setExecutionExceptionHandler((e, command, parsed) -> failed(e));
    requireNonNull(line.getSubcommands().get("run")).setStopAtPositional(true);
    return line;
  }

  private static int misused(ParameterException e) {
    CommandLine command = e.getCommandLine();
    PrintWriter err = command.getErr();
    if (command.getParent() == null && command.getParseResult().originalArgs().isEmpty()) {
      command.usage(err);
    } else {
      err.println("bobbin: " + Printable.lines(requireNonNullElse(e.getMessage(), e.toString())));
      UnmatchedArgumentException.printSuggestions(e, err);
      err.println("See: " + command.getCommandSpec().qualifiedName() + " --help");
    }
    return CommandLine.ExitCode.USAGE;
  }

  private static int failed(Exception e) throws Exception {
    if (e instanceof SetupException || e instanceof StorageException) {
      System.err.println("bobbin: " + Printable.lines(requireNonNull(e.getMessage())));
    } else if (e instanceof IOException || e instanceof UncheckedIOException) {
      System.err.println("bobbin: " + Printable.line(Causes.describe(e)));
    } else {
      throw e;
    }
    return 1;
  }

  /** Reads the version from the jar's manifest. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"bobbin " + Bobbin.class.getPackage().getImplementationVersion()};
    }
  }
}
