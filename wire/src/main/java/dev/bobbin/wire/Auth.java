package dev.bobbin.wire;

import dev.bobbin.settings.Settings;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.net.util.SubnetUtils;

/** Who gets in: callers with a token or, under {@code --auth simple}, any from trusted networks. */
public final class Auth {
  public static final String KEY = "bobbin.auth";
  public static final String NETWORKS_KEY = "bobbin.auth.simple.networks";

  /** In a container's token, tells the worker that nobody has checked the name of its user. */
  public static final String UNVERIFIED_TAG = "bobbin.unverified-user";

  public static final String HOW_TO_GET_A_TOKEN =
      "Bobbin needs a token, and this call has none. Run: eval \"$(bobbin env)\"";

  private static final String HADOOP_KEY = "hadoop.security.authentication";

  private final boolean simple;
  private final boolean kerberos;
  private final List<SubnetUtils.SubnetInfo> networks = new ArrayList<>();

  public Auth(Settings settings) {
    simple =
        switch (settings.text(KEY).orElse("token").toLowerCase(Locale.ROOT)) {
          case "token" -> false;
          case "simple" -> true;
          default -> throw settings.invalid(KEY, "token or simple");
        };
    kerberos =
        switch (settings.text(HADOOP_KEY).orElse("simple").toLowerCase(Locale.ROOT)) {
          case "simple" -> false;
          case "kerberos" -> true;
          default -> throw settings.invalid(HADOOP_KEY, "simple or kerberos");
        };
    if (simple && kerberos) {
      throw settings.invalid(KEY, "token, since %s is kerberos".formatted(HADOOP_KEY));
    }
    for (String network : settings.list(NETWORKS_KEY, List.of())) {
      try {
        SubnetUtils subnet = new SubnetUtils(network);
        subnet.setInclusiveHostCount(true);
        networks.add(subnet.getInfo());
      } catch (IllegalArgumentException e) {
        throw settings.invalid(NETWORKS_KEY, "a list of IPv4 networks such as 10.1.0.0/16");
      }
    }
  }

  public boolean isSimple() {
    return simple;
  }

  /** Whether a Kerberos ticket does as well as a token. */
  public boolean takesKerberos() {
    return kerberos;
  }

  /** Why a caller at this address may not come in without a token. Empty if it may. */
  public Optional<String> refusalWithoutToken(InetAddress caller) {
    if (!simple) {
      return Optional.of(HOW_TO_GET_A_TOKEN);
    }
    boolean trusted =
        caller.isLoopbackAddress()
            || (caller instanceof Inet4Address
                && networks.stream()
                    .anyMatch(network -> network.isInRange(caller.getHostAddress())));
    return trusted
        ? Optional.empty()
        : Optional.of(
            "Callers without a token must be on loopback or in %s, and %s is not."
                .formatted(NETWORKS_KEY, caller.getHostAddress()));
  }
}
