package dev.bobbin.scheduler;

import dev.bobbin.demand.Choice;
import dev.bobbin.model.Resources;
import dev.bobbin.node.NodeView;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The scheduler's record of one node. */
final class NodeSlot {
  final String id;

  /** Breaks ties in the indexes. */
  final int serial;

  final Set<Holding> holdings = new LinkedHashSet<>();

  /** Null while attempts have reported containers there, but the node itself has not reported. */
  @Nullable NodeView view;

  /** Null unless the node is usable. */
  @Nullable Partition partition;

  String host = "";
  String rack = "";
  Resources capacity = Resources.NONE;
  Resources used = Resources.NONE;
  Resources reserved = Resources.NONE;

  /** What others may take. The indexes sort by it, so only {@link NodeIndex} changes it. */
  Resources room = Resources.NONE;

  NodeSlot(String id, int serial) {
    this.id = id;
    this.serial = serial;
  }

  Resources free() {
    return capacity.beyond(used);
  }

  boolean isBlacklistedIn(Set<String> blacklist) {
    return !blacklist.isEmpty() && (blacklist.contains(host) || blacklist.contains(rack));
  }

  boolean serves(Choice choice) {
    return switch (choice.locality()) {
      case HOST -> host.equals(choice.place()) || id.equals(choice.place());
      case RACK -> rack.equals(choice.place());
      case ANY -> true;
    };
  }
}
