package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TezTest {
  private static final Path JARS = Jobs.MODULES.resolve("tez/target/jars");

  @Test
  void countsWordsThroughTheWorkersShuffle(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster.set("yarn.http.policy", "HTTPS_ONLY").up();

      Result tez =
          cluster
              .startClient(
                  String.join(":", Distribution.HADOOP_CLASS_PATH, JARS + "/*", Jobs.JAR),
                  "dev.bobbin.jobs.TezWordCount",
                  words.directory().toString(),
                  root + "/counts",
                  "tez.lib.uris=%s,%s".formatted(JARS.toUri(), Path.of(Jobs.JAR).toUri()),
                  "tez.use.cluster.hadoop-libs=true",
                  "tez.staging-dir=" + root + "/staging",
                  "tez.am.launch.cmd-opts=" + Cluster.QUICK_START,
                  "tez.task.launch.cmd-opts=" + Cluster.QUICK_START,
                  "tez.am.sleep.time.before.exit.millis=1000",
                  // On one worker, a task would read the others' output from the disk.
                  "tez.runtime.optimize.local.fetch=false")
              .finish()
              .assertSuccess();

      words.assertCountedIn(root.resolve("counts"), 2);
      jobs.assertSucceededAndCleanedUp("TEZ");
      assertThat(jobs.timesLogged("csize=")).as("fetches from the shuffle service").isPositive();
      assertThat(tez.out()).contains("SUCCEEDED");
    }
  }
}
