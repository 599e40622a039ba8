package dev.bobbin.wire;

import com.google.common.base.Suppliers;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * How {@link HttpCall}s reach a cluster's servers. Keep one, since connections are reused only
 * within it.
 */
public final class Transport {
  public static final Transport PLAIN = new Transport(null, false, false);

  private final @Nullable Supplier<SSLSocketFactory> sockets;
  private final boolean toWorkers;
  private final boolean negotiates;

  private Transport(
      @Nullable Supplier<SSLSocketFactory> sockets, boolean toWorkers, boolean negotiates) {
    this.sockets = sockets;
    this.toWorkers = toWorkers;
    this.negotiates = negotiates;
  }

  public static Transport of(Settings settings) {
    return settings.isEncrypted()
        ? new Transport(
            Suppliers.memoize(() -> Tls.forClient(settings).getSocketFactory()), false, false)
        : PLAIN;
  }

  /** Also accepts the workers' shared certificate, which cannot name every host. */
  public Transport toWorkers() {
    return new Transport(sockets, true, negotiates);
  }

  /** A call without a token shows this process's Kerberos ticket. */
  public Transport negotiating() {
    return new Transport(sockets, toWorkers, true);
  }

  /** The start of the URLs of the server at this {@code host:port}. */
  public String url(String address) {
    return (sockets == null ? "http://" : "https://") + address;
  }

  HttpURLConnection open(String address, String target, boolean hasToken) throws IOException {
    URI uri = URI.create(url(address) + target);
    HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
    trust(http);
    if (negotiates && !hasToken) {
      http.setRequestProperty("Authorization", Spnego.header(uri.getHost()));
    }
    return http;
  }

  /** Has a connection that is not yet made accept the cluster's certificates. */
  public void trust(HttpURLConnection http) {
    if (sockets != null && http instanceof HttpsURLConnection https) {
      https.setSSLSocketFactory(sockets.get());
      if (toWorkers) {
        https.setHostnameVerifier((host, session) -> isWorker(session));
      }
    }
  }

  /** Asked only once the chain is trusted, and the name has not matched. */
  private static boolean isWorker(SSLSession session) {
    try {
      return session.getPeerPrincipal().getName().equals(Tls.WORKERS);
    } catch (SSLPeerUnverifiedException e) {
      return false;
    }
  }
}
