package dev.bobbin.cli.run;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/**
 * Holds the JVM's exit after Ctrl-C or SIGTERM, until the command has tidied up and closed this.
 */
public final class Interrupt implements AutoCloseable {
  private static final Duration LONGEST_HOLD = Duration.ofMinutes(1);

  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile boolean requested;

  public Interrupt() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::hold, "interrupt"));
  }

  public boolean isRequested() {
    return requested;
  }

  @Override
  public void close() {
    closed.countDown();
  }

  private void hold() {
    requested = true;
    if (!Uninterruptibles.awaitUninterruptibly(closed, LONGEST_HOLD)) {
      System.err.println("bobbin: Could not tidy up. See `bobbin apps` for what still runs.");
    }
  }
}
