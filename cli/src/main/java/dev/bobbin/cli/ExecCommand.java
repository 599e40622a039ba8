package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.RemoteCommand;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ContainerId;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "exec",
    description = "Open a terminal, or run a command, in one of your running containers.",
    showEndOfOptionsDelimiterInUsageHelp = true)
final class ExecCommand implements Callable<Integer> {
  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Parameters(
      index = "0",
      paramLabel = "CONTAINER",
      description = "Its id, as `bobbin status` shows it.")
  private String container = "";

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments. Default: bash.")
  private List<String> command = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    ContainerId id;
    try {
      id = ContainerId.fromString(container.strip());
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "\"%s\" is not a container id. `bobbin status APP` lists them.".formatted(container), e);
    }
    try (Connection connection = cluster.connect(new Screen())) {
      return new RemoteCommand(connection, id)
          .run(command.isEmpty() ? List.of("/bin/bash") : command);
    }
  }
}
