package dev.bobbin.node;

import dev.bobbin.entity.State;
import dev.bobbin.node.NodeEvent.DrainCancelled;
import dev.bobbin.node.NodeEvent.DrainStarted;
import dev.bobbin.node.NodeEvent.HealthChanged;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.node.NodeEvent.NodeRegistered;
import dev.bobbin.node.NodeEvent.StraysStopped;
import org.jspecify.annotations.Nullable;

/** What is journaled about a node. Its containers are in their attempts' journals. */
public final class NodeState implements State<NodeEvent> {
  @Nullable NodeInfo info;
  @Nullable NodePhase left;
  boolean healthy = true;
  boolean hasStrays;
  String health = "";
  long drainDeadline;
  long changedAt;
  long version;

  @Override
  public void apply(NodeEvent event, long at) {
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
    } else if (event instanceof NodeLeft gone) {
      left = gone.phase();
      health = gone.reason();
      drainDeadline = 0;
    }
  }

  public NodePhase phase() {
    if (left != null) {
      return left;
    }
    return drainDeadline != 0
        ? NodePhase.DECOMMISSIONING
        : healthy ? NodePhase.RUNNING : NodePhase.UNHEALTHY;
  }

  boolean isPresent() {
    return info != null && left == null;
  }
}
