package dev.bobbin.jobs;

import java.util.Arrays;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;
import org.apache.hadoop.yarn.client.cli.ClusterCLI;
import org.apache.hadoop.yarn.client.cli.NodeAttributesCLI;
import org.apache.hadoop.yarn.client.cli.QueueCLI;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;
import org.apache.hadoop.yarn.client.cli.SchedConfCLI;
import org.apache.hadoop.yarn.client.cli.YarnCLI;

/** Runs each argument as the {@code yarn} script would, in one JVM, and stops at a failure. */
public final class YarnCommands {
  private YarnCommands() {}

  public static void main(String[] commands) throws Exception {
    for (String command : commands) {
      String[] words = command.split(" ", -1);
      Tool tool =
          switch (words[0]) {
            case "rmadmin" -> new RMAdminCLI();
            case "nodeattributes" -> new NodeAttributesCLI();
            case "queue" -> new QueueCLI();
            case "schedulerconf" -> new SchedConfCLI();
            case "cluster" -> new ClusterCLI();
            default -> new ApplicationCLI();
          };
      if (tool instanceof YarnCLI cli) {
        cli.setSysOutPrintStream(System.out);
        cli.setSysErrPrintStream(System.err);
      }
      int status =
          ToolRunner.run(
              tool,
              Arrays.copyOfRange(words, tool instanceof ApplicationCLI ? 0 : 1, words.length));
      if (status != 0) {
        System.err.println("Failed: " + command);
        System.exit(status);
      }
    }
    System.exit(0);
  }
}
