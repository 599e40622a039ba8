package dev.bobbin.wire;

import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;

/** How callers of an RPC port prove who they are, and whether their calls are encrypted. */
final class RpcSecurity {
  private static final Set<Endpoint> WITH_KERBEROS =
      Set.of(Endpoint.CLIENT, Endpoint.ADMIN, Endpoint.TRACKER);

  private RpcSecurity() {}

  static void configure(Configuration server, Settings settings, Endpoint endpoint) {
    Tls.requireUnlessLocal(settings, endpoint);
    // Hadoop's token-only mode refuses in words of its own, so strangers get as far as the gate.
    if (!WITH_KERBEROS.contains(endpoint)) {
      server.set("hadoop.security.authentication", "simple");
    }
    if (settings.isEncrypted() && !new Auth(settings).isSimple()) {
      server.set("hadoop.rpc.protection", "privacy");
    }
  }
}
