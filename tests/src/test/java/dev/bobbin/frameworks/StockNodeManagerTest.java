package dev.bobbin.frameworks;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StockNodeManagerTest {
  @Test
  void aStockNodeManagerJoinsUnderSimpleAuthAndRunsSpark(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.manager("--auth", "simple");
      List<String> arguments =
          new ArrayList<>(List.of("org.apache.hadoop.yarn.server.nodemanager.NodeManager"));
      Map.of(
              "address", "localhost:0",
              "webapp.address", "localhost:0",
              "localizer.address", "localhost:0",
              "collector-service.address", "localhost:0",
              "local-dirs", root + "/local",
              "log-dirs", root + "/logs",
              "vmem-check-enabled", "false",
              "disk-health-checker.max-disk-utilization-per-disk-percentage", "100")
          .forEach((key, value) -> arguments.add("-Dyarn.nodemanager." + key + "=" + value));
      // It has neither a token nor a jar of Bobbin's.
      Child node =
          cluster.startJava(
              Map.of("HADOOP_CONF_DIR", cluster.data().clientConf().toString()),
              Jobs.MODULES.resolve("yarn/target/jars") + "/*",
              arguments.toArray(String[]::new));
      node.awaitOutput("Registered with ResourceManager");

      jobs.spark("cluster", words.directory(), root.resolve("counts"), root.resolve("no-gate"))
          .finish()
          .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      jobs.assertSucceededAndCleanedUp("SPARK");
      YarnClient yarn = cluster.yarn();
      Cluster.patiently()
          .until(() -> yarn.getNodeReports(NodeState.RUNNING).get(0).getNumContainers() == 0);
      node.awaitOutput("to APPLICATION_RESOURCES_CLEANINGUP");
    }
  }
}
