package dev.bobbin.demand;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.bobbin.model.ContainerKey;

/** A grant that its attempt has accepted, and so a container. */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"id", "grant", "master"})
public record Allocation(ContainerKey id, Grant grant, boolean master) {}
