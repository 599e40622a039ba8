package dev.bobbin.entity;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Wall-clock milliseconds that keep advancing when the system's clock is set back. */
public final class SteadyClock implements LongSupplier {
  private final AtomicLong offset = new AtomicLong(Long.MIN_VALUE);

  @Override
  public long getAsLong() {
    long wall = System.currentTimeMillis();
    long monotonic = Math.floorDiv(System.nanoTime(), 1_000_000);
    // Every message reads this clock, so the offset is written only when it grows.
    long known = offset.get();
    return monotonic
        + (wall - monotonic <= known
            ? known
            : offset.accumulateAndGet(wall - monotonic, Math::max));
  }
}
