package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OlderClientTest {
  private static final String HADOOP_3_3 = Jobs.MODULES.resolve("hadoop33/target/jars") + "/*";

  @Test
  void clientOfHadoop33RunsAJobAndListsIt(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.up();

      cluster
          .startClient(
              HADOOP_3_3 + ":" + Jobs.JAR,
              "dev.bobbin.jobs.MapReduceWordCount",
              words.directory().toString(),
              root + "/counts",
              root + "/no-gate")
          .finish()
          .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), Jobs.MAPREDUCE_PARTS);
      jobs.assertSucceededAndCleanedUp("MAPREDUCE");
      assertThat(
              cluster
                  .startClient(
                      HADOOP_3_3,
                      "org.apache.hadoop.yarn.client.cli.ApplicationCLI",
                      "application",
                      "-list",
                      "-appStates",
                      "ALL")
                  .finish()
                  .assertSuccess()
                  .out())
          .containsPattern("mapreduce word count\\s+MAPREDUCE.*FINISHED\\s+SUCCEEDED");
    }
  }
}
