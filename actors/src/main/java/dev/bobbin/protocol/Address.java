package dev.bobbin.protocol;

import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;

/** Where a command goes. Its type lets the compiler refuse one that the actor does not take. */
public record Address<C extends Command>(Kind<C> kind, Object key) {
  public static final Address<SchedulerCommand> SCHEDULER =
      new Address<>(Kind.SCHEDULER, "scheduler");
  public static final Address<Task> TASKS = new Address<>(Kind.TASKS, "");

  public static Address<AppCommand> to(AppId app) {
    return new Address<>(Kind.APP, app);
  }

  public static Address<AttemptCommand> to(AttemptId attempt) {
    return new Address<>(Kind.ATTEMPT, attempt);
  }

  public static Address<NodeCommand> to(NodeId node) {
    return new Address<>(Kind.NODE, node);
  }

  public static Address<CollectorCommand> collectorOf(AppId app) {
    return new Address<>(Kind.COLLECTOR, app);
  }

  /** The key as text, which a message to the same manager never needs. */
  public String id() {
    return key.toString();
  }

  /** The id of its journal. */
  @Override
  public String toString() {
    return kind.name() + "|" + key;
  }
}
