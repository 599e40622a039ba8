package dev.bobbin.worker.container;

import dev.bobbin.worker.store.Outcome;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.util.StringUtils.TraditionalBinaryPrefix;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** YARN's rule for one container's physical memory. */
final class MemoryLimit {
  private final ContainerId container;
  private final long limitBytes;
  private Set<Long> sampledBefore = Set.of();

  MemoryLimit(ContainerId container, long limitMb) {
    this.container = container;
    this.limitBytes = limitMb << 20;
  }

  /**
   * Takes a sample, by process id. A process that has just forked is counted twice, so new ones
   * count only towards twice the limit.
   */
  Optional<Outcome> check(Map<Long, Long> residentBytes) {
    long all = residentBytes.values().stream().mapToLong(Long::longValue).sum();
    long aged = sampledBefore.stream().mapToLong(pid -> residentBytes.getOrDefault(pid, 0L)).sum();
    sampledBefore = residentBytes.keySet();
    if (aged <= limitBytes && all <= 2 * limitBytes) {
      return Optional.empty();
    }
    // Spark quotes the part from the first size to "physical memory used".
    return Optional.of(
        new Outcome(
            ContainerExitStatus.KILLED_EXCEEDED_PMEM,
            "Container [containerID=%s] is running %dB beyond the 'PHYSICAL' memory limit. Current usage: %s of %s physical memory used. Killing container. Ask for more memory."
                .formatted(container, all - limitBytes, size(all), size(limitBytes))));
  }

  private static String size(long bytes) {
    return TraditionalBinaryPrefix.long2String(bytes, "B", 1);
  }
}
