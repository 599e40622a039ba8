package dev.bobbin.collector;

import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.AppId;

/** The persistent actor that stands for one application's timeline collector. */
public final class AppCollector
    extends PersistentEntity<CollectorCommand, CollectorEvent, CollectorState> {
  public static final String TYPE = "AppCollector";

  private final AppId app;
  private final CollectorPolicy policy;

  public AppCollector(String id, Shell shell, CollectorPolicy policy) {
    super(TYPE, id, shell, CollectorCommand.class, CollectorEvent.class, CollectorState.class);
    this.app = AppId.parse(id);
    this.policy = policy;
  }

  @Override
  protected CollectorState newState() {
    return new CollectorState();
  }

  @Override
  protected CollectorRules newRules(long now) {
    return new CollectorRules(app, policy);
  }
}
