package dev.bobbin.selectors;

import java.util.Collection;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.KerberosInfo;
import org.apache.hadoop.security.SecurityInfo;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.security.token.TokenInfo;
import org.apache.hadoop.security.token.TokenSelector;
import org.jspecify.annotations.Nullable;

/**
 * Names the token to send on the three protocols for which Hadoop names none. Hadoop finds this
 * class through the service loader, so it only has to be on the class path.
 */
public final class TokenSelectors extends SecurityInfo {
  /** The kind of the token with which a worker joins a manager. */
  public static final Text WORKER_TOKEN_KIND = new Text("BOBBIN_WORKER_TOKEN");

  // By name, because a client's class path need not hold the servers' protocols.
  private static final Map<String, Class<? extends ByKind>> SELECTORS =
      Map.of(
          "org.apache.hadoop.yarn.server.api.ResourceTrackerPB", ForWorkers.class,
          "org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB",
              ForUsers.class,
          "org.apache.hadoop.ha.protocolPB.HAServiceProtocolPB", ForUsers.class);

  @Override
  public @Nullable KerberosInfo getKerberosInfo(Class<?> protocol, Configuration conf) {
    return null;
  }

  @Override
  public @Nullable TokenInfo getTokenInfo(Class<?> protocol, Configuration conf) {
    Class<? extends ByKind> selector = SELECTORS.get(protocol.getName());
    return selector == null ? null : selector.getAnnotation(TokenInfo.class);
  }

  /** Ignores the service: a token's service lists the client port, never these. */
  abstract static class ByKind implements TokenSelector<TokenIdentifier> {
    private final Text kind;

    ByKind(Text kind) {
      this.kind = kind;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Token<TokenIdentifier> selectToken(
        Text service, Collection<Token<? extends TokenIdentifier>> tokens) {
      return (Token<TokenIdentifier>)
          tokens.stream().filter(token -> kind.equals(token.getKind())).findFirst().orElse(null);
    }
  }

  /** Selects a worker's token. */
  @TokenInfo(ForWorkers.class)
  public static final class ForWorkers extends ByKind {
    public ForWorkers() {
      super(WORKER_TOKEN_KIND);
    }
  }

  /** Selects a user's token. */
  @TokenInfo(ForUsers.class)
  public static final class ForUsers extends ByKind {
    public ForUsers() {
      super(new Text("RM_DELEGATION_TOKEN"));
    }
  }
}
