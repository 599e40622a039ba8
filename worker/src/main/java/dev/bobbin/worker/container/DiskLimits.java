package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.store.ContainerEnd;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops containers that write too much: logs by container, scratch files by application. */
public final class DiskLimits {
  private static final Logger LOG = LoggerFactory.getLogger(DiskLimits.class);

  private final Disks disks;
  private final Containers containers;
  private final long maxLogBytes;
  private final long maxScratchBytes;
  private Map<Path, Long> lastLogSizes = Map.of();

  private DiskLimits(Settings settings, Disks disks, Containers containers) {
    this.disks = disks;
    this.containers = containers;
    maxLogBytes = settings.find(WorkerKeys.MAX_LOG_BYTES).orElse(Long.MAX_VALUE);
    long mostMb = Math.max(1, (disks.capacityBytes(disks.localDirs()) >> 20) / 5 * 4);
    maxScratchBytes = settings.find(WorkerKeys.MAX_SCRATCH_MB).orElse(mostMb) << 20;
  }

  public static void schedule(
      Settings settings, Disks disks, Containers containers, Chores chores) {
    DiskLimits limits = new DiskLimits(settings, disks, containers);
    Duration interval = settings.get(WorkerKeys.MEASURING);
    chores.repeat("measure containers' logs", interval, limits::checkLogs);
    chores.repeat("measure applications' scratch files", interval, limits::checkScratch);
  }

  private void checkLogs() throws IOException {
    // Room first, so that whatever has made a disk short is among the sizes.
    Map<Path, LogDisk> room = roomByLogDir();
    Map<Path, ContainerRun> live =
        containers.live().stream().collect(Collectors.toMap(DiskLimits::logsOf, run -> run));
    Map<Path, Long> sizes = disks.sizes(List.copyOf(live.keySet()));
    sizes.forEach(
        (logs, bytes) -> {
          if (bytes > maxLogBytes) {
            stop(
                requireNonNull(live.get(logs)),
                "Its logs take",
                bytes,
                maxLogBytes,
                WorkerKeys.MAX_LOG_BYTES);
          }
        });
    for (LogDisk disk : Set.copyOf(room.values())) {
      Map<Path, Long> here =
          Maps.filterKeys(sizes, logs -> disk.equals(room.get(Disks.logDirOf(logs))));
      disk.culprit(here, lastLogSizes)
          .ifPresent(
              logs ->
                  requireNonNull(live.get(logs))
                      .stop(
                          new ContainerEnd(
                              ContainerExitStatus.KILLED_FOR_EXCESS_LOGS,
                              "Container killed. The disk of %s has only %s left, and this container's logs, at %s, are the largest that still grow there. Log less, or give the worker more room."
                                  .formatted(
                                      Disks.logDirOf(logs),
                                      ContainerLimits.size(disk.freeBytes()),
                                      ContainerLimits.size(requireNonNull(here.get(logs)))))));
    }
    lastLogSizes = sizes;
  }

  /** Log directories on one file system share one reading. */
  private Map<Path, LogDisk> roomByLogDir() throws IOException {
    Map<Object, LogDisk> readings = new HashMap<>();
    Map<Path, LogDisk> room = new HashMap<>();
    for (Path root :
        containers.live().stream().map(run -> Disks.logDirOf(logsOf(run))).distinct().toList()) {
      try {
        LogDisk disk = disks.calls().on(root, () -> LogDisk.of(root));
        room.put(root, readings.computeIfAbsent(disk.device(), unused -> disk));
      } catch (IOException e) {
        LOG.debug("{} is left to the disk checks: {}", root, Causes.describe(e));
      }
    }
    return room;
  }

  private static Path logsOf(ContainerRun run) {
    return Path.of(run.stored().logDir());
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
                        WorkerKeys.MAX_SCRATCH_MB));
          }
        });
  }

  private List<Path> scratchOf(ContainerRun run) {
    String user = run.report().grant().getApplicationSubmitter();
    return disks.localDirs().stream()
        .map(local -> Disks.appDir(local, user, run.stored().applicationId()))
        .toList();
  }

  private static void stop(
      ContainerRun run, String what, long bytes, long limit, Setting<Long> key) {
    run.stop(
        new ContainerEnd(
            ContainerExitStatus.KILLED_FOR_EXCESS_LOGS,
            "Container killed. %s %s, and the limit is %s (%s)."
                .formatted(what, ContainerLimits.size(bytes), ContainerLimits.size(limit), key)));
  }
}
