package dev.bobbin.gateway.service.admin;

import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.time.Duration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the Fair Scheduler's file whenever it has changed, as that scheduler does. */
public final class QueueWatch {
  public static final Duration INTERVAL = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(QueueWatch.class);

  private final Settings settings;
  private long seen;

  /** Call before the file is first read, so that no change falls in between. */
  public QueueWatch(Settings settings) {
    this.settings = settings;
    seen = QueueFile.changedAt(settings);
  }

  /** {@code inCharge}: whether this manager's copy of the file is the one that counts. */
  public synchronized void follow(Admin admin, boolean inCharge) {
    long changedAt = QueueFile.changedAt(settings);
    // A file that has only just changed may be half written.
    if (changedAt == seen
        || changedAt == 0
        || Math.abs(System.currentTimeMillis() - changedAt) < INTERVAL.toMillis()) {
      return;
    }
    try {
      if (inCharge) {
        admin.apply(QueueFile.load(settings));
        LOG.info("Applied the changed queue file.");
      }
      seen = changedAt;
    } catch (SetupException e) {
      seen = changedAt;
      LOG.warn("{} The queues are unchanged.", e.getMessage());
    } catch (YarnException | IOException e) {
      LOG.warn("Cannot apply the changed queues yet: {}", Causes.describe(e));
    }
  }
}
