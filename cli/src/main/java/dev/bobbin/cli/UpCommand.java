package dev.bobbin.cli;

import dev.bobbin.cli.server.Mode;
import dev.bobbin.cli.server.Servers;
import dev.bobbin.cli.server.Setup;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "up", description = "Run a manager and a worker in one process.")
final class UpCommand implements Callable<Integer> {
  @Mixin private ServerOptions options = new ServerOptions();

  @Option(names = "--embedded", hidden = true)
  private boolean embedded;

  @Override
  public Integer call() throws InterruptedException {
    Logging.toStderr();
    if (embedded) {
      new Servers(options.data(), Mode.EMBEDDED)
          .serve(Setup.last(options.data()).forEmbedded(options.setup()));
    } else {
      new Servers(options.data(), Mode.UP).serve(options.setup());
    }
    return 0;
  }
}
