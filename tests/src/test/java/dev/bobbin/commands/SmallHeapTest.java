package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The stated limits on masters, under a heap of 1 GB. */
@Tag("long")
class SmallHeapTest {
  private static final int MASTERS = 8;
  private static final int MOST_ROWS = 100_000;

  @Test
  void mastersThatAllAskForTheMostAreServedOrRefusedAndARestartHoldsUpNobody(@TempDir Path root)
      throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      Child up =
          cluster.export("BOBBIN_OPTS", "-Xmx1g -Djava.io.tmpdir=" + root.resolve("output")).up();
      YarnClient yarn = cluster.yarn();
      List<Callable<String>> calls = new ArrayList<>();
      for (int i = 0; i < MASTERS; i++) {
        ApplicationMasterProtocol master = register(cluster, yarn);
        AllocateRequest call = i % 4 == 3 ? longBlacklist() : manyRequests();
        calls.add(() -> outcome(master, call));
      }

      List<String> outcomes = new ArrayList<>();
      ExecutorService threads = Executors.newFixedThreadPool(MASTERS);
      try {
        for (Future<String> call : threads.invokeAll(calls)) {
          outcomes.add(call.get());
        }
      } finally {
        threads.shutdownNow();
      }

      assertThat(outcomes).contains("served").anyMatch(outcome -> !outcome.equals("served"));
      assertThat(outcomes)
          .allMatch(
              outcome ->
                  outcome.equals("served") || outcome.contains("the managers have room for"));
      cluster.bobbin("run", "--", "true").assertSuccess();
      up.kill();
      cluster.restart(up);
      cluster.bobbin("run", "--", "true").assertSuccess();
    }
  }

  private static ApplicationMasterProtocol register(Cluster cluster, YarnClient yarn)
      throws Exception {
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of(), null, null, null));
    ApplicationId app = yarn.submitApplication(context);
    UserGroupInformation user = UserGroupInformation.createRemoteUser("master");
    user.addToken(Cluster.patiently().until(() -> yarn.getAMRMToken(app), Objects::nonNull));
    YarnConfiguration conf = cluster.conf();
    conf.setInt(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 500);
    ApplicationMasterProtocol master =
        user.doAs(
            (PrivilegedExceptionAction<ApplicationMasterProtocol>)
                () -> ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class));
    master.registerApplicationMaster(
        RegisterApplicationMasterRequest.newInstance("localhost", 0, ""));
    return master;
  }

  private static String outcome(ApplicationMasterProtocol master, AllocateRequest call)
      throws Exception {
    try {
      master.allocate(call);
      return "served";
    } catch (InvalidResourceRequestException e) {
      return e.getMessage();
    }
  }

  /** Each is under a key of its own, which costs the most, and none can be served. */
  private static AllocateRequest manyRequests() {
    return AllocateRequest.newBuilder()
        .askList(
            IntStream.range(0, MOST_ROWS)
                .mapToObj(
                    id ->
                        ResourceRequest.newBuilder()
                            .allocationRequestId(id)
                            .priority(Priority.newInstance(1))
                            .resourceName("*")
                            .relaxLocality(false)
                            .numContainers(1)
                            .capability(Resource.newInstance(1024, 1))
                            .build())
                .toList())
        .build();
  }

  private static AllocateRequest longBlacklist() {
    List<String> names =
        IntStream.range(0, MOST_ROWS / 4).mapToObj(i -> i + "x".repeat(300)).toList();
    return AllocateRequest.newBuilder()
        .resourceBlacklistRequest(ResourceBlacklistRequest.newInstance(names, List.of()))
        .build();
  }
}
