package dev.bobbin.cli;

import dev.bobbin.cli.server.Deployment;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description =
        "Write the configuration of a cluster on PostgreSQL: DIR/manager, DIR/worker and DIR/client.")
final class InitCommand implements Callable<Integer> {
  @Parameters(paramLabel = "DIR", description = "Where to write.")
  private Path directory = Path.of("");

  @Option(
      names = "--managers",
      required = true,
      split = ",",
      paramLabel = "HOST[:PORT]",
      description =
          "The managers' hosts. With PORT, a manager's ports start there, and not at 8030.")
  private List<String> managers = new ArrayList<>();

  @Option(
      names = "--workers",
      split = ",",
      paramLabel = "HOST",
      description =
          "Names for the workers' certificate, such as *.example.com. Only browsers and stock clients that call workers need them.")
  private List<String> workers = new ArrayList<>();

  @Option(
      names = "--db",
      required = true,
      paramLabel = "URL",
      description = "jdbc:postgresql://HOST/NAME?user=USER. The password may be in $PGPASSWORD.")
  private String url = "";

  @Option(
      names = "--conf",
      paramLabel = "DIR",
      description = "Existing site files, whose settings every role gets.")
  private @Nullable Path conf;

  @Option(names = "-D", paramLabel = "KEY=VALUE", description = "A setting for every role.")
  private Map<String, String> settings = new TreeMap<>();

  @Override
  public Integer call() throws IOException {
    Deployment.write(
        directory,
        managers,
        workers.stream().map(String::strip).toList(),
        url.strip(),
        System.getenv("PGPASSWORD"),
        Settings.load(conf, settings));
    System.out.printf(
        "Copy each directory to the machines of its role, and keep it private. Then:%n"
            + "  bobbin manager --conf %1$s/manager --host HOST%n  bobbin worker --conf %1$s/worker%n  eval \"$(bobbin env --conf %1$s/client)\"%n",
        Printable.line(directory.toString()));
    return 0;
  }
}
