package dev.bobbin.worker.node;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Periodic work. Each chore has a thread, so a hung disk or script delays no other. */
public final class Chores implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Chores.class);

  /** One round of a chore. */
  public interface Chore {
    void run() throws IOException;
  }

  private final ExecutorService threads = Executors.newCachedThreadPool(daemons("worker-chore"));

  public static ThreadFactory daemons(String name) {
    return new ThreadFactoryBuilder().setDaemon(true).setNameFormat(name + "-%d").build();
  }

  /** Runs the chore now, and again after each interval, whether it failed or not. */
  public void repeat(String purpose, Duration interval, Chore chore) {
    repeat(purpose, Duration.ZERO, interval, chore);
  }

  public void repeat(String purpose, Duration delay, Duration interval, Chore chore) {
    threads.execute(
        () -> {
          for (Duration pause = delay; sleep(pause) && !threads.isShutdown(); pause = interval) {
            try {
              chore.run();
            } catch (IOException | RuntimeException e) {
              LOG.warn("Cannot {}: {}", purpose, Causes.describe(e));
            }
          }
        });
  }

  private static boolean sleep(Duration time) {
    try {
      Thread.sleep(time.toMillis());
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    MoreExecutors.shutdownAndAwaitTermination(threads, Duration.ofSeconds(5));
  }
}
