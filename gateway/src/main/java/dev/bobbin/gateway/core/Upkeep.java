package dev.bobbin.gateway.core;

import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The manager's periodic work. A chore that fails is logged, and runs again at its next turn. */
public final class Upkeep implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

  private final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(6, Threads.named("chores"));

  /** One turn of a chore. */
  public interface Chore {
    void run() throws IOException;
  }

  public void every(Duration interval, String name, Chore chore) {
    every(Duration.ZERO, interval, name, chore);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The chore catches its own failures.
  public void every(Duration delay, Duration interval, String name, Chore chore) {
    timer.scheduleWithFixedDelay(
        () -> {
          try {
            chore.run();
          } catch (IOException | RuntimeException | Error e) {
            // The timer would drop the chore for good, without a word.
            LOG.warn("Cannot {}: {}", name, Causes.describe(e));
          }
        },
        delay.toMillis(),
        interval.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
