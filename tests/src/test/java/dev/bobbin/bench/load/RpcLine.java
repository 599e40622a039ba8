package dev.bobbin.bench.load;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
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
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.Parser;

/**
 * One connection in Hadoop's RPC protocol, with one call in flight. Hadoop's own client takes two
 * threads a connection, and more CPU than the servers that it would measure.
 */
final class RpcLine {
  interface Receiver<T> {
    void accept(T response) throws IOException;
  }

  private static final int SASL = -33;

  private final SocketChannel channel;
  private final SelectionKey key;
  private final String protocol;
  private final ByteString clientId = ByteString.copyFrom(ClientId.getClientId());
  private final ByteBuffer length = ByteBuffer.allocate(4);
  private ByteBuffer incoming;
  private ByteBuffer outgoing;
  private Receiver<CodedInputStream> receiver;
  private int calls;

  /** Connects, and authenticates with the token unless that is null. */
  RpcLine(Loop loop, InetSocketAddress server, Class<?> protocol, Token<?> token)
      throws IOException {
    this.protocol = RPC.getProtocolName(protocol);
    channel = SocketChannel.open(server);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    channel.write(
        ByteBuffer.wrap(
            new byte[] {
              'h', 'r', 'p', 'c', RpcConstants.CURRENT_VERSION, 0, (byte) (token == null ? 0 : SASL)
            }));
    IpcConnectionContextProto.Builder context =
        IpcConnectionContextProto.newBuilder().setProtocol(this.protocol);
    if (token == null) {
      context.setUserInfo(
          UserInformationProto.newBuilder().setEffectiveUser(System.getProperty("user.name")));
    } else {
      authenticate(token);
    }
    channel.write(frame(RpcConstants.CONNECTION_CONTEXT_CALL_ID, context.build()));
    key = channel.configureBlocking(false).register(loop.selector, SelectionKey.OP_READ, this);
  }

  <T> void call(String method, Message request, Parser<T> parser, Receiver<T> then)
      throws IOException {
    receiver = in -> then.accept(next(in, parser));
    outgoing =
        frame(
            calls++,
            RequestHeaderProto.newBuilder()
                .setMethodName(method)
                .setDeclaringClassProtocolName(protocol)
                .setClientProtocolVersion(1)
                .build(),
            request);
    flush();
  }

  void ready() throws IOException {
    if (key.isWritable()) {
      flush();
    }
    CodedInputStream response = key.isReadable() ? read() : null;
    if (response != null) {
      receiver.accept(response);
    }
  }

  private void flush() throws IOException {
    channel.write(outgoing);
    key.interestOps(SelectionKey.OP_READ | (outgoing.hasRemaining() ? SelectionKey.OP_WRITE : 0));
  }

  /** What follows the header of a response, or null until all of it has come. */
  private CodedInputStream read() throws IOException {
    if (length.hasRemaining() && fill(length)) {
      incoming = ByteBuffer.allocate(length.getInt(0));
    }
    if (length.hasRemaining() || !fill(incoming)) {
      return null;
    }
    length.clear();
    CodedInputStream in = CodedInputStream.newInstance(incoming.array());
    incoming = null;
    RpcResponseHeaderProto header = next(in, RpcResponseHeaderProto.parser());
    if (header.getStatus() != RpcResponseHeaderProto.RpcStatusProto.SUCCESS) {
      throw new IOException(
          "%s failed with %s: %s"
              .formatted(protocol, header.getExceptionClassName(), header.getErrorMsg()));
    }
    return in;
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    if (channel.read(buffer) < 0) {
      throw new EOFException("The server closed a connection for " + protocol);
    }
    return !buffer.hasRemaining();
  }

  private void authenticate(Token<?> token) throws IOException {
    RpcSaslProto.SaslAuth offer =
        exchange(RpcSaslProto.newBuilder().setState(RpcSaslProto.SaslState.NEGOTIATE))
            .getAuthsList()
            .stream()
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
                ByteString.copyFrom(client.evaluateChallenge(offer.getChallenge().toByteArray()))));
  }

  private static void answer(Callback[] callbacks, Token<?> token) {
    for (Callback callback : callbacks) {
      if (callback instanceof NameCallback name) {
        name.setName(Base64.getEncoder().encodeToString(token.getIdentifier()));
      } else if (callback instanceof PasswordCallback password) {
        password.setPassword(Base64.getEncoder().encodeToString(token.getPassword()).toCharArray());
      } else if (callback instanceof RealmCallback realm) {
        realm.setText(realm.getDefaultText());
      }
    }
  }

  private RpcSaslProto exchange(RpcSaslProto.Builder message) throws IOException {
    channel.write(frame(SASL, message.build()));
    CodedInputStream response = null;
    while (response == null) {
      response = read();
    }
    return next(response, RpcSaslProto.parser());
  }

  private ByteBuffer frame(int callId, Message... body) throws IOException {
    List<Message> parts = new ArrayList<>();
    parts.add(
        RpcRequestHeaderProto.newBuilder()
            .setRpcKind(RpcKindProto.RPC_PROTOCOL_BUFFER)
            .setRpcOp(RpcRequestHeaderProto.OperationProto.RPC_FINAL_PACKET)
            .setCallId(callId)
            .setClientId(clientId)
            .build());
    Collections.addAll(parts, body);
    int size = 0;
    for (Message part : parts) {
      size += CodedOutputStream.computeMessageSizeNoTag(part);
    }
    ByteBuffer frame = ByteBuffer.allocate(4 + size).putInt(0, size);
    CodedOutputStream out = CodedOutputStream.newInstance(frame.array(), 4, size);
    for (Message part : parts) {
      out.writeMessageNoTag(part);
    }
    return frame;
  }

  private static <T> T next(CodedInputStream in, Parser<T> parser) throws IOException {
    int outer = in.pushLimit(in.readRawVarint32());
    T message = parser.parsePartialFrom(in);
    in.popLimit(outer);
    return message;
  }
}
