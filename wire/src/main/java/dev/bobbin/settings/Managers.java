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
import org.jspecify.annotations.Nullable;

/** The managers that the settings name: one, or several in the form of YARN's high availability. */
public final class Managers {
  public static final Set<Endpoint> ENDPOINTS =
      Collections.unmodifiableSet(EnumSet.range(Endpoint.CLIENT, Endpoint.WEB));

  public static final Setting<String> HOSTNAME = Endpoint.CLIENT.own(ServerKeys.HOSTNAME);

  /** What says where one manager is. Each of several has its own, with its id after the key. */
  static final List<Setting<String>> PLACE =
      Stream.concat(Stream.of(HOSTNAME), ENDPOINTS.stream().map(Endpoint::setting)).toList();

  private Managers() {}

  /** Empty unless high availability is on. */
  public static List<String> ids(Settings settings) {
    return settings.get(CommonKeys.HA_ENABLED) ? settings.get(CommonKeys.HA_IDS) : List.of();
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
      return host == null ? settings : settings.with(HOSTNAME, host);
    }
    Function<String, String> hostOf =
        id -> Endpoint.CLIENT.configured(as(settings, id)).getHostString();
    Optional<String> wanted = Optional.ofNullable(host).or(() -> settings.find(CommonKeys.HA_ID));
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
    Map<String, String> plain = new HashMap<>(Map.of(CommonKeys.HA_ID.key(), id));
    PLACE.forEach(part -> plain.put(part.key(), settings.find(part.forManager(id)).orElse("")));
    if (Stream.of(HOSTNAME.key(), Endpoint.CLIENT.key())
        .allMatch(key -> "".equals(plain.get(key)))) {
      throw settings.invalid(HOSTNAME.forManager(id), "the host of the manager " + id);
    }
    return settings.with(plain);
  }

  /** Whether a server here could listen on it. */
  public static boolean isLocal(String host) {
    InetAddress address = new InetSocketAddress(host, 0).getAddress();
    return address != null && NetUtils.isLocalAddress(address);
  }
}
