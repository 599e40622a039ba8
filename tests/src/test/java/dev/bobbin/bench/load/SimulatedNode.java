package dev.bobbin.bench.load;

import dev.bobbin.wire.UseReport;
import dev.bobbin.worker.container.UsageSample;
import dev.bobbin.worker.tracker.Samples;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ProtoUtils;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStateProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ExecutionTypeProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceUtilizationProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.MasterKeyProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeActionProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeHealthStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.NodeStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.AppCollectorDataProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NMContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatRequestProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.NodeHeartbeatResponseProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.RegisterNodeManagerRequestProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonServiceProtos.RegisterNodeManagerResponseProto;
import org.apache.hadoop.yarn.server.api.ResourceTrackerPB;

/**
 * A worker whose containers run for a number of heartbeats. {@link Heartbeats} holds it to a real
 * one.
 */
final class SimulatedNode {
  static final int FOR_EVER = Integer.MAX_VALUE;
  private static final long HEARTBEAT_MS = 1000;
  private static final ResourceUtilizationProto USE =
      ResourceUtilizationProto.newBuilder().setPmem(1024).setVmem(1024).setCpu(1).build();
  private static final Map<ResourceProto, ResourceProto> IN_FULL = new HashMap<>();

  /** A container here. */
  static final class Running {
    final ContainerStatusProto status;
    final ResourceProto size;
    int beatsLeft;
    Samples samples;
    int sampled;

    Running(ContainerStatusProto status, ResourceProto size, int beats) {
      this.size = size;
      this.status = status;
      beatsLeft = beats;
    }
  }

  final String host;
  final String rack;
  final int port;
  private final int number;
  private final Site site;
  private final RpcLine line;
  private final NodeIdProto id;
  private final ResourceProto capacity;
  private final List<Running> running = new ArrayList<>();

  private final Map<ApplicationIdProto, AppCollectorDataProto> collectors = new HashMap<>();
  private final SplittableRandom random;
  private MasterKeyProto containerKey;
  private MasterKeyProto nodeKey;
  private long usedMb;
  private int responseId;
  private boolean calling;
  private boolean hasNews;
  private long heartbeats;

  /**
   * Whether a task runs for about as many seconds instead, and its end is reported at once, as by a
   * real worker.
   */
  boolean byTheClock;

  SimulatedNode(int number, int port, ResourceProto capacity, Site site) throws IOException {
    this.number = number;
    this.port = port;
    this.capacity = capacity;
    this.site = site;
    host = Load.host(number);
    rack = Load.rack(number);
    random = new SplittableRandom(number);
    id = NodeIdProto.newBuilder().setHost(host).setPort(port).build();
    line =
        new RpcLine(
            site.loop(),
            site.managers().trackers(),
            number,
            ResourceTrackerPB.class,
            System.getProperty("user.name"),
            null);
  }

  void register(Runnable then) throws IOException {
    RegisterNodeManagerRequestProto.Builder request =
        RegisterNodeManagerRequestProto.newBuilder()
            .setNodeId(id)
            .setHttpPort(2)
            .setNmVersion("3.5.0")
            .setResource(capacity);
    running.forEach(
        container ->
            request.addContainerStatuses(
                NMContainerStatusProto.newBuilder()
                    .setContainerId(container.status.getContainerId())
                    .setContainerState(ContainerStateProto.C_RUNNING)
                    .setResource(container.size)));
    line.call(
        "registerNodeManager",
        request.build(),
        RegisterNodeManagerResponseProto.parser(),
        response -> {
          requireNormal(response.getNodeAction(), response.getDiagnosticsMessage());
          containerKey = response.getContainerTokenMasterKey();
          nodeKey = response.getNmTokenMasterKey();
          responseId = 0;
          then.run();
          // A prime stride spreads the nodes evenly over the second.
          site.loop()
              .at(
                  Loop.now() + Math.floorMod(number * 617L - Loop.now(), HEARTBEAT_MS),
                  this::heartbeat);
        });
  }

  /** It is reported as running this many times, and then as complete. */
  Running start(ContainerIdProto container, ResourceProto size, int beats) throws IOException {
    usedMb += size.getMemory();
    if (usedMb > capacity.getMemory()) {
      throw new IOException("%s is over-committed, with %d MB.".formatted(host, usedMb));
    }
    Running started =
        new Running(
            site.bobbin()
                ? status(container)
                : status(container).toBuilder()
                    .setExecutionType(ExecutionTypeProto.GUARANTEED)
                    .setCapability(
                        IN_FULL.computeIfAbsent(
                            size,
                            unused ->
                                ProtoUtils.convertToProtoFormat(
                                    Resource.newInstance(
                                        size.getMemory(), size.getVirtualCores()))))
                    .build(),
            size,
            beats);
    running.add(started);
    if (byTheClock && beats != FOR_EVER) {
      started.beatsLeft = FOR_EVER;
      site.loop()
          .at(
              Loop.now() + beats * HEARTBEAT_MS + random.nextLong(HEARTBEAT_MS),
              () -> {
                started.beatsLeft = 0;
                hasNews = true;
                if (!calling) {
                  heartbeat();
                }
              });
    }
    return started;
  }

