package dev.bobbin.bench.load;

import dev.bobbin.gateway.core.Protos;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos.RequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.MasterKeyProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatRequestProto;

/** A relay that records a real worker's heartbeats, to hold the simulated ones to them. */
public final class Heartbeats implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final Set<String> recorded = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  public Heartbeats(InetSocketAddress manager) throws IOException {
    var unused =
        threads.submit(
            () -> {
              try (Socket worker = listener.accept();
                  Socket server = new Socket(manager.getAddress(), manager.getPort())) {
                var replies =
                    threads.submit(
                        () -> server.getInputStream().transferTo(worker.getOutputStream()));
                record(
                    new DataInputStream(worker.getInputStream()),
                    new DataOutputStream(server.getOutputStream()));
                return replies.get();
              }
            });
  }

  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** The path of every field that the worker has set. */
  public Set<String> recorded() {
    return new TreeSet<>(recorded);
  }

  /** The same of a simulated node, with one container that runs and one that has ended. */
  public static Set<String> simulated() {
    ContainerStatusProto running =
        SimulatedNode.status(Protos.of(new AppId(1, 1).attempt(1).container(1)));
    MasterKeyProto key = MasterKeyProto.newBuilder().setKeyId(1).setBytes(ByteString.EMPTY).build();
    Set<String> paths = new TreeSet<>();
    addPaths(
        "",
        SimulatedNode.request(
            NodeStatusProto.newBuilder()
                .setNodeId(Protos.nodeId(NodeId.parse("h:1")))
                .setResponseId(1)
                .addContainersStatuses(running)
                .addContainersStatuses(SimulatedNode.complete(running, 1)),
            key,
            key),
        paths);
    return paths;
  }

  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    listener.close();
  }

  private void record(DataInputStream from, DataOutputStream to) throws IOException {
    to.write(from.readNBytes(RpcConstants.HEADER.capacity() + 3));
    while (!listener.isClosed()) {
      byte[] frame = from.readNBytes(from.readInt());
      to.writeInt(frame.length);
      to.write(frame);
      CodedInputStream in = CodedInputStream.newInstance(frame);
      if (Frames.next(in, RpcRequestHeaderProto.parser()).getCallId() >= 0
          && Frames.next(in, RequestHeaderProto.parser()).getMethodName().equals("nodeHeartbeat")) {
        addPaths("", Frames.next(in, NodeHeartbeatRequestProto.parser()), recorded);
      }
    }
  }

  private static void addPaths(String prefix, Message message, Set<String> paths) {
    message
        .getAllFields()
        .forEach(
            (field, values) -> {
              for (Object value : values instanceof List<?> list ? list : List.of(values)) {
                if (value instanceof Message inner) {
                  addPaths(prefix + field.getName() + ".", inner, paths);
                } else {
                  paths.add(prefix + field.getName());
                }
              }
            });
  }
}
