package dev.bobbin.node;

import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.Policy;

/** The persistent actor that stands for one worker. */
public final class NodeManager extends PersistentEntity<NodeCommand, NodeEvent, NodeState> {
  public static final String TYPE = "NodeManager";

  private final String id;
  private final Policy policy;

  public NodeManager(String id, Shell shell, Policy policy) {
    super(TYPE, id, shell, NodeCommand.class, NodeEvent.class, NodeState.class);
    this.id = id;
    this.policy = policy;
  }

  @Override
  protected NodeState newState() {
    return new NodeState();
  }

  @Override
  protected NodeRules newRules(long now) {
    return new NodeRules(id, policy, now);
  }
}
