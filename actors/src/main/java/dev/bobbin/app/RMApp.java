package dev.bobbin.app;

import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Shell;
import dev.bobbin.model.AppId;

/** The persistent actor that stands for one application. */
public final class RMApp extends PersistentEntity<AppCommand, AppEvent, AppState> {
  public static final String TYPE = "RMApp";

  private final AppId id;

  public RMApp(String id, Shell shell) {
    super(TYPE, id, shell, AppCommand.class, AppEvent.class, AppState.class);
    this.id = AppId.parse(id);
  }

  @Override
  protected AppState newState() {
    return new AppState();
  }

  @Override
  protected AppRules newRules(long now) {
    return new AppRules(id);
  }
}
