package dev.bobbin.gateway.service.apps;

import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Transport;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.security.authentication.client.AuthenticationException;
import org.apache.hadoop.security.authentication.client.ConnectionConfigurator;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.delegation.web.DelegationTokenAuthenticatedURL;
import org.apache.hadoop.security.token.delegation.web.DelegationTokenAuthenticator;
import org.apache.hadoop.security.token.delegation.web.KerberosDelegationTokenAuthenticator;
import org.apache.hadoop.yarn.security.client.TimelineDelegationTokenIdentifier;

/**
 * Renews and cancels tokens of a site's own timeline server, of version 1. Hadoop's renewer needs a
 * library that the servers lack, and would call whatever address the token names.
 */
public final class TimelineTokens {
  private static final int TIMEOUT_MS = 5000;

  private final String url;
  private final ConnectionConfigurator connections;

  public TimelineTokens(Settings settings) {
    String host = settings.get(ManagerKeys.TIMELINE_V1_HOST);
    String plain = settings.find(ManagerKeys.TIMELINE_V1_HTTP).orElse(host + ":8188");
    String secure = settings.find(ManagerKeys.TIMELINE_V1_HTTPS).orElse(host + ":8190");
    Transport transport = Transport.of(settings);
    url = transport.url(settings.isEncrypted() ? secure : plain) + "/ws/v1/timeline/";
    connections =
        connection -> {
          connection.setConnectTimeout(TIMEOUT_MS);
          connection.setReadTimeout(TIMEOUT_MS);
          transport.trust(connection);
          return connection;
        };
  }

  static boolean isOne(Token<?> token) {
    return token.getKind().equals(TimelineDelegationTokenIdentifier.KIND_NAME);
  }

  /** Gives the new expiry. */
  public long renew(Token<?> token) throws IOException {
    try {
      return server().renewDelegationToken(URI.create(url).toURL(), carrying(token));
    } catch (AuthenticationException e) {
      throw new IOException(e);
    }
  }

  public void cancel(Token<?> token) throws IOException {
    server().cancelDelegationToken(URI.create(url).toURL(), carrying(token));
  }

  private DelegationTokenAuthenticatedURL server() {
    DelegationTokenAuthenticator authenticator = new KerberosDelegationTokenAuthenticator();
    authenticator.setConnectionConfigurator(connections);
    return new DelegationTokenAuthenticatedURL(authenticator, connections);
  }

  private static DelegationTokenAuthenticatedURL.Token carrying(Token<?> token) {
    DelegationTokenAuthenticatedURL.Token carrier = new DelegationTokenAuthenticatedURL.Token();
    carrier.setDelegationToken(
        new Token<>(
            token.getIdentifier(), token.getPassword(), token.getKind(), token.getService()));
    return carrier;
  }
}
