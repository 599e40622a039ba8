package dev.bobbin.scheduler;

import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.Policy;

/** The cluster's one scheduler. */
public final class Scheduler
    extends PersistentEntity<SchedulerCommand, SchedulerEvent, SchedulerState> {
  public static final String TYPE = "Scheduler";
  public static final String ID = "scheduler";

  private final Policy policy;

  public Scheduler(Shell shell, Policy policy) {
    super(TYPE, ID, shell, SchedulerCommand.class, SchedulerEvent.class, SchedulerState.class);
    this.policy = policy;
  }

  @Override
  protected SchedulerState newState() {
    return new SchedulerState();
  }

  @Override
  protected SchedulerRules newRules(long now) {
    return new SchedulerRules(policy, now);
  }
}
