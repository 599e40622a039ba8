package dev.bobbin.node;

import dev.bobbin.model.Resources;
import java.util.Locale;

/**
 * A worker as it registered.
 *
 * @param id its {@code host:port}
 * @param label its partition, or empty
 */
public record NodeInfo(
    String id, int httpPort, String rack, Resources capacity, String label, String version) {
  public static String hostOf(String id) {
    return id.substring(0, id.lastIndexOf(':'));
  }

  /** The host as requests name it. Host names ignore case. */
  public String host() {
    return hostOf(id).toLowerCase(Locale.ROOT);
  }

  public String httpAddress() {
    return hostOf(id) + ":" + httpPort;
  }
}
