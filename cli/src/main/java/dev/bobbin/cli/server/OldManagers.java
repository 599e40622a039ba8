package dev.bobbin.cli.server;

import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a cluster of one does with the addresses of the ResourceManagers that a site's files name.
 */
final class OldManagers {
  private static final Logger LOG = LoggerFactory.getLogger(OldManagers.class);

  private OldManagers() {}

  /** {@code given} are the keys of the command line, which mean what they say. */
  static Settings leave(Settings site, Set<String> given) {
    Settings settings = site;
    List<String> ids = Managers.ids(site);
    if (!ids.isEmpty()) {
      LOG.warn(
          "This is a cluster of one, so it does not use the addresses of {}.",
          String.join(" and ", ids));
      settings = settings.with(CommonKeys.HA_ENABLED, "false");
    }
    if (given.contains(Managers.HOSTNAME.key()) || given.contains(CommonKeys.HOST.key())) {
      return settings;
    }
    Map<String, String> moved = new TreeMap<>();
    Set<String> hosts = new TreeSet<>();
    for (Endpoint endpoint : Managers.ENDPOINTS) {
      InetSocketAddress address = endpoint.configured(settings);
      if (!given.contains(endpoint.key()) && !Managers.isLocal(address.getHostString())) {
        hosts.add(address.getHostString());
        moved.put(endpoint.key(), "localhost:" + address.getPort());
      }
    }
    if (!moved.isEmpty()) {
      LOG.warn(
          "The site's manager is on {}, which is not this machine. This one uses {}.",
          String.join(" and ", hosts),
          String.join(", ", moved.values()));
    }
    return settings.with(moved);
  }
}
