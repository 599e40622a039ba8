package dev.bobbin.cli.server;

/** What a server process runs. */
public enum Mode {
  UP("`bobbin up`"),
  MANAGER("`bobbin manager`"),
  WORKER("`bobbin worker`"),
  /** As {@link #UP}, but started by a command, and only for as long as it is needed. */
  EMBEDDED("an embedded cluster");

  private final String description;

  Mode(String description) {
    this.description = description;
  }

  boolean hasManager() {
    return this != WORKER;
  }

  boolean hasWorker() {
    return this != MANAGER;
  }

  String description() {
    return description;
  }
}
