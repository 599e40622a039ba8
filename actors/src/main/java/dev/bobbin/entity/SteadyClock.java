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
    return monotonic + offset.accumulateAndGet(wall - monotonic, Math::max);
  }
}
