package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "drain",
    description = "Give a worker no new containers, and stop it once its applications have ended.")
final class DrainCommand implements Callable<Integer> {
  @Parameters(paramLabel = "NODE", description = "A node's id, or a host.")
  private String node = "";

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "When to stop it anyway. Default: an hour.")
  private @Nullable Integer timeout;

  @Option(names = "--cancel", description = "Put a draining worker back in service.")
  private boolean cancel;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection connection = cluster.connect(new Screen())) {
      String target =
          "/api/v1/nodes/"
              + HttpCall.escape(node)
              + "/drain"
              + (timeout == null ? "" : "?timeout=" + timeout);
      connection
          .api(cancel ? "DELETE" : "POST", target)
          .path("nodes")
          .forEach(
              id ->
                  System.out.println(id.asText() + (cancel ? " is in service." : " is draining.")));
    }
    return 0;
  }
}
