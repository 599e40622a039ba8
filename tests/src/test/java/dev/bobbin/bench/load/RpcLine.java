package dev.bobbin.bench.load;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.AuthorizeCallback;
import javax.security.sasl.RealmCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import org.apache.hadoop.ipc.ClientId;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.protobuf.IpcConnectionContextProtos.IpcConnectionContextProto;
import org.apache.hadoop.ipc.protobuf.IpcConnectionContextProtos.UserInformationProto;
import org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos.RequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcKindProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcResponseHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.Parser;

/**
 * One connection in Hadoop's RPC protocol, with one call in flight. Hadoop's own client takes two
 * threads a connection, and more CPU than the servers that it would measure. Given several servers,
 * it fails over as that client does.
 */
final class RpcLine {
  private static final long RETRY_MS = 200;

  private record Call(String method, Message request, Frames.Receiver<CodedInputStream> then) {}

  private final Loop loop;
  private final List<InetSocketAddress> servers;
  private final String protocol;
  private final String user;
  private final Token<?> token;
  private final ByteString clientId = ByteString.copyFrom(ClientId.getClientId());
  private final Deque<Call> calls = new ArrayDeque<>();
  private Frames frames;
  private Frames.Receiver<CodedInputStream> receiver;
  private int server;
  private int sent;

  /** It starts with the server of this number, and shows the token unless that is null. */
  RpcLine(
      Loop loop,
      List<InetSocketAddress> servers,
      int first,
      Class<?> protocol,
      String user,
      Token<?> token)
      throws IOException {
    this.loop = loop;
    this.servers = servers;
    this.protocol = RPC.getProtocolName(protocol);
    this.user = user;
    this.token = token;
    server = first;
    connect();
  }

  <T> void call(String method, Message request, Parser<T> parser, Frames.Receiver<T> then)
      throws IOException {
    calls.add(new Call(method, request, in -> then.accept(Frames.next(in, parser))));
    if (frames == null && receiver == null) {
      connect();
    } else {
      sendNext();
    }
  }

  void close() throws IOException {
    frames.close();
  }

  /** Answers the questions of either side of a token's handshake. */
  static void answer(Callback[] callbacks, Token<?> token) {
    for (Callback callback : callbacks) {
      if (callback instanceof NameCallback name) {
        name.setName(Base64.getEncoder().encodeToString(token.getIdentifier()));
      } else if (callback instanceof PasswordCallback password) {
        password.setPassword(Base64.getEncoder().encodeToString(token.getPassword()).toCharArray());
      } else if (callback instanceof RealmCallback realm) {
        realm.setText(realm.getDefaultText());
      } else if (callback instanceof AuthorizeCallback authorize) {
        authorize.setAuthorized(true);
      }
    }
  }

  private void connect() throws IOException {
    receiver = in -> {};
    try {
      SocketChannel channel = SocketChannel.open(servers.get(server++ % servers.size()));
      channel.write(
          ByteBuffer.wrap(
              new byte[] {
                'h',
                'r',
                'p',
                'c',
                RpcConstants.CURRENT_VERSION,
                0,
                (byte) (token == null ? 0 : Frames.SASL)
              }));
      frames = new Frames(loop, channel, 0, this::receive, this::failOver);
    } catch (ConnectException e) {
      failOver(e);
      return;
    }
    if (token == null) {
      open();
    } else {
      exchange(RpcSaslProto.newBuilder().setState(RpcSaslProto.SaslState.NEGOTIATE), this::prove);
    }
  }

  private void failOver(IOException cause) throws IOException {
    // Servers close connections that are idle.
    if (receiver == null && calls.isEmpty()) {
      frames = null;
      return;
    }
    if (servers.size() == 1) {
      throw new IOException(protocol + " failed.", cause);
    }
    receiver = in -> {};
    loop.at(Loop.now() + RETRY_MS, this::connect);
  }

  private void prove(RpcSaslProto offers) throws IOException {
    RpcSaslProto.SaslAuth offer =
        offers.getAuthsList().stream()
            .filter(auth -> auth.getMethod().equals("TOKEN"))
            .findFirst()
            .orElseThrow();
    SaslClient client =
        Sasl.createSaslClient(
            new String[] {offer.getMechanism()},
            null,
            offer.getProtocol(),
            offer.getServerId(),
            Map.of(),
            callbacks -> answer(callbacks, token));
    exchange(
        RpcSaslProto.newBuilder()
            .setState(RpcSaslProto.SaslState.INITIATE)
            .addAuths(offer.toBuilder().clearChallenge())
            .setToken(
                ByteString.copyFrom(client.evaluateChallenge(offer.getChallenge().toByteArray()))),
        success -> open());
  }

  private void exchange(RpcSaslProto.Builder message, Frames.Receiver<RpcSaslProto> then)
      throws IOException {
    receiver = in -> then.accept(Frames.next(in, RpcSaslProto.parser()));
    frames.send(header(Frames.SASL), message.build());
  }

  private void open() throws IOException {
    IpcConnectionContextProto.Builder context =
        IpcConnectionContextProto.newBuilder().setProtocol(protocol);
    if (token == null) {
      context.setUserInfo(UserInformationProto.newBuilder().setEffectiveUser(user));
    }
    receiver = null;
    frames.send(header(RpcConstants.CONNECTION_CONTEXT_CALL_ID), context.build());
    sendNext();
  }

  private void sendNext() throws IOException {
    if (receiver == null && !calls.isEmpty()) {
      receiver =
          in -> {
            receiver = null;
            calls.remove().then().accept(in);
            sendNext();
          };
      frames.send(
          header(sent++),
          RequestHeaderProto.newBuilder()
              .setMethodName(calls.element().method())
              .setDeclaringClassProtocolName(protocol)
              .setClientProtocolVersion(1)
              .build(),
          calls.element().request());
    }
  }

  private void receive(CodedInputStream in) throws IOException {
    RpcResponseHeaderProto header = Frames.next(in, RpcResponseHeaderProto.parser());
    if (header.getStatus() == RpcResponseHeaderProto.RpcStatusProto.SUCCESS) {
      receiver.accept(in);
      return;
    }
    IOException failure =
        new IOException(
            "%s failed with %s: %s"
                .formatted(protocol, header.getExceptionClassName(), header.getErrorMsg()));
    if (!header.getExceptionClassName().endsWith("StandbyException")) {
      throw failure;
    }
    frames.close();
    failOver(failure);
  }

  private RpcRequestHeaderProto header(int callId) {
    return RpcRequestHeaderProto.newBuilder()
        .setRpcKind(RpcKindProto.RPC_PROTOCOL_BUFFER)
        .setRpcOp(RpcRequestHeaderProto.OperationProto.RPC_FINAL_PACKET)
        .setCallId(callId)
        .setClientId(clientId)
        .build();
  }
}
