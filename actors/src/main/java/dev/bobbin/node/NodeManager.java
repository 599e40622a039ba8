package dev.bobbin.node;

import dev.bobbin.entity.Journaled;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.Policy;
import java.util.Set;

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

  /** Its worker registers again, and says everything anew. */
  @Override
  protected boolean survivesLostHistory() {
    return true;
  }

  /** Lets an application's replay find its part of this journal, and the node's own life. */
  @Override
  protected Set<String> tagsFor(Journaled journaled) {
    return Set.of(
        journaled.event() instanceof AboutApp about
            ? about.app().toString()
            : persistenceId().id());
  }
}
