package dev.bobbin.history;

/** What an application's time is spent on. */
public enum Stage {
  /** Its master waits for a container. */
  QUEUED,
  /** Its master has a container, and has not registered. */
  STARTING,
  /** It has all that it has asked for. */
  RUNNING,
  /** Its master has an unmet request. */
  WAITING;

  public boolean isAWait() {
    return this == QUEUED || this == WAITING;
  }
}
