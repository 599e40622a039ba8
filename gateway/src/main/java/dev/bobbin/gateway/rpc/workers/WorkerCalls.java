package dev.bobbin.gateway.rpc.workers;

import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.wire.RpcServers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.PrivilegedAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.ipc.YarnRPC;

/** The manager's calls to workers. Each is made once, with the NM token of an attempt. */
public final class WorkerCalls {
  private static final int TIMEOUT_MS = RpcServers.HOLD_MS;

  /** What to do on the connection. */
  public interface Call<T> {
    T on(ContainerManagementProtocol worker) throws IOException, YarnException;
  }

  private final Configuration conf;
  private final Tokens tokens;

  public WorkerCalls(Configuration base, Tokens tokens) {
    this.tokens = tokens;
    conf = new Configuration(base);
    conf.setInt("ipc.client.connect.max.retries", 0);
    conf.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
    conf.setInt("ipc.client.connect.timeout", TIMEOUT_MS);
    conf.setInt("yarn.rpc.nm-command-timeout", TIMEOUT_MS);
    // With 0, Hadoop's sending thread spins for as long as the connection is open.
    conf.setInt("ipc.client.connection.maxidletime", 100);
  }

  public <T> T call(NodeId node, AttemptId attempt, String user, Call<T> call)
      throws IOException, YarnException {
    InetSocketAddress address = addressOf(node);
    Token<?> token = tokens.forNode(attempt, node, user);
    SecurityUtil.setTokenService(token, address);
    UserGroupInformation asAttempt = UserGroupInformation.createRemoteUser(attempt.toString());
    asAttempt.addToken(token);
    ContainerManagementProtocol worker =
        asAttempt.doAs(
            (PrivilegedAction<ContainerManagementProtocol>)
                () ->
                    (ContainerManagementProtocol)
                        YarnRPC.create(conf)
                            .getProxy(ContainerManagementProtocol.class, address, conf));
    try {
      return call.on(worker);
    } finally {
      RPC.stopProxy(worker);
    }
  }

  /**
   * An address without a name would be looked up in reverse by Hadoop's client, under a lock that
   * all calls share. One slow name server would then hold up every launch.
   */
  static InetSocketAddress addressOf(NodeId node) throws UnknownHostException {
    InetSocketAddress found = NetUtils.createSocketAddr(node.toString());
    if (found.isUnresolved()) {
      throw new UnknownHostException("its host name does not resolve");
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(node.host(), found.getAddress().getAddress()), node.port());
  }
}
