package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * {@code why}, {@code queues}, {@code nodes drain}, and the options of {@code run} that say where.
 */
class SchedulingCommandsTest {
  @Test
  void aJobWaitsSaysWhyAndStartsWhenTheQueueIsReloaded(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      Path conf = Files.createDirectory(root.resolve("conf"));
      Files.writeString(conf.resolve("racks"), "localhost /east\n");
      cluster.set("net.topology.table.file.name", conf.resolve("racks").toString());
      writeQueues(conf, "10", "10");
      Child up = cluster.up("--conf", conf.toString());

      Child run =
          cluster
              .startBobbin(
                  "run",
                  "--queue",
                  "etl",
                  "--memory",
                  "4g",
                  "--priority",
                  "3",
                  "--rack",
                  "east",
                  "--strict",
                  "--",
                  "echo",
                  "it ran")
              .awaitOutput("queue root.etl has 1 GB");
      String app = cluster.yarn().getApplications().get(0).getApplicationId().toString();
      assertThat(cluster.yarn().getApplications().get(0).getPriority().getPriority()).isEqualTo(3);
      assertThat(cluster.bobbin("why", app).assertSuccess().out())
          .contains("Waiting for 1 container (4 GB, 1 vcore)", "lacks 3481 MB", "maximum-capacity");
      assertThat(cluster.bobbin("why", app, "--json").json().at("/waits/0/reason").asText())
          .isEqualTo("QUEUE_MAXIMUM");
      writeQueues(conf, "20", "100");
      cluster
          .bobbin("queues", "reload")
          .assertFailure("capacity-scheduler.xml", "add up to 110.0%", "unchanged");
      writeQueues(conf, "10", "100");
      assertThat(cluster.bobbin("queues", "reload", "--dry-run").assertSuccess().out())
          .isEqualTo("Changes root.etl: maximum.\n");
      assertThat(cluster.yarn().getQueueInfo("etl").getMaximumCapacity()).isLessThan(1);
      Result reload = cluster.bobbin("queues", "reload").assertSuccess();
      assertThat(reload.out()).containsPattern("\n  etl +RUNNING .* 16 GB, 16 vcores");
      assertThat(reload.err())
          .contains("no effect in Bobbin: yarn.scheduler.capacity.node-locality-delay");
      assertThat(run.finish().assertSuccess().out()).contains("it ran");

      Child elsewhere =
          cluster
              .startBobbin("run", "--host", "elsewhere", "--strict", "--", "true")
              .awaitOutput("may run only on elsewhere");
      assertThat(
              cluster
                  .bobbin(
                      "run",
                      "--host",
                      "elsewhere",
                      "--rack",
                      "west",
                      "-n",
                      "2",
                      "--",
                      "echo",
                      "fell back")
                  .assertSuccess()
                  .lines())
          .hasSize(2);
      assertThat(cluster.bobbin("nodes", "drain", "localhost").assertSuccess().out())
          .contains("is draining");
      assertThat(cluster.bobbin("nodes").out()).contains("DECOMMISSIONING");
      assertThat(cluster.bobbin("nodes", "drain", "localhost", "--cancel").assertSuccess().out())
          .contains("in service");
      cluster
          .bobbin("nodes", "drain", "nowhere")
          .assertFailure("Node nowhere is not in the cluster");
      elsewhere.stop();
      cluster.bobbin("nodes", "drain", "localhost");
      assertThat(up.finish().err()).contains("The node was drained");
    }
  }

  private static void writeQueues(Path conf, String capacity, String maximum) throws IOException {
    Files.writeString(
        conf.resolve("capacity-scheduler.xml"),
        Map.of(
                "root.queues",
                "default,etl",
                "root.default.capacity",
                "90",
                "root.etl.capacity",
                capacity,
                "root.etl.maximum-capacity",
                maximum,
                "node-locality-delay",
                "40")
            .entrySet()
            .stream()
            .map(
                entry ->
                    "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value></property>"
                        .formatted(entry.getKey(), entry.getValue()))
            .collect(Collectors.joining("\n", "<configuration>\n", "\n</configuration>\n")));
  }
}
