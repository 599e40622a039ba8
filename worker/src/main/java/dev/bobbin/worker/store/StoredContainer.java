package dev.bobbin.worker.store;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.jspecify.annotations.Nullable;

/**
 * A container, as stored.
 *
 * @param grant the identifier of its newest container token, in base64
 * @param launch its launch context as YARN's protocol encodes it, in base64, until it has ended
 * @param cgroup the directory of its cgroup, by controller
 * @param gpus the indexes of its devices
 * @param viewers who else may read its aggregated logs, as an access list
 * @param stop the outcome that it will have, from the moment that somebody stops it
 */
public record StoredContainer(
    String id,
    boolean master,
    String grant,
    @Nullable String launch,
    long mark,
    String bootId,
    String workDir,
    String logDir,
    Map<String, String> cgroup,
    List<Integer> gpus,
    @Nullable ContainerEnd stop,
    @Nullable ContainerEnd outcome,
    @Nullable String viewers) {

  public StoredContainer {
    Stream.of(id, grant, bootId, workDir, logDir).forEach(Objects::requireNonNull);
    cgroup = Map.copyOf(cgroup);
    gpus = List.copyOf(gpus);
  }

  public ContainerId containerId() {
    return ContainerId.fromString(id);
  }

  public ApplicationId applicationId() {
    return containerId().getApplicationAttemptId().getApplicationId();
  }

  public StoredContainer resized(String newGrant) {
    return new StoredContainer(
        id, master, newGrant, launch, mark, bootId, workDir, logDir, cgroup, gpus, stop, outcome,
        viewers);
  }

  public StoredContainer stopping(ContainerEnd reason) {
    return new StoredContainer(
        id, master, grant, launch, mark, bootId, workDir, logDir, cgroup, gpus, reason, outcome,
        viewers);
  }

  /** Drops the launch context, which holds the application's secrets. */
  public StoredContainer ended(ContainerEnd result) {
    return new StoredContainer(
        id, master, grant, null, mark, bootId, workDir, logDir, Map.of(), gpus, null, result,
        viewers);
  }

  @Override
  public String toString() {
    return id;
  }
}
