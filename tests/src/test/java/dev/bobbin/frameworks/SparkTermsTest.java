package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Registry;
import dev.bobbin.settings.WorkerKeys;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Unmodified Spark as a gang, and in an image. */
@Tag("long")
class SparkTermsTest {
  @Test
  void withTheTagItsExecutorsComeAllAtOnceOrNotAtAll(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root).set("yarn.nodemanager.resource.memory-mb", "6144");
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.up();
      Child hog =
          cluster
              .startBobbin("run", "--memory", "2g", "sh", "-c", "echo holding; sleep 600")
              .awaitOutput("holding");
      Child spark =
          jobs.spark(
              "cluster",
              words.directory(),
              root.resolve("counts"),
              root.resolve("no-gate"),
              Jobs.SPARK_IN_PLACE,
              "spark.yarn.tags=bobbin.gang",
              "spark.executor.instances=3",
              "spark.executor.memory=512m",
              "spark.driver.memory=512m");
      ApplicationReport report =
          Cluster.patiently()
              .until(
                  () -> cluster.yarn().getApplications(Set.of("SPARK")), found -> !found.isEmpty())
              .get(0);
      String app = report.getApplicationId().toString();
      Cluster.patiently()
          .until(
              () ->
                  cluster
                      .bobbin("why", app)
                      .out()
                      .contains("its 3 containers start together, and the cluster has room for 2"));
      assertThat(cluster.bobbin("status", app, "--json").json().get("containers").asInt())
          .as("two of three would fit")
          .isOne();

      hog.stop();
      spark.finish().assertSuccess();
      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      assertThat(cluster.bobbin("replay", app, "--json").lines())
          .filteredOn(step -> step.contains("\"event\":\"Granted\""))
          .hasSize(2)
          .last()
          .asString()
          .contains("_000002", "_000003", "_000004");
    }
  }

  @Test
  void yarnsRecipeForDockerRunsDriverAndExecutorsInTheImage(@TempDir Path root) throws Exception {
    assumeTrue(Registry.canRunImages(), "Only root can run images.");
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      String jdk = System.getProperty("java.home");
      Registry registry = new Registry(cluster, "");
      String image =
          registry.push(
              Registry.build(
                  cluster,
                  "java",
                  jdk + "/lib/server/libjvm.so",
                  jdk + "/lib/libnio.so",
                  jdk + "/bin/java"),
              "java:17",
              "");
      // Debian's JDK keeps its configuration in /etc.
      List<String> shared =
          Stream.of(
                  jdk,
                  "/etc/passwd",
                  "/etc/java-17-openjdk",
                  Jobs.MODULES.toString(),
                  words.directory().toString())
              .filter(path -> Files.exists(Path.of(path)))
              .toList();
      Path out = Files.createDirectory(root.resolve("out"));
      cluster
          .set(WorkerKeys.RUNTIMES.key(), "default,docker")
          .set(WorkerKeys.REGISTRIES.key(), registry.address())
          .set(WorkerKeys.RO_MOUNTS.key(), String.join(",", shared))
          .set(WorkerKeys.RW_MOUNTS.key(), root.toString())
          .up();
      List<String> settings =
          new ArrayList<>(
              List.of(
                  Jobs.SPARK_IN_PLACE,
                  "spark.executor.instances=1",
                  "spark.yarn.stagingDir=" + out.toUri()));
      for (String prefix : List.of("spark.yarn.appMasterEnv.", "spark.executorEnv.")) {
        settings.add(prefix + "YARN_CONTAINER_RUNTIME_TYPE=docker");
        settings.add(prefix + "YARN_CONTAINER_RUNTIME_DOCKER_IMAGE=" + image);
        settings.add(
            prefix
                + "YARN_CONTAINER_RUNTIME_DOCKER_MOUNTS="
                + out
                + ":"
                + out
                + shared.stream()
                    .map(path -> "," + path + ":" + path + ":ro")
                    .collect(Collectors.joining()));
        settings.add(prefix + "SEEN=$(echo in the image $(cat /etc/flavour) >&2)");
      }

      jobs.spark(
              "cluster",
              words.directory(),
              out.resolve("counts"),
              out.resolve("no-gate"),
              settings.toArray(String[]::new))
          .finish()
          .assertSuccess();

      words.assertCountedIn(out.resolve("counts"), Jobs.SPARK_PARTS);
      assertThat(jobs.timesLogged("in the image java")).isEqualTo(2);
    }
  }
}
