package dev.bobbin.protocol;

import dev.bobbin.model.NodeId;
import dev.bobbin.model.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an application keeps of its first attempts, once it has had many. Each is still whole in its
 * own journal.
 *
 * @param launchedAt when the first one's master was launched
 * @param failedAt the latest of the failures that use up an attempt
 * @param nodes as in {@link AttemptReport}
 */
public record EarlierAttempts(
    int count, long launchedAt, Usage usage, List<Long> failedAt, Map<NodeId, Integer> nodes) {
  public static final EarlierAttempts NONE =
      new EarlierAttempts(0, 0, Usage.NONE, List.of(), Map.of());

  /** In the same order, whether it was summed or read from a snapshot. */
  public EarlierAttempts {
    usage = Usage.NONE.plus(usage);
    nodes = new TreeMap<>(nodes);
  }

  public EarlierAttempts plus(AttemptReport next, int maxAttempts) {
    List<Long> failures = new ArrayList<>(failedAt);
    if (next.outcome() != null && !next.outcome().blameless()) {
      failures.add(next.outcome().at());
    }

    return new EarlierAttempts(
        count + 1,
        count == 0 ? next.launchedAt() : launchedAt,
        usage.plus(next.usage()),
        List.copyOf(failures.subList(Math.max(0, failures.size() - maxAttempts), failures.size())),
        nodesWith(List.of(next)));
  }

  /** Its nodes, together with those of later attempts. */
  public Map<NodeId, Integer> nodesWith(List<AttemptReport> later) {
    Map<NodeId, Integer> all = new TreeMap<>(nodes);
    later.forEach(
        report -> report.nodes().forEach((node, ended) -> all.merge(node, ended, Integer::sum)));
    return all;
  }
}
