package dev.bobbin.demand;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;

/**
 * A grant that its attempt has accepted, and so a container.
 *
 * @param version how often it has been resized
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"id", "grant", "master", "version"})
public record Allocation(ContainerKey id, Grant grant, boolean master, int version) {
  public Allocation(ContainerKey id, Grant grant, boolean master) {
    this(id, grant, master, 0);
  }

  public Allocation resized(Resources size) {
    return new Allocation(
        id,
        new Grant(
            grant.key(),
            grant.row(),
            grant.locality(),
            size,
            grant.label(),
            grant.node(),
            grant.rack(),
            grant.httpPort()),
        master,
        version + 1);
  }
}
