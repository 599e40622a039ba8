package dev.bobbin.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.selectors.TokenSelectors;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.TokenBytes;
import io.javalin.Javalin;
import io.javalin.http.ForbiddenResponse;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.util.Records;

/** The manager's side of ResourceTracker and of the log check, over real sockets. */
public final class FakeManager implements AutoCloseable {
  static final long IDENTIFIER = 4711;
  static final String USER_TOKEN = "good-token";

  /** The identifier of the worker's token. */
  static final class WorkerId extends TokenIdentifier {
    @Override
    public Text getKind() {
      return TokenSelectors.WORKER_TOKEN_KIND;
    }

    @Override
    public UserGroupInformation getUser() {
      return UserGroupInformation.createRemoteUser("worker");
    }

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeByte(1);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      in.readByte();
    }
  }

  static final class Secrets extends SecretManager<WorkerId> {
    @Override
    protected byte[] createPassword(WorkerId id) {
      return retrievePassword(id);
    }

    @Override
    public byte[] retrievePassword(WorkerId id) {
      return "secret".getBytes(UTF_8);
    }

    @Override
    public WorkerId createIdentifier() {
      return new WorkerId();
    }

    static byte[] sign(byte[] identifier, int keyId) {
      return createPassword(identifier, createSecretKey(keyBytes(keyId)));
    }
  }

  final List<RegisterNodeManagerRequest> registrations = new CopyOnWriteArrayList<>();
  final Map<ContainerId, ContainerStatus> statuses = new ConcurrentHashMap<>();
  final Map<ApplicationId, LogAggregationStatus> uploads = new ConcurrentHashMap<>();
  volatile NodeHeartbeatRequest lastHeartbeat;
  volatile int keyId = 1;
  volatile long intervalMillis = 50;
  volatile String refusal;

  private final Queue<Consumer<NodeHeartbeatResponse>> orders = new ConcurrentLinkedQueue<>();
  private final AtomicInteger heartbeats = new AtomicInteger();
  private final Server rpc;
  private final Javalin web;

  FakeManager(Settings settings) {
    RpcMethods<ResourceTracker> methods = new RpcMethods<>(ResourceTracker.class);
    methods.on(ResourceTracker::registerNodeManager).call(this::registerNodeManager);
    methods.on(ResourceTracker::nodeHeartbeat).call(this::nodeHeartbeat);
    rpc =
        RpcServers.start(
            settings,
            Endpoint.TRACKER,
            methods,
            new Secrets(),
            new Auth(settings).isSimple()
                ? (method, arguments) -> {}
                : RpcServers.Gate.needingToken(Auth.HOW_TO_GET_A_TOKEN),
            2);
    web =
        HttpServers.start(
            settings,
            Endpoint.WEB,
            routes ->
                routes.get(
                    "/*",
                    context -> {
                      if (!HttpServers.bearerToken(context).orElse("").equals(USER_TOKEN)) {
                        throw new ForbiddenResponse("Not with that token.");
                      }
                      context.result("{}");
                    }));
  }

  static void writeToken(Path file, String password) throws IOException {
    Credentials credentials = new Credentials();
    credentials.addToken(
        new Text("worker"),
        new org.apache.hadoop.security.token.Token<WorkerId>(
            new WorkerId().getBytes(),
            password.getBytes(UTF_8),
            TokenSelectors.WORKER_TOKEN_KIND,
            new Text()));
    PrivateFiles.write(file, TokenBytes.bytes(credentials));
  }

  public RegisterNodeManagerResponse registerNodeManager(RegisterNodeManagerRequest request) {
    RegisterNodeManagerResponse reply = Records.newRecord(RegisterNodeManagerResponse.class);
    reply.setNodeAction(refusal == null ? NodeAction.NORMAL : NodeAction.SHUTDOWN);
    reply.setDiagnosticsMessage(refusal);
    reply.setRMIdentifier(IDENTIFIER);
    reply.setContainerTokenMasterKey(key());
    reply.setNMTokenMasterKey(key());
    registrations.add(request);
    return reply;
  }

  public NodeHeartbeatResponse nodeHeartbeat(NodeHeartbeatRequest request) {
    request
        .getNodeStatus()
        .getContainersStatuses()
        .forEach(status -> statuses.put(status.getContainerId(), status));
    request
        .getLogAggregationReportsForApps()
        .forEach(
            report -> uploads.put(report.getApplicationId(), report.getLogAggregationStatus()));
    NodeHeartbeatResponse reply = Records.newRecord(NodeHeartbeatResponse.class);
    reply.setResponseId(request.getNodeStatus().getResponseId() + 1);
    reply.setNodeAction(registrations.isEmpty() ? NodeAction.RESYNC : NodeAction.NORMAL);
    reply.setNextHeartBeatInterval(intervalMillis);
    if (request.getLastKnownNMTokenMasterKey().getKeyId() != keyId) {
      reply.setContainerTokenMasterKey(key());
      reply.setNMTokenMasterKey(key());
    }
    Optional.ofNullable(orders.poll()).ifPresent(order -> order.accept(reply));
    lastHeartbeat = request;
    heartbeats.incrementAndGet();
    return reply;
  }

  /** Puts an order into the next reply. */
  void send(Consumer<NodeHeartbeatResponse> order) {
    orders.add(order);
  }

  /** Returns once the worker has carried out the order and called again. */
  void order(Consumer<NodeHeartbeatResponse> order) {
    AtomicInteger sentIn = new AtomicInteger(Integer.MAX_VALUE);
    send(order.andThen(reply -> sentIn.set(heartbeats.get() + 1)));
    Rig.until(() -> heartbeats.get() > sentIn.get());
  }

  void awaitHeartbeats(int more) {
    int wanted = heartbeats.get() + more;
    Rig.until(() -> heartbeats.get() >= wanted);
  }

  void rollKeys() {
    int next = keyId + 1;
    keyId = next;
    Rig.until(
        () ->
            lastHeartbeat != null
                && lastHeartbeat.getLastKnownNMTokenMasterKey().getKeyId() == keyId);
  }

  @Override
  public void close() {
    rpc.stop();
    web.stop();
  }

  private MasterKey key() {
    MasterKey key = Records.newRecord(MasterKey.class);
    key.setKeyId(keyId);
    key.setBytes(ByteBuffer.wrap(keyBytes(keyId)));
    return key;
  }

  private static byte[] keyBytes(int keyId) {
    return ("key-" + keyId).getBytes(UTF_8);
  }
}
