package dev.bobbin.gateway.logs;

import dev.bobbin.attempt.AttemptView;
import dev.bobbin.node.NodeInfo;
import dev.bobbin.node.NodePhase;
import dev.bobbin.node.NodeView;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Which workers to ask for the logs that an application left on its nodes. */
final class LogServers {
  private LogServers() {}

  /**
   * By node id; none where the worker is gone. A worker that came back on another port still has
   * its host's logs.
   */
  static SortedMap<String, List<NodeInfo>> byNode(
      List<AttemptView> attempts, List<NodeView> present) {
    Map<String, List<NodeView>> byHost =
        present.stream().collect(Collectors.groupingBy(node -> node.info().host()));
    SortedMap<String, List<NodeInfo>> servers = new TreeMap<>();
    for (AttemptView attempt : attempts) {
      for (String id : attempt.report().nodes().keySet()) {
        List<NodeView> onHost =
            byHost.getOrDefault(NodeInfo.hostOf(id).toLowerCase(Locale.ROOT), List.of());
        servers.put(id, choose(id, onHost).stream().map(NodeView::info).toList());
      }
    }
    return servers;
  }

  private static List<NodeView> choose(String id, List<NodeView> onHost) {
    return onHost.stream()
        .filter(
            node ->
                node.info().id().equals(id) && (node.usable() || node.phase() != NodePhase.RUNNING))
        .findFirst()
        .map(List::of)
        .orElse(onHost);
  }
}
