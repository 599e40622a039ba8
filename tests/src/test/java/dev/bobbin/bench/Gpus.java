package dev.bobbin.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.bobbin.bench.load.Generator;
import dev.bobbin.harness.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToLongFunction;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateResponsePBImpl;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerProto;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceInformationProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;

/** Alibaba's GPU tasks in random order, none of which ends, until one has to wait. */
record Gpus(Path directory, Figures figures) {
  private static final String GPU = "yarn.io/gpu";
  private static final int ORDERS = 10;

  /** They are served in the order of their ids, so a call can carry many. */
  private static final int PER_CALL = 100;

  void measure(Path nodeFile, Path taskFile) throws Exception {
    List<ResourceProto> nodes = read(nodeFile, "gpu");
    List<ResourceProto> tasks = new ArrayList<>(read(taskFile, "num_gpu"));
    try (Servers servers = new Servers(Contender.BOBBIN, directory);
        Generator generator = servers.generator(false)) {
      servers.set("yarn.resource-types", GPU);
      servers.startManager();
      generator.addNodes(nodes);
      for (int order = 0; order < ORDERS; order++) {
        Collections.shuffle(tasks, new Random(order));
        ApplicationMasterProtocol master =
            generator.during(
                () ->
                    Latency.register(
                        servers,
                        new Applications(servers.client())
                            .unmanaged(1, List.of("default"))
                            .get(0)));
        int placed = fill(generator, master, tasks);
        figures.add(
            "GPUs in use when a task first waits, %",
            Contender.BOBBIN, 100.0 * gpus(tasks.subList(0, placed)) / gpus(nodes));
        generator.during(
            () ->
                master.finishApplicationMaster(
                    FinishApplicationMasterRequest.newInstance(
                        FinalApplicationStatus.SUCCEEDED, "", "")));
        generator.during(
            () ->
                Cluster.patiently()
                    .until(
                        () -> new String(servers.get("/ws/v1/cluster/metrics"), UTF_8),
                        json -> json.contains("\"containersAllocated\":0,")));
      }
    }
  }

  /** Gives how many were placed before the first that was not. */
  private static int fill(
      Generator generator, ApplicationMasterProtocol master, List<ResourceProto> tasks)
      throws Exception {
    BitSet granted = new BitSet();
    int calls = 0;
    for (int asked = 0, idle = 0; granted.nextClearBit(0) < tasks.size() && idle < 5; ) {
      AllocateRequestProto.Builder request =
          AllocateRequestProto.newBuilder().setResponseId(calls++);
      idle = granted.nextClearBit(0) < asked ? idle + 1 : 0;
      for (; idle == 0 && asked < tasks.size() && request.getAskCount() < PER_CALL; asked++) {
        request.addAsk(
            ResourceRequestProto.newBuilder()
                .setResourceName("*")
                .setPriority(PriorityProto.getDefaultInstance())
                .setNumContainers(1)
                .setAllocationRequestId(asked)
                .setCapability(tasks.get(asked)));
      }
      generator.run(Duration.ofMillis(100L * idle));
      for (ContainerProto container :
          generator
              .during(
                  () ->
                      ((AllocateResponsePBImpl)
                              master.allocate(new AllocateRequestPBImpl(request.build())))
                          .getProto())
              .getAllocatedContainersList()) {
        granted.set((int) container.getAllocationRequestId());
        generator.start(container);
      }
    }
    return granted.nextClearBit(0);
  }

  static List<Map<String, String>> rows(Path file) throws IOException {
    List<List<String>> rows =
        Files.readAllLines(file).stream().map(Splitter.on(',')::splitToList).toList();
    return rows.stream()
        .skip(1)
        .<Map<String, String>>map(
            row -> Maps.toMap(rows.get(0), column -> row.get(rows.get(0).indexOf(column))))
        .toList();
  }

  private static List<ResourceProto> read(Path file, String gpuColumn) throws IOException {
    return rows(file).stream()
        .map(
            row -> {
              ToLongFunction<String> value = column -> Long.parseLong(row.get(column));
              return ResourceProto.newBuilder()
                  .setMemory(value.applyAsLong("memory_mib"))
                  .setVirtualCores((int) (value.applyAsLong("cpu_milli") + 999) / 1000)
                  .addResourceValueMap(
                      ResourceInformationProto.newBuilder()
                          .setKey(GPU)
                          .setValue(value.applyAsLong(gpuColumn))
                          .setUnits(""))
                  .build();
            })
        .toList();
  }

  private static long gpus(List<ResourceProto> sizes) {
    return sizes.stream().mapToLong(size -> size.getResourceValueMap(0).getValue()).sum();
  }
}
