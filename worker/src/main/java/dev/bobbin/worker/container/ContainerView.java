package dev.bobbin.worker.container;

import dev.bobbin.worker.store.ContainerEnd;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerStatusPBImpl;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.jspecify.annotations.Nullable;

/**
 * A container's state in YARN's records. One that is localizing counts as running.
 *
 * @param localizingMs of a master that this worker has started; otherwise 0
 */
public record ContainerView(
    ContainerTokenIdentifier grant, @Nullable ContainerEnd outcome, long localizingMs) {
  public ContainerView(ContainerTokenIdentifier grant, @Nullable ContainerEnd outcome) {
    this(grant, outcome, 0);
  }

  public ContainerStatus status() {
    ContainerStatus status = heartbeatStatus();
    status.setCapability(grant.getResource());
    status.setExecutionType(grant.getExecutionType());
    return status;
  }

  /**
   * Without what the manager granted, and so knows. Reading that would be a third of its work on a
   * heartbeat.
   */
  public ContainerStatus heartbeatStatus() {
    ContainerStatus status = new ContainerStatusPBImpl();
    status.setContainerId(grant.getContainerID());
    status.setState(state());
    status.setDiagnostics(diagnostics());
    status.setExitStatus(exitCode());
    return status;
  }

  public NMContainerStatus registrationStatus() {
    return NMContainerStatus.newInstance(
        grant.getContainerID(),
        grant.getVersion(),
        state(),
        grant.getResource(),
        diagnostics(),
        exitCode(),
        grant.getPriority(),
        grant.getCreationTime(),
        grant.getNodeLabelExpression(),
        grant.getExecutionType(),
        grant.getAllocationRequestId());
  }

  private ContainerState state() {
    return outcome == null ? ContainerState.RUNNING : ContainerState.COMPLETE;
  }

  private String diagnostics() {
    return outcome == null ? "" : outcome.diagnostics();
  }

  private int exitCode() {
    return outcome == null ? ContainerExitStatus.INVALID : outcome.exitCode();
  }
}