  byte[] passwordOf(byte[] identifier) {
    return SecretManager.createPassword(
        identifier, new SecretKeySpec(nodeKey.getBytes().toByteArray(), "HmacSHA1"));
  }

  static ContainerStatusProto status(ContainerIdProto container) {
    return ContainerStatusProto.newBuilder()
        .setContainerId(container)
        .setState(ContainerStateProto.C_RUNNING)
        .setDiagnostics("")
        .setExitStatus(-1000)
        .build();
  }

  /** With a summary of its use, as from a container that was sampled. */
  static ContainerStatusProto complete(ContainerStatusProto status, long peakKb) {
    ContainerStatusProto complete =
        status.toBuilder().setState(ContainerStateProto.C_COMPLETE).setExitStatus(0).build();
    return peakKb == 0
        ? complete
        : UseReport.attach(complete, peakKb, peakKb * 3 / 4, peakKb % 100, peakKb % 90, 0);
  }

  static NodeHeartbeatRequestProto request(
      NodeStatusProto.Builder status, MasterKeyProto containerKey, MasterKeyProto nodeKey) {
    return NodeHeartbeatRequestProto.newBuilder()
        .setNodeStatus(
            status.setNodeHealthStatus(
                NodeHealthStatusProto.newBuilder()
                    .setIsNodeHealthy(true)
                    .setHealthReport("")
                    .setLastHealthReportTime(System.currentTimeMillis())))
        .setLastKnownContainerTokenMasterKey(containerKey)
        .setLastKnownNmTokenMasterKey(nodeKey)
        .build();
  }

  private void heartbeat() throws IOException {
    long sentAt = Loop.now();
    calling = true;
    hasNews = false;
    heartbeats++;
    NodeStatusProto.Builder status =
        NodeStatusProto.newBuilder().setNodeId(id).setResponseId(responseId);
    if (!site.bobbin()) {
      status.setNodeUtilization(USE).setContainersUtilization(USE);
    }
    for (Running container : running) {
      if (container.beatsLeft-- > 0) {
        status.addContainersStatuses(container.status);
        sample(container);
      } else {
        usedMb -= container.size.getMemory();
        boolean sampled = site.bobbin() && container.sampled > 0;
        ContainerStatusProto ended =
            complete(container.status, sampled ? random.nextLong(100_000, 1_000_000) : 0);
        status.addContainersStatuses(ended);
      }
    }
    running.removeIf(container -> container.beatsLeft < 0);

    line.call(
        "nodeHeartbeat",
        request(status, containerKey, nodeKey),
        NodeHeartbeatResponseProto.parser(),
        response -> obey(response, sentAt));
  }

  private void obey(NodeHeartbeatResponseProto response, long sentAt) throws IOException {
    if (response.getNodeAction() == NodeActionProto.RESYNC
        && site.managers().trackers().size() > 1) {
      register(() -> {});
      return;
    }
    requireNormal(response.getNodeAction(), response.getDiagnosticsMessage());
    responseId = response.getResponseId();

    response
        .getAppCollectorsList()
        .forEach(collector -> collectors.put(collector.getAppId(), collector));
    response.getApplicationsToCleanupList().forEach(collectors::remove);
    for (ContainerIdProto stopped : response.getContainersToCleanupList()) {
      running.stream()
          .filter(container -> container.status.getContainerId().equals(stopped))
          .forEach(container -> container.beatsLeft = 0);
    }
    site.tally().callTook(Loop.now() - sentAt);
    calling = false;
    long latest = heartbeats;
    site.loop()
        .at(
            sentAt + (hasNews ? 0 : HEARTBEAT_MS),
            () -> {
              if (heartbeats == latest) {
                heartbeat();
              }
            });
  }

  /** Only a container that is still there for its fifth sample has any sent. */
  private void sample(Running container) throws IOException {
    if (!site.bobbin() || ++container.sampled < Samples.SHORTEST_GAP || site.usage() == null) {
      return;
    }
    ContainerId key = new ContainerIdPBImpl(container.status.getContainerId());
    int due = container.samples == null ? container.sampled : 1;
    container.samples = container.samples == null ? new Samples("") : container.samples;
    for (int age = due - 1; age >= 0; age--) {
      container.samples.add(
          new UsageSample(
              key,
              "",
              System.currentTimeMillis() - 1000L * age,
              random.nextLong(1L << 30),
              50L * (container.sampled - age)));
    }
    AppCollectorDataProto collector =
        collectors.get(container.status.getContainerId().getAppAttemptId().getApplicationId());
    if (collector != null && container.samples.isDue()) {
      site.usage().send(collector, key, container.samples.unsent());
      container.samples.sent(container.samples.unsent());
    }
  }

  private void requireNormal(NodeActionProto action, String reason) throws IOException {
    if (action != NodeActionProto.NORMAL) {
      throw new IOException("%s was told to %s: %s".formatted(host, action, reason));
    }
  }
}
