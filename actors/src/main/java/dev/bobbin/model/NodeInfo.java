package dev.bobbin.model;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A worker as it registered.
 *
 * @param label its partition, or empty
 * @param attributes by their full names, such as {@code nm.yarn.io/disk}
 */
public record NodeInfo(
    NodeId id,
    int httpPort,
    String rack,
    Resources capacity,
    String label,
    String version,
    Map<String, String> attributes) {
  /** The prefixes of the attributes that administrators and workers give. */
  public static final String CENTRAL = "rm.yarn.io/";

  public static final String OWN = "nm.yarn.io/";

  /** Whether it can run an image. */
  public static final String IMAGES = OWN + "bobbin.images";

  /** Format 1 has no {@code attributes}. */
  public NodeInfo {
    attributes = attributes == null || attributes.isEmpty() ? Map.of() : new TreeMap<>(attributes);
  }

  public NodeInfo(
      NodeId id, int httpPort, String rack, Resources capacity, String label, String version) {
    this(id, httpPort, rack, capacity, label, version, Map.of());
  }

  public boolean runsImages() {
    return "true".equals(attributes.get(IMAGES));
  }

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
