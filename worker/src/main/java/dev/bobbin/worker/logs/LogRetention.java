package dev.bobbin.worker.logs;

import dev.bobbin.settings.Settings;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.FileTrees;
import dev.bobbin.worker.store.WorkerStore;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/** Deletes an application's logs, and the records of its containers, some time after it ends. */
public final class LogRetention {
  private static final Duration LONGEST_INTERVAL = Duration.ofHours(1);

  private LogRetention() {}

  public static void schedule(Settings settings, WorkerStore store, Disks disks, Chores chores) {
    Duration retention =
        settings.duration(
            "yarn.nodemanager.log.retain-seconds", ChronoUnit.SECONDS, Duration.ofDays(30));
    chores.repeat(
        "delete old logs",
        Collections.min(List.of(retention, LONGEST_INTERVAL)),
        () -> {
          for (ApplicationId app : store.endedBefore(Instant.now().minus(retention))) {
            disks.logDirs().forEach(logs -> FileTrees.delete(logs.resolve(app.toString())));
            store.deleteHistory(app);
          }
        });
  }
}
