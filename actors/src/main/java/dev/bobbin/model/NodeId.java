package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** A worker, by the {@code host:port} at which it takes containers. */
public record NodeId(String address) implements Comparable<NodeId> {
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static NodeId parse(String text) {
    return new NodeId(text);
  }

  public String host() {
    return address.substring(0, address.lastIndexOf(':'));
  }

  public int port() {
    return Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
  }

  @Override
  public int compareTo(NodeId other) {
    return address.compareTo(other.address);
  }

  @JsonValue
  @Override
  public String toString() {
    return address;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof NodeId that && address.equals(that.address));
  }

  @Override
  public int hashCode() {
    return address.hashCode();
  }
}
