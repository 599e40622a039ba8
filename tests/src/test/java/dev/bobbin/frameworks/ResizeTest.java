package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An unmanaged master, made of stock clients, changes the size of a container while it runs. */
class ResizeTest {
  private static final String TASK =
      """
      step() { until [ -e $1 ]; do sleep 0.05; done; }
      cd "$(dirname "$0")"
      step grown
      (printf -v big %100000000s; touch full; step seen) && touch fitted
      step shrunk
      printf -v big %100000000s; step never
      """;

  private final AMRMClient<ContainerRequest> manager = AMRMClient.createAMRMClient();
  private final NMClient worker = NMClient.createNMClient();

  @Test
  void containerMayUseWhatItGainsAndNotWhatItGivesBack(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        manager;
        worker) {
      cluster.set("yarn.scheduler.minimum-allocation-mb", "64").up();
      YarnClient yarn = cluster.yarn();
      master(cluster, yarn)
          .doAs(
              (PrivilegedExceptionAction<Void>)
                  () -> {
                    resize(cluster, yarn, root);
                    return null;
                  });
    }
  }

  private void resize(Cluster cluster, YarnClient yarn, Path root) throws Exception {
    for (Service client : List.of(manager, worker)) {
      client.init(cluster.conf());
      client.start();
    }
    manager.registerApplicationMaster("", 0, "");
    ContainerRequest request =
        new ContainerRequest(Resource.newInstance(64, 1), null, null, Priority.newInstance(1));
    manager.addContainerRequest(request);
    Container small = next(AllocateResponse::getAllocatedContainers);
    manager.removeContainerRequest(request);
    worker.startContainer(
        small,
        ContainerLaunchContext.newInstance(
            Map.of(),
            Map.of(),
            List.of("bash " + Files.writeString(root.resolve("task.sh"), TASK)),
            null,
            null,
            null));

    Container large =
        change(yarn, small, ContainerUpdateType.INCREASE_RESOURCE, Resource.newInstance(1024, 2));
    String app = large.getId().getApplicationAttemptId().getApplicationId().toString();
    assertThat(
            cluster
                .bobbin("timeline", app, "--type", "YARN_CONTAINER", "--json")
                .json()
                .findValuesAsText("YARN_CONTAINER_ALLOCATED_MEMORY"))
        .containsExactly("1024");
    Files.createFile(root.resolve("grown"));
    Cluster.patiently().until(() -> Files.exists(root.resolve("full")));
    Files.createFile(root.resolve("seen"));
    Cluster.patiently().until(() -> Files.exists(root.resolve("fitted")));

    change(yarn, large, ContainerUpdateType.DECREASE_RESOURCE, Resource.newInstance(64, 1));
    Files.createFile(root.resolve("shrunk"));
    ContainerStatus end = next(AllocateResponse::getCompletedContainersStatuses);
    assertThat(end.getExitStatus()).isEqualTo(ContainerExitStatus.KILLED_EXCEEDED_PMEM);
    assertThat(end.getDiagnostics()).contains("of 64 MB physical memory used");
    Cluster.patiently().until(() -> yarn.getNodeReports().get(0).getUsed().getMemorySize() == 0);
  }

  /** Returns once the manager's books and the worker both have the new size. */
  private Container change(
      YarnClient yarn, Container container, ContainerUpdateType type, Resource size)
      throws Exception {
    manager.requestContainerUpdate(
        container,
        UpdateContainerRequest.newInstance(
            container.getVersion(), container.getId(), type, size, null));
    UpdatedContainer update = next(AllocateResponse::getUpdatedContainers);
    assertThat(update.getUpdateType()).isEqualTo(type);
    assertThat(update.getContainer().getResource()).isEqualTo(size);
    // A decrease reaches the worker without the master's help.
    if (type == ContainerUpdateType.INCREASE_RESOURCE) {
      worker.updateContainerResource(update.getContainer());
    }
    Cluster.patiently()
        .pollInSameThread()
        .until(
            () ->
                worker
                    .getContainerStatus(container.getId(), container.getNodeId())
                    .getCapability()
                    .equals(size));
    Cluster.patiently().until(() -> yarn.getNodeReports().get(0).getUsed().equals(size));
    return update.getContainer();
  }

  private <T> T next(Function<AllocateResponse, List<T>> part) {
    return Cluster.patiently()
        .pollInSameThread()
        .until(() -> part.apply(manager.allocate(0)), found -> !found.isEmpty())
        .get(0);
  }

  private static UserGroupInformation master(Cluster cluster, YarnClient yarn) throws Exception {
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of(), null, null, null));
    ApplicationId app = yarn.submitApplication(context);
    UserGroupInformation master = cluster.owner();
    master.addToken(Cluster.patiently().until(() -> yarn.getAMRMToken(app), Objects::nonNull));
    return master;
  }
}
