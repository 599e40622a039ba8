package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Real jobs beside workers that are broken or dead, with default settings. A master tries the
 * smallest first.
 */
class BadWorkersTest {
  @Test
  void sparkFinishesOnThreeWorkersOfWhichOneIsDeadAndOneBroken(@TempDir Path root)
      throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.manager();
      startWorker(cluster, "good", 8);
      startWithoutAJdk(cluster);
      startWorker(cluster, "dead", 32).kill();

      jobs.spark(
              "cluster",
              words.directory(),
              root.resolve("counts"),
              root.resolve("no-gate"),
              Jobs.SPARK_IN_PLACE,
              "spark.executor.instances=2")
          .finish()
          .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      assertThat(cluster.bobbin("nodes").assertSuccess().lines())
          .filteredOn(line -> line.contains("UNHEALTHY"))
          .satisfiesExactlyInAnyOrder(
              dead -> assertThat(dead).contains("Silent: no heartbeat since"),
              broken -> assertThat(broken).contains("Set aside until", "removed-jdk"));
      Result doctor = cluster.bobbin("doctor");
      assertThat(doctor.exitCode()).isOne();
      assertThat(doctor.out()).contains("Silent", "Set aside", "removed-jdk");
      assertThat(metrics(cluster))
          .contains("bobbin_nodes_silent 1.0", "bobbin_node_set_aside{cause=\"machine\"");
    }
  }

  @Test
  @Tag("long")
  void aBlockedPortCostsOneRetryAndADrainedWorkerStaysOut(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      cluster.manager();
      Child good = startWorker(cluster, "good", 4);
      // It announces localhost, where nothing then listens.
      startWorker(cluster, "blocked", 3, "-Dyarn.nodemanager.bind-host=127.0.0.2");

      assertThat(cluster.bobbin("run", "-n", "2", "--", "echo", "ran").assertSuccess().lines())
          .hasSize(2);
      assertThat(
              cluster
                  .yarn()
                  .getApplications()
                  .get(0)
                  .getCurrentApplicationAttemptId()
                  .getAttemptId())
          .isEqualTo(2);
      assertThat(cluster.bobbin("nodes").out()).contains("Set aside until its port answers");

      Child holder =
          cluster
              .startBobbin("run", "-n", "4", "--", "sh", "-c", "echo holding; exec sleep 600")
              .awaitOutput("holding");
      String app =
          cluster
              .yarn()
              .getApplications(EnumSet.of(YarnApplicationState.RUNNING))
              .get(0)
              .getApplicationId()
              .toString();
      assertThat(cluster.bobbin("why", app).assertSuccess().out())
          .contains("is passed over", "cannot be reached");

      String node = cluster.yarn().getNodeReports(NodeState.RUNNING).get(0).getNodeId().toString();
      assertThat(cluster.bobbin("nodes", "drain", node).assertSuccess().out())
          .contains(app, "at the latest");
      holder.stop();
      good.finish();
      cluster.restart(good);
      assertThat(cluster.yarn().getNodeReports(NodeState.RUNNING)).isEmpty();
      assertThat(cluster.bobbin("nodes", "drain", node, "--cancel").assertSuccess().out())
          .contains("is in service");
      cluster.bobbin("run", "--", "true").assertSuccess();
    }
  }

  private static void startWithoutAJdk(Cluster cluster) throws IOException {
    String javaHome = System.getProperty("java.home");
    Path link = Files.createSymbolicLink(cluster.root().resolve("removed-jdk"), Path.of(javaHome));
    startWorker(cluster.export("JAVA_HOME", link.toString()), "broken", 6);
    cluster.export("JAVA_HOME", javaHome);
    Files.delete(link);
  }

  private static Child startWorker(Cluster cluster, String name, int memoryGb, String... options)
      throws IOException {
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.addAll(
        List.of(
            "--conf",
            cluster.data().clientConf().toString(),
            "--data",
            cluster.root().resolve(name).toString(),
            "-Dbobbin.worker.token-file=" + cluster.data().workerToken(),
            "-Dyarn.nodemanager.resource.memory-mb=" + memoryGb * 1024));
    for (Endpoint endpoint : Managers.ENDPOINTS) {
      arguments.add("-D%s=%s".formatted(endpoint.key(), cluster.conf().get(endpoint.key())));
    }
    return cluster.worker(arguments.toArray(String[]::new));
  }

  private static String metrics(Cluster cluster) throws IOException {
    return HttpCall.of("GET", "/metrics", cluster.bearerToken())
        .sendTo(cluster.conf().get(Endpoint.WEB.key()))
        .text();
  }
}
