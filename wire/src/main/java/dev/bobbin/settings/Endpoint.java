package dev.bobbin.settings;

import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.net.NetUtils;

/** The ports that Bobbin serves, under YARN's keys. All are on loopback unless configured. */
public enum Endpoint {
  CLIENT("resourcemanager", "address", 8032, "Clients"),
  MASTER("resourcemanager", "scheduler.address", 8030, "Application masters"),
  TRACKER("resourcemanager", "resource-tracker.address", 8031, "Workers"),
  ADMIN("resourcemanager", "admin.address", 8033, "Administrators"),
  WEB("resourcemanager", "webapp.address", 8088, "Pages, REST and the timeline"),
  WORKER("nodemanager", "address", 0, "Requests to start and stop containers"),
  WORKER_WEB("nodemanager", "webapp.address", 8042, "Containers' logs");

  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:[a-z]+://)?([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");

  private final String role;
  private final String name;
  private final int defaultPort;
  private final String purpose;

  Endpoint(String role, String name, int defaultPort, String purpose) {
    this.role = role;
    this.name = name;
    this.defaultPort = defaultPort;
    this.purpose = purpose;
  }

  public String key() {
    return "yarn." + role + "." + name;
  }

  public Setting<String> setting() {
    return new Setting<>(
        key(), Syntax.TEXT, null, purpose + "; port " + defaultPort + " unless given");
  }

  /** The setting of this port's server, for one of {@link ServerKeys}. */
  public <T> Setting<T> own(Setting<T> setting) {
    return setting.named(role);
  }

  /** Where the server listens. */
  public InetSocketAddress bindAddress(Settings settings) {
    InetSocketAddress configured = configured(settings);
    String host = settings.find(own(ServerKeys.BIND_HOST)).orElse(configured.getHostString());
    InetSocketAddress address = new InetSocketAddress(host, configured.getPort());
    if (address.isUnresolved()) {
      throw new SetupException(
          "Cannot resolve \"%s\", the host on which %s should listen.".formatted(host, key()));
    }
    return address;
  }

  /** The {@code host:port} at which others reach the server. */
  public String address(Settings settings) {
    InetSocketAddress configured = configured(settings);
    String host = configured.getHostString();
    return (host.equals("0.0.0.0") ? NetUtils.getLocalHostname() : host)
        + ":"
        + configured.getPort();
  }

  /** The address as the operator gave it, unresolved. */
  public InetSocketAddress configured(Settings settings) {
    Setting<String> hostname = own(ServerKeys.HOSTNAME);
    String host = settings.get(hostname);
    // Expanded by Hadoop alone, an unset host name would become the wildcard address.
    String variable = "${" + hostname.key() + "}";
    String raw = settings.site().getOrDefault(key(), "").strip();
    String expanded = settings.find(setting()).orElse(host);
    Matcher parts =
        HOST_AND_PORT.matcher(raw.startsWith(variable) ? raw.replace(variable, host) : expanded);
    int port =
        !parts.matches()
            ? -1
            : parts.group(2) == null ? defaultPort : Integer.parseInt(parts.group(2));
    if (port < 0 || port > 65_535) {
      throw settings.invalid(raw.isEmpty() ? hostname : setting(), "a host, or host:port");
    }
    return InetSocketAddress.createUnresolved(parts.group(1), port);
  }
}
