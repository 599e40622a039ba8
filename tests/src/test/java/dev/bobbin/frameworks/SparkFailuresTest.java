package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class SparkFailuresTest {
  @Test
  void whyNamesAMissingInputATasksExceptionAndAMemoryKill(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      cluster.up();

      assertThat(why(cluster, jobs, "input"))
          .contains(
              "the driver (container_",
              "Input path does not exist: file:/no/such/input",
              "localizing");
      assertThat(why(cluster, jobs, "task"))
          .contains(
              "java.lang.NumberFormatException: For input string: \"two\"", "1 executor of 1 GB");
      assertThat(
              why(
                  cluster,
                  jobs,
                  "memory",
                  "--conf",
                  "spark.executor.extraJavaOptions=-XX:MaxDirectMemorySize=8g"))
          .contains(
              "an executor (container_",
              "was killed for its memory: its peak was ",
              "the limit is 1 GB. Raise spark.executor.memoryOverhead.");
    }
  }

  private static String why(Cluster cluster, Jobs jobs, String way, String... options)
      throws Exception {
    jobs.spark(
            "cluster",
            Stream.concat(
                    Stream.of(options),
                    Stream.of("--class", "dev.bobbin.jobs.SparkFailure", Jobs.JAR, way))
                .toList(),
            "spark.executor.instances=1",
            "spark.executor.memory=512m",
            "spark.task.maxFailures=1",
            "spark.yarn.maxAppAttempts=1")
        .finish();
    String app = cluster.bobbin("apps", "--json").json().at("/0/id").asText();
    Cluster.patiently()
        .until(() -> cluster.bobbin("replay", app).out().contains("holds no container"));
    String why = cluster.bobbin("why", app).assertSuccess().out();
    System.out.println(why + cluster.bobbin("replay", app, "--brief").out());
    return why;
  }
}
