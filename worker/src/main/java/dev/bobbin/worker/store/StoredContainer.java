package dev.bobbin.worker.store;

import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.jspecify.annotations.Nullable;

/**
 * A container, as stored.
 *
 * @param grant the identifier of its container token, in base64
 * @param launch its launch context as YARN's protocol encodes it, in base64, until it has ended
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
    @Nullable Outcome stop,
    @Nullable Outcome outcome) {
  public StoredContainer {
    Stream.of(id, grant, bootId, workDir, logDir).forEach(Objects::requireNonNull);
  }

  public ContainerId containerId() {
    return ContainerId.fromString(id);
  }

  public ApplicationId applicationId() {
    return containerId().getApplicationAttemptId().getApplicationId();
  }

  public StoredContainer stopping(Outcome reason) {
    return new StoredContainer(
        id, master, grant, launch, mark, bootId, workDir, logDir, reason, outcome);
  }

  /** Drops the launch context, which holds the application's secrets. */
  public StoredContainer ended(Outcome result) {
    return new StoredContainer(
        id, master, grant, null, mark, bootId, workDir, logDir, null, result);
  }

  @Override
  public String toString() {
    return id;
  }
}
