package dev.bobbin.cli;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.model.Words;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.api.records.impl.pb.NodeReportPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "nodes",
    description = "List workers and what they have in use.",
    subcommands = DrainCommand.class)
final class NodesCommand implements Callable<Integer> {
  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  /** The fields are the JSON. */
  record NodeView(
      String id,
      NodeState state,
      String rack,
      String httpAddress,
      int containers,
      long usedMemoryMb,
      long memoryMb,
      int usedVcores,
      int vcores,
      String health,
      String label,
      long usedGpus,
      long gpus) {
    static NodeView of(NodeReport node) {
      NodeReportProto wire = ((NodeReportPBImpl) node).getProto();
      Resource used = requireNonNullElse(node.getUsed(), Resource.newInstance(0, 0));
      return new NodeView(
          node.getNodeId().toString(),
          node.getNodeState(),
          requireNonNullElse(node.getRackName(), ""),
          requireNonNullElse(node.getHttpAddress(), ""),
          node.getNumContainers(),
          used.getMemorySize(),
          node.getCapability().getMemorySize(),
          used.getVirtualCores(),
          node.getCapability().getVirtualCores(),
          requireNonNullElse(node.getHealthReport(), ""),
          String.join(",", node.getNodeLabels()),
          gpus(wire.getUsed()),
          gpus(wire.getCapability()));
    }

    /**
     * From the wire form, since Hadoop's record drops the types that this process does not know.
     */
    private static long gpus(ResourceProto amount) {
      return Convert.resources(amount).amountOf(ResourceInformation.GPU_URI);
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection connection = cluster.connect(new Screen())) {
      List<NodeView> nodes =
          connection.nodes().stream()
              .map(NodeView::of)
              .sorted(Comparator.comparing(NodeView::id))
              .toList();
      System.out.print(json ? Json.format(nodes) : table(nodes));
    }
    return 0;
  }

  private static String table(List<NodeView> nodes) {
    Table table = new Table();
    table.row("ID", "STATE", "RACK", "CONTAINERS", "MEMORY", "VCORES", "GPUS", "LABEL", "HEALTH");
    for (NodeView node : nodes) {
      table.row(
          node.id(),
          node.state().name(),
          node.rack(),
          String.valueOf(node.containers()),
          Words.memory(node.usedMemoryMb()) + " of " + Words.memory(node.memoryMb()),
          node.usedVcores() + " of " + node.vcores(),
          node.gpus() == 0 ? "" : node.usedGpus() + " of " + node.gpus(),
          node.label(),
          node.health());
    }
    return table.format();
  }
}
