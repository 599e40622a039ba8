package dev.bobbin.cli.time;

import java.time.Duration;

/**
 * Pauses a polling loop: briefly while things happen, and up to a second when it has been quiet.
 */
public final class Pace {
  private static final long SHORTEST_MILLIS = 50;
  private static final long LONGEST_MILLIS = 1_000;

  private long lastActiveNanos = System.nanoTime();

  public void pause(boolean active) throws InterruptedException {
    if (active) {
      lastActiveNanos = System.nanoTime();
    }
    long quietMillis = Duration.ofNanos(System.nanoTime() - lastActiveNanos).toMillis();
    Thread.sleep(Math.max(SHORTEST_MILLIS, Math.min(quietMillis / 20, LONGEST_MILLIS)));
  }
}
