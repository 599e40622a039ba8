package dev.bobbin.attempt;

import dev.bobbin.engine.Blueprint;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Surroundings;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AttemptCommand;

/** The persistent actor that stands for one attempt. */
public final class RMAppAttempt
    extends PersistentEntity<AttemptCommand, AttemptEvent, AttemptState> {
  public RMAppAttempt(AttemptId id, Policy policy, Surroundings<AttemptCommand> around) {
    super(blueprint(id, policy), around);
  }

  public static Blueprint<AttemptCommand, AttemptEvent, AttemptState> blueprint(
      AttemptId id, Policy policy) {
    return blueprint(id, policy, true);
  }

  /**
   * {@code gathers}: whether the nodes' news may wait for a write to share. Recorded run times
   * include that wait already.
   */
  public static Blueprint<AttemptCommand, AttemptEvent, AttemptState> blueprint(
      AttemptId id, Policy policy, boolean gathers) {
    return new Blueprint<>(
        Address.to(id),
        AttemptEvent.class,
        AttemptState.class,
        AttemptState::new,
        now -> new AttemptRules(id, policy, gathers, now),
        damage -> new DamagedAttempt(id, policy, damage),
        false);
  }
}
