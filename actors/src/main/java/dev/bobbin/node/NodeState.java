package dev.bobbin.node;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.engine.State;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Resources;
import dev.bobbin.model.SetAside;
import dev.bobbin.node.NodeEvent.CapacitySet;
import dev.bobbin.node.NodeEvent.CollectorAnswered;
import dev.bobbin.node.NodeEvent.CollectorForgotten;
import dev.bobbin.node.NodeEvent.CollectorLearned;
import dev.bobbin.node.NodeEvent.CollectorRegistered;
import dev.bobbin.node.NodeEvent.CollectorRegistering;
import dev.bobbin.node.NodeEvent.CollectorWanted;
import dev.bobbin.node.NodeEvent.DrainCancelled;
import dev.bobbin.node.NodeEvent.DrainStarted;
import dev.bobbin.node.NodeEvent.HealthChanged;
import dev.bobbin.node.NodeEvent.KeptOut;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.node.NodeEvent.NodeRegistered;
import dev.bobbin.node.NodeEvent.PutAside;
import dev.bobbin.node.NodeEvent.Relabelled;
import dev.bobbin.node.NodeEvent.StraysStopped;
import dev.bobbin.node.NodeEvent.TakenBack;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What is journaled about a node. Its containers are in their attempts' journals. */
public final class NodeState implements State<NodeEvent> {
  @Nullable NodeInfo info;
  @Nullable NodePhase left;
  boolean healthy = true;
  boolean hasStrays;
  String health = "";
  long drainDeadline;
  boolean keptOut;
  long changedAt;

  /** What an administrator has put in place of the worker's own word. */
  @Nullable String label;

  @Nullable Resources capacity;
  SortedMap<String, String> attributes = new TreeMap<>();

  /** By user. */
  final NavigableMap<String, SetAside> setAside = new TreeMap<>();

  /** Counts the events that change the node itself. */
  long version;

  final NavigableMap<AppId, NodeCollector> collectors = new TreeMap<>();
  long collectorRecords;

  @Override
  public void apply(NodeEvent event, long at) {
    if (applyToCollectors(event)) {
      return;
    }
    changedAt = at;
    version++;
    if (event instanceof NodeRegistered registered) {
      if (left != null) {
        healthy = true;
        health = "";
      }
      info = registered.info();
      hasStrays = registered.withStrays();
      left = null;
    } else if (event instanceof StraysStopped) {
      hasStrays = false;
    } else if (event instanceof HealthChanged changed) {
      healthy = changed.healthy();
      health = changed.report();
    } else if (event instanceof DrainStarted drain) {
      drainDeadline = drain.deadline();
    } else if (event instanceof DrainCancelled) {
      drainDeadline = 0;
      keptOut = false;
    } else if (event instanceof Relabelled relabelled) {
      label = relabelled.label();
    } else if (event instanceof CapacitySet set) {
      capacity = set.capacity();
    } else if (event instanceof NodeEvent.AttributesSet set) {
      attributes = new TreeMap<>(set.attributes());
    } else if (event instanceof KeptOut) {
      keptOut = true;
    } else if (event instanceof PutAside put) {
      setAside.put(put.entry().user(), put.entry());
    } else if (event instanceof TakenBack back) {
      setAside.remove(back.user());
    } else if (event instanceof NodeLeft gone) {
      left = gone.phase();
      health = gone.reason();
      drainDeadline = 0;
    } else {
      throw new Unhandled(event);
    }
  }

  public NodeCollector collector(AppId app) {
    return collectors.getOrDefault(app, NodeCollector.NONE);
  }

  private boolean applyToCollectors(NodeEvent event) {
    if (event instanceof CollectorWanted wanted) {
      collectors.put(wanted.app(), collector(wanted.app()).masterStarted(wanted.start()));
    } else if (event instanceof CollectorAnswered answered) {
      collectors.put(answered.app(), collector(answered.app()).started());
    } else if (event instanceof CollectorRegistering record) {
      collectors.put(
          record.app(), collector(record.app()).registering(record.data(), ++collectorRecords));
    } else if (event instanceof CollectorRegistered done) {
      collectors.put(done.app(), collector(done.app()).registering(null, 0));
    } else if (event instanceof CollectorLearned learned) {
      collectors.put(learned.app(), collector(learned.app()).knowing(learned.data()));
    } else if (event instanceof CollectorForgotten forgotten) {
      collectors.remove(forgotten.app());
    } else {
      return false;
    }
    return true;
  }

  @Override
  public String summary() {
    return info == null ? "NEW" : phase().name();
  }

  public NodePhase phase() {
    if (left != null) {
      return left;
    }
    if (drainDeadline != 0) {
      return NodePhase.DECOMMISSIONING;
    }
    return keptOut ? NodePhase.DECOMMISSIONED : healthy ? NodePhase.RUNNING : NodePhase.UNHEALTHY;
  }

  /**
   * The node as the scheduler has it, if all is well enough for it to take anybody's containers.
   */
  public Optional<NodeInfo> inService() {
    return Optional.ofNullable(info)
        .filter(
            own ->
                phase() == NodePhase.RUNNING
                    && !hasStrays
                    && !setAside.containsKey(SetAside.EVERYBODY))
        .map(this::adjusted);
  }

  NodeInfo adjusted(NodeInfo own) {
    if (label == null && capacity == null && attributes.isEmpty()) {
      return own;
    }
    Map<String, String> all = new HashMap<>(own.attributes());
    all.putAll(attributes);
    return new NodeInfo(
        own.id(),
        own.httpPort(),
        own.rack(),
        requireNonNullElse(capacity, own.capacity()),
        requireNonNullElse(label, own.label()),
        own.version(),
        all);
  }

  boolean isPresent() {
    return info != null && left == null;
  }
}
