package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;

/** How a container ended, with YARN's exit statuses. */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"container", "status", "diagnostics"})
public record Exit(ContainerKey container, int status, String diagnostics) {
  public static final int INVALID = -1000;
  public static final int ABORTED = -100;
  public static final int DISKS_FAILED = -101;
  public static final int PREEMPTED = -102;
  public static final int KILLED_BY_MANAGER = -106;

  /** Whether the cluster ended the container, through no fault of the application. */
  public boolean blamesCluster() {
    return status == ABORTED
        || status == DISKS_FAILED
        || status == PREEMPTED
        || status == KILLED_BY_MANAGER;
  }
}
