package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class JobsSurviveRestartsTest {
  /**
   * The server dies with both jobs mid-shuffle. MapReduce's reducers have one map's output and wait
   * for the other's. Two of Spark's six reducing tasks have begun.
   */
  @ParameterizedTest
  @ValueSource(strings = {"up", "manager", "worker"})
  void jobsFinishInTheSameContainersAfterKillOf(String role, @TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      Map<String, Child> servers =
          role.equals("up")
              ? Map.of("up", cluster.up())
              : Map.of("manager", cluster.manager(), "worker", cluster.worker());
      Path sparkGate = Files.createDirectory(root.resolve("spark-gate"));
      Path mapGate = Files.createDirectory(root.resolve("map-gate"));
      Child spark =
          jobs.spark(
              "cluster", words.directory(), root.resolve("spark"), sparkGate, Jobs.SPARK_IN_PLACE);
      Child mapReduce = jobs.mapReduce(words.directory().toString(), root + "/mapreduce", mapGate);
      spark.awaitOutput("both executors at the gate", () -> arrivals(sparkGate) == 2);
      mapReduce.awaitOutput("a map at the gate", () -> arrivals(mapGate) == 1);
      Cluster.patiently().until(() -> jobs.timesLogged("about to shuffle output of map") == 2);
      List<String> containers = jobs.containers();

      servers.get(role).kill();
      // Spark does all its remaining work while the server is down.
      open(sparkGate);
      Cluster.patiently().until(() -> Files.exists(root.resolve("spark/_SUCCESS")));
      // So does the last map. A reducer that finds the shuffle port closed sleeps for a minute,
      // so only the worker's case pays for that.
      if (!role.equals("up")) {
        open(mapGate);
        Cluster.patiently().until(() -> jobs.timesLogged("Got 1 new map-outputs") == 4);
      }
      cluster.restart(servers.get(role));
      open(mapGate);

      mapReduce.finish().assertSuccess();
      spark.finish().assertSuccess();
      words.assertCountedIn(root.resolve("mapreduce"), Jobs.MAPREDUCE_PARTS);
      words.assertCountedIn(root.resolve("spark"), Jobs.SPARK_PARTS);
      jobs.assertSucceededAndCleanedUp("SPARK", "MAPREDUCE");
      assertThat(jobs.containers()).hasSize(3 + 5).isEqualTo(containers);
    }
  }

  private static void open(Path gate) throws IOException {
    if (Files.exists(gate)) {
      Files.move(gate, Path.of(gate + "-open"));
    }
  }

  private static int arrivals(Path gate) {
    return gate.toFile().list().length;
  }
}
