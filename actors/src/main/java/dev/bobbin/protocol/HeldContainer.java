package dev.bobbin.protocol;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Resources;
import org.jspecify.annotations.Nullable;

/**
 * A container that has not ended.
 *
 * @param stop once it is being stopped, the end that its master will be told of
 */
public record HeldContainer(
    Allocation allocation, long since, boolean running, @Nullable Exit stop) {
  public ContainerKey id() {
    return allocation.id();
  }

  public NodeId node() {
    return allocation.grant().node();
  }

  public Resources size() {
    return allocation.grant().size();
  }
}
