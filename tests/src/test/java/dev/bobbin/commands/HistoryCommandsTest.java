package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * One contended afternoon on a real cluster, asked about through every command that reads history.
 */
class HistoryCommandsTest {
  @Test
  void waitsFailuresUseAndForecastsComeFromTheJournalOnlineAndOffline(@TempDir Path root)
      throws Exception {
    try (Cluster cluster = new Cluster(root).set("yarn.nodemanager.resource.memory-mb", "4096")) {
      Child up = cluster.up();
      String hog =
          detach(
              cluster,
              "--name",
              "=hog",
              "--memory",
              "2g",
              "sh",
              "-c",
              "echo up; until [ -e %s/go ]; do sleep 0.1; done".formatted(root));
      Cluster.patiently().until(() -> cluster.bobbin("logs", hog).out().contains("up"));
      String late =
          detach(
              cluster,
              "--name",
              "late",
              "-n",
              "2",
              "--memory",
              "2g",
              "sh",
              "-c",
              "seq 50; [ $BOBBIN_INDEX = 0 ] || { echo 'load: bad row 7' >&2; exit 3; }");
      Cluster.patiently()
          .until(
              () ->
                  cluster.bobbin("replay", late, "--brief").out().contains("It is behind " + hog));
      String moment = String.valueOf(System.currentTimeMillis());
      Files.createFile(root.resolve("go"));
      Cluster.patiently()
          .until(() -> cluster.bobbin("replay", late).out().contains("holds no container"));

      String why = cluster.bobbin("why", late).assertSuccess().out();
      assertThat(why)
          .contains(
              "It failed.",
              "task 1 (container_",
              "exited with code 3.",
              "stderr: load: bad row 7",
              "for containers: no node has room.",
              "It was behind " + hog);
      assertThat(cluster.bobbin("why", hog).out())
          .contains("1 task of 2 GB, 1 vcore: peak ", "1 GB would do: --memory 1024m.");
      assertThat(
              cluster
                  .bobbin("logs", late, "--task", "0", "--file", "stdout", "--tail", "2")
                  .assertSuccess()
                  .lines())
          .containsExactly("[01_000002 stdout] 49", "[01_000002 stdout] 50");
      assertThat(
              cluster
                  .bobbin("logs", late, "--failed", "--file", "stderr", "--json")
                  .json()
                  .get("line")
                  .asText())
          .isEqualTo("load: bad row 7");
      cluster
          .bobbin("logs", late, "--container", "9")
          .assertFailure("No log of " + late + " matches");
      assertThat(
              cluster
                  .bobbin(
                      "apps", "--state", "failed", "--queue", "default", "--since", "1h", "--json")
                  .json()
                  .findValuesAsText("id"))
          .containsExactly(late);

      cluster.bobbin("token", "create", "bob", "--out", "bob.token").assertSuccess();
      Result others = cluster.bobbin("usage", "--token", "bob.token").assertSuccess();
      assertThat(others.out() + others.err())
          .contains("nothing that you may see", "not yours to see");
      assertThat(cluster.bobbin("replay", "cluster", "--at", moment, "--token", "bob.token").out())
          .contains("2 more are not yours to see")
          .doesNotContain(hog);
      cluster.bobbin("whatif", "--token", "bob.token").assertFailure("for administrators");
      cluster.bobbin("whatif", "--app", late, "--token", "bob.token").assertFailure("may not view");
      double mbSeconds = 0;
      for (ApplicationReport app : cluster.yarn().getApplications()) {
        mbSeconds += (double) app.getApplicationResourceUsageReport().getMemorySeconds();
      }
      assertThat(
              cluster.bobbin("usage", "--json").json().at("/total/gbHours").asDouble()
                  * 1024
                  * 3600)
          .isCloseTo(mbSeconds, within(2.0));
      JsonNode served = cluster.bobbin("whatif", "--nodes", "+1", "--json").json();
      assertThat(served.at("/all/changed/meanWaitMs").asLong())
          .isLessThan(served.at("/all/unchanged/meanWaitMs").asLong() / 4);

      up.stop();
      assertThat(cluster.bobbin("why", late).assertSuccess().out()).isEqualTo(why);
      assertThat(cluster.bobbin("usage", "--by", "name", "--csv").assertSuccess().out())
          .contains("\"'=hog\",1,0,", "\"late\",1,1,");
      assertThat(cluster.bobbin("replay", "cluster", "--at", moment).assertSuccess().out())
          .contains("2 applications held 4 GB, 3 vcores, and 1 waited", "It is behind " + hog);
      assertThat(cluster.bobbin("whatif", "--nodes", "+1", "--json").json().get("all"))
          .isEqualTo(served.get("all"));
      Path queues =
          Files.writeString(
              root.resolve("mine.xml"),
              "\uFEFF<allocations>\r\n<queue name=\"default\"><maxRunningApps>1</maxRunningApps></queue></allocations>");
      assertThat(
              cluster
                  .bobbin("whatif", "--queues", queues.toString(), "--app", late)
                  .assertSuccess()
                  .out())
          .contains("RECORDED", late)
          .doesNotContain(hog);
      assertThat(cluster.processes()).isEmpty();
    }
  }

  private static String detach(Cluster cluster, String... arguments) throws Exception {
    return cluster
        .bobbin(
            Stream.concat(Stream.of("run", "--detach"), Stream.of(arguments))
                .toArray(String[]::new))
        .assertSuccess()
        .out()
        .strip();
  }
}
