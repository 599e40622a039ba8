package dev.bobbin.attempt;

import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Rules;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;

/** The persistent actor that stands for one attempt. */
public final class RMAppAttempt
    extends PersistentEntity<AttemptCommand, AttemptEvent, AttemptState> {
  public static final String TYPE = "RMAppAttempt";

  private final AttemptId id;
  private final Policy policy;

  public RMAppAttempt(String id, Shell shell, Policy policy) {
    super(TYPE, id, shell, AttemptCommand.class, AttemptEvent.class, AttemptState.class);
    this.id = AttemptId.parse(id);
    this.policy = policy;
  }

  @Override
  protected AttemptState newState() {
    return new AttemptState();
  }

  @Override
  protected AttemptRules newRules(long now) {
    return new AttemptRules(id, policy, now);
  }

  @Override
  protected Rules<AttemptCommand, AttemptEvent, AttemptState> stoppedRules(
      String damage, long now) {
    return new DamagedAttempt(id, policy, damage);
  }
}
