package dev.bobbin.cli.time;

import java.time.Duration;

/** A bound on a wait, which a change of the clock does not move. */
public final class Deadline {
  private final long endNanos;

  public Deadline(Duration fromNow) {
    endNanos = System.nanoTime() + fromNow.toNanos();
  }

  public boolean hasPassed() {
    return System.nanoTime() - endNanos >= 0;
  }
}
