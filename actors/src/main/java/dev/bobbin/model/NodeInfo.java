package dev.bobbin.model;

import java.util.Locale;

/**
 * A worker as it registered.
 *
 * @param label its partition, or empty
 */
public record NodeInfo(
    NodeId id, int httpPort, String rack, Resources capacity, String label, String version) {

  /** The host as requests name it. Host names ignore case. */
  public String host() {
    return id.host().toLowerCase(Locale.ROOT);
  }

  public String httpAddress() {
    return id.host() + ":" + httpPort;
  }

  /** Whether an operator's word is its id or its host. */
  public boolean isNamed(String nodeOrHost) {
    return id.toString().equalsIgnoreCase(nodeOrHost) || host().equalsIgnoreCase(nodeOrHost);
  }
}
