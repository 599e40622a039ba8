package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlinkTest {
  private static final Path JARS = Jobs.MODULES.resolve("flink/target/jars");
  private static final int PARALLELISM = 2;

  @Test
  void applicationKeepsItsTaskManagerWhenItsMasterIsKilled(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      Path gate = Files.createDirectory(root.resolve("gate"));
      int zooKeeper = startZooKeeper(cluster);
      cluster.up();
      submit(cluster, zooKeeper, words.directory().toString(), root + "/counts", gate.toString());
      YarnClient yarn = cluster.yarn();
      ApplicationId app = yarn.getApplications().get(0).getApplicationId();
      Cluster.patiently().until(() -> !Jobs.list(gate).isEmpty());
      Path taskManager = Jobs.list(gate).get(0);

      Files.delete(taskManager);
      cluster.processes().stream()
          .filter(
              process ->
                  process
                      .info()
                      .commandLine()
                      .orElse("")
                      .contains("YarnApplicationClusterEntryPoint"))
          .forEach(ProcessHandle::destroyForcibly);

      // The second master has started the job again, in the first one's container.
      Cluster.patiently().until(() -> Files.exists(taskManager));
      Files.move(gate, root.resolve("open"));

      Cluster.patiently().until(() -> yarn.getApplicationReport(app).getFinishTime() > 0);
      ApplicationReport report = yarn.getApplicationReport(app);
      assertThat(report.getFinalApplicationStatus())
          .as(report.getDiagnostics())
          .isEqualTo(FinalApplicationStatus.SUCCEEDED);
      assertThat(report.getCurrentApplicationAttemptId().getAttemptId()).isEqualTo(2);
      words.assertCountedIn(root.resolve("counts"), PARALLELISM);
      assertThat(jobs.containers()).as("two masters and one task manager").hasSize(3);
    }
  }

  /** Flink asks to keep its containers only with high availability, which needs ZooKeeper. */
  private static int startZooKeeper(Cluster cluster) throws IOException {
    int port = Host.freePorts();
    Path conf =
        Files.write(
            cluster.root().resolve("zoo.cfg"),
            List.of(
                "dataDir=" + cluster.root() + "/zookeeper",
                "clientPortAddress=127.0.0.1",
                "clientPort=" + port,
                "tickTime=500",
                "admin.enableServer=false",
                "forceSync=no"));
    cluster.startJava(
        Map.of(),
        Distribution.HADOOP_CLASS_PATH,
        "org.apache.zookeeper.server.ZooKeeperServerMain",
        conf.toString());
    return port;
  }

  /** Does what bin/flink does. */
  private static void submit(Cluster cluster, int zooKeeper, String... arguments)
      throws IOException, InterruptedException {
    Path conf = Files.createDirectory(cluster.root().resolve("flink"));
    Files.writeString(
        conf.resolve("config.yaml"),
        """
        parallelism.default: %1$d
        taskmanager.numberOfTaskSlots: %1$d
        jobmanager.memory.process.size: 1g
        taskmanager.memory.process.size: 1g
        env.java.opts.all: %4$s --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
        high-availability.type: zookeeper
        high-availability.storageDir: file://%2$s/recovery
        high-availability.zookeeper.quorum: 127.0.0.1:%3$d
        high-availability.zookeeper.client.session-timeout: 5s
        resourcemanager.previous-worker.recovery.timeout: 2min
        yarn.staging-directory: file://%2$s/staging
        web.tmpdir: %2$s
        jobmanager.bind-host: 127.0.0.1
        rest.bind-address: 127.0.0.1
        taskmanager.bind-host: 127.0.0.1
        """
            .formatted(PARALLELISM, cluster.root(), zooKeeper, Cluster.QUICK_START));
    Map<String, String> environment = new HashMap<>(cluster.env());
    environment.put("FLINK_CONF_DIR", conf.toString());
    environment.put("FLINK_LIB_DIR", JARS.toString());
    cluster
        .startJava(
            environment,
            JARS + "/*:" + Distribution.HADOOP_CLASS_PATH,
            Stream.concat(
                    Stream.of(
                        "org.apache.flink.client.cli.CliFrontend",
                        "run-application",
                        "-t",
                        "yarn-application",
                        "-c",
                        "dev.bobbin.jobs.FlinkWordCount",
                        Jobs.JAR),
                    Stream.of(arguments))
                .toArray(String[]::new))
        .finish()
        .assertSuccess();
  }
}
