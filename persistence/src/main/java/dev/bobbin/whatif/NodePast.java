package dev.bobbin.whatif;

import dev.bobbin.model.NodeInfo;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeState;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.protocol.Kind;
import dev.bobbin.simulation.RecordedCluster;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** When each node was in service. */
final class NodePast {
  private NodePast() {}

  /** In order of time. */
  static List<RecordedCluster.NodeChange> of(Database database) {
    JournalReader journal = new JournalReader(database);
    List<RecordedCluster.NodeChange> changes = new ArrayList<>();
    journal
        .journals(JournalReader.persistenceId(Kind.NODE.name(), ""))
        .forEach(id -> follow(journal, id, changes));
    changes.sort(Comparator.comparingLong(RecordedCluster.NodeChange::at));
    return changes;
  }

  private static void follow(
      JournalReader journal, String id, List<RecordedCluster.NodeChange> changes) {
    // The retention cuts a node's journal at a snapshot.
    long first =
        journal.events(id, 0, 1).stream()
            .mapToLong(JournalReader.Entry::sequence)
            .findFirst()
            .orElse(1);
    Optional<NodeState> saved =
        first == 1
            ? Optional.empty()
            : journal
                .snapshot(id, first)
                .filter(NodeState.class::isInstance)
                .map(NodeState.class::cast);
    NodeState state = saved.orElseGet(NodeState::new);
    Optional<NodeInfo> serving = state.inService();
    serving.ifPresent(info -> changes.add(new RecordedCluster.NodeChange(0, info, true)));
    for (JournalReader.Entry entry : journal.tagged(id)) {
      if ((saved.isEmpty() || entry.sequence() > first)
          && entry.journaled().event() instanceof NodeEvent event) {
        state.apply(event, entry.journaled().at());
        Optional<NodeInfo> before = serving;
        serving = state.inService();
        if (!serving.equals(before)) {
          changes.add(
              new RecordedCluster.NodeChange(
                  entry.journaled().at(),
                  serving.or(() -> before).orElseThrow(),
                  serving.isPresent()));
        }
      }
    }
  }
}
