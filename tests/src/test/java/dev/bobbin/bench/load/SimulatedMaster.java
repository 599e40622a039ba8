package dev.bobbin.bench.load;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.NodeStateProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.RegisterApplicationMasterRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.RegisterApplicationMasterResponseProto;

/** A master that calls four times a second, and starts what it is granted. */
abstract class SimulatedMaster {
  private static final long ALLOCATE_MS = 250;

  final Site site;
  final RpcLine line;
  final Random random;

  /** By priority. */
  final List<Wants> wants = new ArrayList<>();

  private final int beats;
  private final Map<Long, Wants> running = new HashMap<>();
  private final BitSet everGranted = new BitSet();
  private final List<ContainerIdProto> surplus = new ArrayList<>();
  private int responseId;

  /** Each container is reported as running this many times. */
  SimulatedMaster(int number, Site site, Token<?> token, int beats) throws IOException {
    this.site = site;
    this.beats = beats;
    random = new Random(number);
    line =
        new RpcLine(
            site.loop(),
            site.managers().schedulers(),
            number,
            ApplicationMasterProtocolPB.class,
            null,
            token);
  }

  /** Adds the tasks that are due. False if it is over, and calls no more. */
  abstract boolean plan() throws IOException;

  void register(Loop.Step then) throws IOException {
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

  void begin() {
    site.loop().at(Loop.now() + random.nextLong(ALLOCATE_MS), this::allocate);
  }

  void allocate() throws IOException {
    long sentAt = Loop.now();
    AllocateRequestProto.Builder request =
        AllocateRequestProto.newBuilder().setResponseId(responseId).addAllRelease(surplus);
    surplus.clear();
    if (responseId == 0) {
      plan();
    }
    wants.forEach(size -> size.moveChangesTo(request));
    line.call(
        "allocate",
        request.build(),
        AllocateResponseProto.parser(),
        response -> {
          take(response);
          site.tally().allocateTook(Loop.now() - sentAt);
          if (plan()) {
            site.loop().at(sentAt + ALLOCATE_MS, this::allocate);
          }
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
      SimulatedNode node = site.byHost().get(container.getNodeId().getHost());
      Wants size = wants.get(container.getPriority().getPriority());
      if (size.granted(node, site.tally())) {
        node.start(container.getId(), size.size, beats);
        size.running++;
        running.put(container.getId().getId(), size);
      } else {
        surplus.add(container.getId());
      }
    }
    for (ContainerStatusProto status : response.getCompletedContainerStatusesList()) {
      Wants size = running.remove(status.getContainerId().getId());
      if (size == null
          ? status.getExitStatus() != ContainerExitStatus.ABORTED
          : status.getExitStatus() != 0) {
        throw new IOException("A container ended unexpectedly: " + status);
      }
      if (size != null) {
        size.running--;
        site.tally().completed++;
      }
    }
  }
}
