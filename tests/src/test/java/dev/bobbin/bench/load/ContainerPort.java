package dev.bobbin.bench.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Stream;
import javax.security.auth.callback.NameCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslServer;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos.RequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcResponseHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.StartContainerRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.StartContainersRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.StartContainersResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.StopContainersResponseProto;

/**
 * One connection to a simulated node's ContainerManagementProtocol, over which a manager launches a
 * master.
 */
final class ContainerPort {
  private final SimulatedNode node;
  private final Frames.Receiver<StartContainerRequestProto> launch;
  private final Frames frames;
  private SaslServer sasl;

  private ContainerPort(
      Loop loop,
      SocketChannel channel,
      SimulatedNode node,
      Frames.Receiver<StartContainerRequestProto> launch)
      throws IOException {
    this.node = node;
    this.launch = launch;
    frames =
        new Frames(loop, channel, RpcConstants.HEADER.capacity() + 3, this::receive, closed -> {});
  }

  /** Listens on the node's own loopback address. */
  static void open(
      Loop loop, SimulatedNode node, Frames.Receiver<StartContainerRequestProto> launch)
      throws IOException {
    ServerSocketChannel port =
        ServerSocketChannel.open()
            .setOption(StandardSocketOptions.SO_REUSEADDR, true)
            .bind(new InetSocketAddress(node.host, node.port));
    Loop.Ready accept = () -> new ContainerPort(loop, port.accept(), node, launch);
    port.configureBlocking(false).register(loop.selector, SelectionKey.OP_ACCEPT, accept);
  }

  private void receive(CodedInputStream in) throws IOException {
    RpcRequestHeaderProto header = Frames.next(in, RpcRequestHeaderProto.parser());
    if (header.getCallId() >= 0 || header.getCallId() == Frames.SASL) {
      frames.send(
          RpcResponseHeaderProto.newBuilder()
              .setCallId(header.getCallId())
              .setClientId(header.getClientId())
              .setStatus(RpcResponseHeaderProto.RpcStatusProto.SUCCESS)
              .build(),
          header.getCallId() >= 0
              ? serve(in)
              : authenticate(Frames.next(in, RpcSaslProto.parser())));
    }
  }

  private Message serve(CodedInputStream in) throws IOException {
    String method = Frames.next(in, RequestHeaderProto.parser()).getMethodName();
    if (method.equals("stopContainers")) {
      return StopContainersResponseProto.getDefaultInstance();
    }
    if (!method.equals("startContainers")) {
      throw new IOException("A simulated node got the call " + method);
    }
    launch.accept(
        Frames.next(in, StartContainersRequestProto.parser()).getStartContainerRequest(0));
    return StartContainersResponseProto.getDefaultInstance();
  }

  private RpcSaslProto authenticate(RpcSaslProto message) throws IOException {
    if (sasl != null) {
      return RpcSaslProto.newBuilder()
          .setState(RpcSaslProto.SaslState.SUCCESS)
          .setToken(ByteString.copyFrom(sasl.evaluateResponse(message.getToken().toByteArray())))
          .build();
    }
    sasl =
        Sasl.createSaslServer(
            "DIGEST-MD5",
            "",
            "default",
            Map.of(),
            callbacks -> {
              byte[] identifier =
                  Stream.of(callbacks)
                      .filter(NameCallback.class::isInstance)
                      .map(
                          name ->
                              Base64.getDecoder().decode(((NameCallback) name).getDefaultName()))
                      .findFirst()
                      .orElse(new byte[0]);
              RpcLine.answer(
                  callbacks, new Token<>(identifier, node.passwordOf(identifier), null, null));
            });
    return RpcSaslProto.newBuilder()
        .setState(RpcSaslProto.SaslState.NEGOTIATE)
        .addAuths(
            RpcSaslProto.SaslAuth.newBuilder()
                .setMethod("TOKEN")
                .setMechanism("DIGEST-MD5")
                .setProtocol("")
                .setServerId("default")
                .setChallenge(ByteString.copyFrom(sasl.evaluateResponse(new byte[0]))))
        .build();
  }
}
