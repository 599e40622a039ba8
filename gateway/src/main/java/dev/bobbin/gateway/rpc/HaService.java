package dev.bobbin.gateway.rpc;

import dev.bobbin.wire.RpcServers;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ha.HAServiceStatus;
import org.apache.hadoop.ha.HealthCheckFailedException;
import org.apache.hadoop.ha.proto.HAServiceProtocolProtos;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolPB;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolServerSideTranslatorPB;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.Server;

/**
 * HAServiceProtocol, with which stock tools look for the active manager. Every member is active.
 */
public final class HaService {
  private final BooleanSupplier isMember;

  public HaService(BooleanSupplier isMember) {
    this.isMember = isMember;
  }

  public HAServiceStatus getServiceStatus() {
    return isMember.getAsBoolean()
        ? new HAServiceStatus(HAServiceProtocol.HAServiceState.ACTIVE).setReadyToBecomeActive()
        : new HAServiceStatus(HAServiceProtocol.HAServiceState.STANDBY)
            .setNotReadyToBecomeActive("It is joining the cluster.");
  }

  public void monitorHealth() throws HealthCheckFailedException {
    if (!isMember.getAsBoolean()) {
      throw new HealthCheckFailedException("This manager is not a member of the cluster.");
    }
  }

  /** It shares the administration port. */
  public void addTo(Server server, Configuration conf, RpcServers.Gate gate) {
    RPC.setProtocolEngine(conf, HAServiceProtocolPB.class, ProtobufRpcEngine2.class);
    ((RPC.Server) server)
        .addProtocol(
            RPC.RpcKind.RPC_PROTOCOL_BUFFER,
            HAServiceProtocolPB.class,
            HAServiceProtocolProtos.HAServiceProtocolService.newReflectiveBlockingService(
                new HAServiceProtocolServerSideTranslatorPB(
                    (HAServiceProtocol) RpcServers.guarded(HAServiceProtocol.class, this, gate))));
  }
}
