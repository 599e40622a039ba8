package dev.bobbin.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Holds a task at a known point, so that a test can break something there. */
final class Gate {
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private Gate() {}

  /** If the directory exists, leaves the container's id in it and waits until it has gone. */
  static void pass(String directory) throws IOException, InterruptedException {
    Path gate = Path.of(directory);
    if (!Files.isDirectory(gate)) {
      return;
    }
    Files.writeString(gate.resolve(System.getenv("CONTAINER_ID")), "");
    long start = System.nanoTime();
    while (Files.exists(gate)) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new IOException("Nobody opened " + gate);
      }
      Thread.sleep(50);
    }
  }
}
