package dev.bobbin.worker.node;

import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.utils.YarnServerBuilderUtils;

/**
 * Tokens that the manager has got for applications whose own are near their end. Containers never
 * see them.
 */
public final class FreshTokens {
  private volatile Map<ApplicationId, Credentials> byApp = Map.of();
  private volatile long version;

  /** For the next heartbeat, whose answer has them all if the manager's are others. */
  public long version() {
    return version;
  }

  public void learn(NodeHeartbeatResponse reply) throws IOException {
    if (reply.getTokenSequenceNo() != version) {
      Map<ApplicationId, Credentials> all = new HashMap<>();
      for (Map.Entry<ApplicationId, ByteBuffer> app :
          YarnServerBuilderUtils.convertFromProtoFormat(reply.getSystemCredentialsForApps())
              .entrySet()) {
        all.put(app.getKey(), TokenBytes.credentials(app.getValue()));
      }
      byApp = all;
      version = reply.getTokenSequenceNo();
    }
  }

  /**
   * An application's own tokens, with the fresh ones in the place of those for the same service.
   */
  public Credentials over(ApplicationId app, Credentials own) {
    Credentials fresh = byApp.get(app);
    if (fresh == null) {
      return own;
    }
    Credentials all = new Credentials(fresh);
    own.getSecretKeyMap().forEach(all::addSecretKey);
    own.getTokenMap()
        .forEach(
            (alias, token) -> {
              if (fresh.getAllTokens().stream()
                  .noneMatch(
                      newer ->
                          newer.getKind().equals(token.getKind())
                              && newer.getService().equals(token.getService()))) {
                all.addToken(alias, token);
              }
            });
    return all;
  }
}
