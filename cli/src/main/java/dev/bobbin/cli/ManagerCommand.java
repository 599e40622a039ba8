package dev.bobbin.cli;

import dev.bobbin.cli.server.Mode;
import dev.bobbin.cli.server.Servers;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "manager", description = "Run a manager, which schedules and keeps the journal.")
final class ManagerCommand implements Callable<Integer> {
  @Mixin private ServerOptions options = new ServerOptions();

  @Override
  public Integer call() throws InterruptedException {
    Logging.toStderr();
    new Servers(options.data(), Mode.MANAGER).serve(options.setup());
    return 0;
  }
}
