package dev.bobbin.settings;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.jspecify.annotations.Nullable;

/** The managers that the settings name: one, or several in the form of YARN's high availability. */
public final class Managers {
  public static final Set<Endpoint> ENDPOINTS =
      Collections.unmodifiableSet(EnumSet.range(Endpoint.CLIENT, Endpoint.WEB));

  private Managers() {}

  /** Empty unless high availability is on. */
  public static List<String> ids(Settings settings) {
    return settings.flag(YarnConfiguration.RM_HA_ENABLED, false)
        ? settings.list(YarnConfiguration.RM_HA_IDS, List.of())
        : List.of();
  }

  /** For each manager, the settings in which its addresses stand under the plain keys. */
  public static List<Settings> all(Settings settings) {
    List<String> ids = ids(settings);
    return ids.isEmpty() ? List.of(settings) : ids.stream().map(id -> as(settings, id)).toList();
  }

  public static List<String> addresses(Settings settings, Endpoint endpoint) {
    return all(settings).stream().map(endpoint::address).toList();
  }

  /** The settings of the manager that runs in this process. {@code host} is its host, or its id. */
  public static Settings own(Settings settings, @Nullable String host) {
    List<String> ids = ids(settings);
    if (ids.isEmpty()) {
      return host == null ? settings : settings.with(Map.of(YarnConfiguration.RM_HOSTNAME, host));
    }
    Function<String, String> hostOf =
        id -> Endpoint.CLIENT.configured(as(settings, id)).getHostString();
    Optional<String> wanted =
        Optional.ofNullable(host).or(() -> settings.text(YarnConfiguration.RM_HA_ID));
    List<String> matching =
        ids.stream()
            .filter(
                id ->
                    wanted
                        .map(name -> name.equals(id) || name.equalsIgnoreCase(hostOf.apply(id)))
                        .orElseGet(() -> isLocal(hostOf.apply(id))))
            .toList();
    if (matching.size() != 1) {
      throw new SetupException(
          "%s Give --host, with one of: %s."
              .formatted(
                  wanted
                      .map(name -> "\"" + name + "\" does not name one of the managers.")
                      .orElse("Cannot tell which of the managers this is."),
                  ids.stream().map(hostOf).collect(Collectors.joining(", "))));
    }
    return as(settings, matching.get(0));
  }

  private static Settings as(Settings settings, String id) {
    Map<String, String> plain = new HashMap<>(Map.of(YarnConfiguration.RM_HA_ID, id));
    Stream.concat(Stream.of(YarnConfiguration.RM_HOSTNAME), ENDPOINTS.stream().map(Endpoint::key))
        .forEach(key -> plain.put(key, settings.text(key + "." + id).orElse("")));
    if (Stream.of(YarnConfiguration.RM_HOSTNAME, Endpoint.CLIENT.key())
        .allMatch(key -> "".equals(plain.get(key)))) {
      throw settings.invalid(
          YarnConfiguration.RM_HOSTNAME + "." + id, "the host of the manager " + id);
    }
    return settings.with(plain);
  }

  private static boolean isLocal(String host) {
    InetAddress address = new InetSocketAddress(host, 0).getAddress();
    return address != null && NetUtils.isLocalAddress(address);
  }
}
