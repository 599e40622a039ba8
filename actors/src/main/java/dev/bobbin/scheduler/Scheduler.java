package dev.bobbin.scheduler;

import dev.bobbin.engine.Blueprint;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Surroundings;
import dev.bobbin.model.Policy;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.SchedulerCommand;

/** The cluster's one scheduler. */
public final class Scheduler
    extends PersistentEntity<SchedulerCommand, SchedulerEvent, SchedulerState> {
  public Scheduler(Policy policy, Surroundings<SchedulerCommand> around) {
    super(blueprint(policy), around);
  }

  public static Blueprint<SchedulerCommand, SchedulerEvent, SchedulerState> blueprint(
      Policy policy) {
    return blueprint(policy, true);
  }

  /** A simulation that keeps no journal can save the search for the waits' reasons. */
  public static Blueprint<SchedulerCommand, SchedulerEvent, SchedulerState> blueprint(
      Policy policy, boolean explainsWaits) {
    return new Blueprint<>(
        Address.SCHEDULER,
        SchedulerEvent.class,
        SchedulerState.class,
        SchedulerState::new,
        now -> new SchedulerRules(policy, explainsWaits, now));
  }
}
