package dev.bobbin.cli;

import dev.bobbin.cli.server.Mode;
import dev.bobbin.cli.server.Servers;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "worker", description = "Run a worker, which runs containers.")
final class WorkerCommand implements Callable<Integer> {
  @Mixin private ServerOptions options = new ServerOptions();

  @Override
  public Integer call() throws InterruptedException {
    Logging.toStderr();
    new Servers(options.data(), Mode.WORKER).serve(options.setup());
    return 0;
  }
}
