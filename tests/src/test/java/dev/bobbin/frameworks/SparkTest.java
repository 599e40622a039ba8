package dev.bobbin.frameworks;

import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkTest {
  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void countsWordsThroughAShuffle(String deployMode, @TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.up();

      jobs.spark(deployMode, words.directory(), root.resolve("counts"), root.resolve("no-gate"))
          .finish()
          .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      jobs.assertSucceededAndCleanedUp("SPARK");
    }
  }
}
