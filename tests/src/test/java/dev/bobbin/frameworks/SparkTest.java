package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkTest {
  @Test
  void countsWordsInClusterMode(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.up();

      jobs.spark(
              "cluster",
              words.directory(),
              root.resolve("counts"),
              root.resolve("no-gate"),
              "spark.executor.instances=1")
          .finish()
          .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      jobs.assertSucceededAndCleanedUp("SPARK");
    }
  }

  @Test
  void dynamicAllocationGrowsFromNothingShrinksToNothingAndGrowsAgain(@TempDir Path root)
      throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.up();

      Result spark =
          jobs.spark(
                  "client",
                  words.directory(),
                  root.resolve("counts"),
                  root.resolve("no-gate"),
                  Jobs.SPARK_IN_PLACE,
                  "spark.dynamicAllocation.enabled=true",
                  "spark.dynamicAllocation.maxExecutors=1",
                  "spark.dynamicAllocation.executorIdleTimeout=2s",
                  "spark.dynamicAllocation.shuffleTracking.timeout=2s",
                  "spark.yarn.scheduler.heartbeat.interval-ms=200")
              .finish()
              .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      assertThat(spark.lines()).contains("With new executors: 500");
      assertThat(jobs.containers())
          .as("a master, and an executor for each job")
          .hasSizeGreaterThanOrEqualTo(3);
      jobs.assertSucceededAndCleanedUp("SPARK");
    }
  }
}
