package dev.bobbin.settings;

import java.nio.file.Path;

/** The layout of the data directory. One manager and one worker may share it. */
public record DataDir(Path root) {
  public DataDir {
    root = root.toAbsolutePath().normalize();
  }

  /** The manager's database and secrets. */
  public Path manager() {
    return root.resolve("manager");
  }

  /** The worker's state, cache, container directories and logs. */
  public Path worker() {
    return root.resolve("worker");
  }

  /** Hadoop configuration for clients. It holds no secret, because Spark uploads all of it. */
  public Path clientConf() {
    return root.resolve("client/conf");
  }

  /** The owner's token as a Hadoop credentials file, written by the manager. */
  public Path clientToken() {
    return root.resolve("client/token");
  }

  /** The workers' token as a Hadoop credentials file, written by the manager. */
  public Path workerToken() {
    return root.resolve("client/worker-token");
  }
}
