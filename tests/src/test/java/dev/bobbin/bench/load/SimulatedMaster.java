package dev.bobbin.bench.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeStateProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.RegisterApplicationMasterRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.RegisterApplicationMasterResponseProto;

/** An unmanaged master that asks for a new container whenever one has completed. */
final class SimulatedMaster {
  private static final long ALLOCATE_MS = 250;

  private final Loop loop;
  private final RpcLine line;
  private final Load load;
  private final Tally tally;
  private final List<SimulatedNode> nodes;
  private final Map<String, SimulatedNode> byHost;
  private final Random random;
  private final List<Wants> wants;
  private final Map<Long, Wants> running = new HashMap<>();
  private final BitSet everGranted = new BitSet();
  private int outstanding;
  private int responseId;

  SimulatedMaster(
      int number,
      Loop loop,
      InetSocketAddress manager,
      Token<?> token,
      Load load,
      List<SimulatedNode> nodes,
      Map<String, SimulatedNode> byHost,
      Tally tally)
      throws IOException {
    this.loop = loop;
    this.load = load;
    this.nodes = nodes;
    this.byHost = byHost;
    this.tally = tally;
    outstanding = load.outstanding() / load.applications();
    random = new Random(number);
    wants =
        load.mixed()
            ? List.of(new Wants(0, 4), new Wants(1, 2), new Wants(2, 1))
            : List.of(new Wants(0, 1));
    line = new RpcLine(loop, manager, ApplicationMasterProtocolPB.class, token);
  }

  void register(Runnable then) throws IOException {
    line.call(
        "registerApplicationMaster",
        RegisterApplicationMasterRequestProto.newBuilder()
            .setHost("localhost")
            .setRpcPort(0)
            .setTrackingUrl("")
            .build(),
        RegisterApplicationMasterResponseProto.parser(),
        response -> then.run());
  }

  void keepOutstanding(int containers) {
    outstanding = containers;
  }

  void begin() {
    loop.at(Loop.now() + random.nextLong(ALLOCATE_MS), this::allocate);
  }

  private void allocate() throws IOException {
    long sentAt = Loop.now();
    AllocateRequestProto.Builder request =
        AllocateRequestProto.newBuilder().setResponseId(responseId);
    for (Wants size : wants) {
      while (size.waiting() + (load.kind() == Load.Kind.BACKLOG ? 0 : size.running())
          < outstanding / wants.size()) {
        size.add(
            load.mixed() && random.nextBoolean() ? nodes.get(random.nextInt(nodes.size())) : null);
      }
      request.addAllAsk(size.takeChanges());
    }
    line.call(
        "allocate",
        request.build(),
        AllocateResponseProto.parser(),
        response -> {
          take(response);
          tally.callTook(Loop.now() - sentAt);
          loop.at(sentAt + ALLOCATE_MS, this::allocate);
        });
  }

  private void take(AllocateResponseProto response) throws IOException {
    responseId = response.getResponseId();
    for (NodeReportProto node : response.getUpdatedNodesList()) {
      if (node.getNodeState() != NodeStateProto.NS_RUNNING) {
        throw new IOException("A healthy node was reported as " + node);
      }
    }
    for (ContainerProto container : response.getAllocatedContainersList()) {
      int number = Math.toIntExact(container.getId().getId());
      if (everGranted.get(number)) {
        throw new IOException("A container id was granted twice: " + container.getId());
      }
      everGranted.set(number);
      SimulatedNode node = byHost.get(container.getNodeId().getHost());
      Wants size = wants.get(container.getPriority().getPriority());
      node.start(container);
      size.granted(node, tally);
      running.put(container.getId().getId(), size);
    }
    for (ContainerStatusProto status : response.getCompletedContainerStatusesList()) {
      Wants size = running.remove(status.getContainerId().getId());
      if (size == null || status.getExitStatus() != 0) {
        throw new IOException("A container ended unexpectedly: " + status);
      }
      size.completed();
      tally.completed++;
    }
  }
}
