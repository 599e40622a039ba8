package dev.bobbin.bench.load;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.Parser;

/** A socket on the {@link Loop} that carries the frames of Hadoop's RPC protocol. */
final class Frames implements Loop.Ready {
  static final int SASL = -33;

  interface Receiver<T> {
    void accept(T received) throws IOException;
  }

  /** Hears that the peer has gone. */
  interface Loss {
    void noticed(IOException cause) throws IOException;
  }

  private final SocketChannel channel;
  private final SelectionKey key;
  private final Receiver<CodedInputStream> receiver;
  private final Loss loss;
  private final Deque<ByteBuffer> outgoing = new ArrayDeque<>();
  private ByteBuffer incoming = ByteBuffer.allocate(4096);
  private int skip;

  /** {@code skip}: the bytes that come before the first frame. */
  Frames(Loop loop, SocketChannel channel, int skip, Receiver<CodedInputStream> receiver, Loss loss)
      throws IOException {
    this.channel = channel;
    this.skip = skip;
    this.receiver = receiver;
    this.loss = loss;
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    key = channel.configureBlocking(false).register(loop.selector, SelectionKey.OP_READ, this);
  }

  static <T> T next(CodedInputStream in, Parser<T> parser) throws IOException {
    int outer = in.pushLimit(in.readRawVarint32());
    T message = parser.parsePartialFrom(in);
    in.popLimit(outer);
    return message;
  }

  void send(Message... parts) throws IOException {
    int size = 0;
    for (Message part : parts) {
      size += CodedOutputStream.computeMessageSizeNoTag(part);
    }
    ByteBuffer frame = ByteBuffer.allocate(4 + size).putInt(0, size);
    CodedOutputStream out = CodedOutputStream.newInstance(frame.array(), 4, size);
    for (Message part : parts) {
      out.writeMessageNoTag(part);
    }
    outgoing.add(frame);
    flush();
  }

  void close() throws IOException {
    channel.close();
  }

  @Override
  public void ready() throws IOException {
    flush();
    try {
      if (channel.isOpen() && channel.read(incoming) < 0) {
        throw new EOFException("The peer closed its connection.");
      }
    } catch (IOException e) {
      lost(e);
    }
    while (channel.isOpen() && incoming.position() >= skip + 4) {
      int end = skip + 4 + incoming.getInt(skip);
      if (incoming.position() < end) {
        incoming =
            end <= incoming.capacity() ? incoming : ByteBuffer.allocate(end).put(incoming.flip());
        return;
      }
      receiver.accept(CodedInputStream.newInstance(incoming.array(), skip + 4, end - skip - 4));
      incoming.flip().position(end).compact();
      skip = 0;
    }
  }

  private void flush() throws IOException {
    try {
      while (channel.isOpen() && !outgoing.isEmpty()) {
        channel.write(outgoing.element());
        if (outgoing.element().hasRemaining()) {
          break;
        }
        outgoing.remove();
      }
    } catch (IOException e) {
      lost(e);
    }
    if (key.isValid()) {
      key.interestOps(SelectionKey.OP_READ | (outgoing.isEmpty() ? 0 : SelectionKey.OP_WRITE));
    }
  }

  private void lost(IOException cause) throws IOException {
    close();
    loss.noticed(cause);
  }
}
