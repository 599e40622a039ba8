package dev.bobbin.worker.container;

import dev.bobbin.settings.Settings;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;

/** Stops containers that write too much: logs by container, scratch files by application. */
public final class DiskLimits {
  private static final String MONITOR = "yarn.nodemanager.container-log-monitor.";
  private static final String LOGS_KEY = MONITOR + "total-size-limit-bytes";
  private static final String SCRATCH_KEY = "bobbin.worker.max-scratch-mb";

  private final Disks disks;
  private final Containers containers;
  private final long maxLogBytes;
  private final long maxScratchBytes;

  private DiskLimits(Settings settings, Disks disks, Containers containers) {
    this.disks = disks;
    this.containers = containers;
    maxLogBytes = settings.number(LOGS_KEY, 10L << 30, 1, Long.MAX_VALUE);
    maxScratchBytes =
        settings.number(
                SCRATCH_KEY,
                Math.max(1, (disks.capacityBytes(disks.localDirs()) >> 20) / 5 * 4),
                1,
                1L << 40)
            << 20;
  }

  public static void schedule(
      Settings settings, Disks disks, Containers containers, Chores chores) {
    DiskLimits limits = new DiskLimits(settings, disks, containers);
    Duration interval =
        settings.duration(MONITOR + "interval-ms", ChronoUnit.MILLIS, Duration.ofSeconds(10));
    chores.repeat("measure containers' logs", interval, limits::checkLogs);
    chores.repeat("measure applications' scratch files", interval, limits::checkScratch);
  }

  private void checkLogs() throws IOException {
    List<ContainerRun> live = containers.live();
    Map<Path, Long> sizes =
        disks.sizes(live.stream().map(run -> Path.of(run.stored().logDir())).toList());
    for (ContainerRun run : live) {
      long bytes = sizes.getOrDefault(Path.of(run.stored().logDir()), 0L);
      if (bytes > maxLogBytes) {
        stop(run, "Its logs take", bytes, maxLogBytes, LOGS_KEY);
      }
    }
  }

  private void checkScratch() throws IOException {
    // Counting files is dear, and no application has more than its disks hold.
    if (disks.localSum(disk -> disk.getTotalSpace() - disk.getFreeSpace()) <= maxScratchBytes) {
      return;
    }
    Map<List<Path>, List<ContainerRun>> byApp =
        containers.live().stream().collect(Collectors.groupingBy(this::scratchOf));
    Map<Path, Long> sizes = disks.sizes(byApp.keySet().stream().flatMap(List::stream).toList());
    byApp.forEach(
        (directories, runs) -> {
          long bytes =
              directories.stream().mapToLong(directory -> sizes.getOrDefault(directory, 0L)).sum();
          if (bytes > maxScratchBytes) {
            runs.forEach(
                run ->
                    stop(
                        run,
                        "Its application's files on this worker take",
                        bytes,
                        maxScratchBytes,
                        SCRATCH_KEY));
          }
        });
  }

  private List<Path> scratchOf(ContainerRun run) {
    String user = run.report().grant().getApplicationSubmitter();
    return disks.localDirs().stream()
        .map(local -> Disks.appDir(local, user, run.stored().applicationId()))
        .toList();
  }

  private static void stop(ContainerRun run, String what, long bytes, long limit, String key) {
    run.stop(
        new Outcome(
            ContainerExitStatus.KILLED_FOR_EXCESS_LOGS,
            "Container killed. %s %s, and the limit is %s (%s)."
                .formatted(what, ContainerLimits.size(bytes), ContainerLimits.size(limit), key)));
  }
}
