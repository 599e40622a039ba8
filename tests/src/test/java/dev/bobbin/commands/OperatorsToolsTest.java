package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.frameworks.Jobs;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The {@code yarn} commands that change a cluster, and the files for monitors that come with
 * Bobbin.
 */
class OperatorsToolsTest {
  private static final Path MONITORING = Distribution.HOME.resolve("monitoring");

  @TempDir Path directory;

  @Test
  void whatTheYarnCommandChangesOutlastsARestart() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      Child up = cluster.set(ManagerKeys.QUEUE_STORE.key(), "leveldb").up("--auth", "simple");
      String node = cluster.yarn().getNodeReports().get(0).getNodeId().toString();
      yarn(
          cluster,
          "schedulerconf -add root.etl:capacity=30;root.old:capacity=0 -update root.default:capacity=70 -global yarn.scheduler.capacity.maximum-applications=50",
          "schedulerconf -remove root.old",
          "rmadmin -addToClusterNodeLabels big",
          "nodeattributes -add localhost:os=linux,old=1",
          "nodeattributes -remove localhost:old",
          "rmadmin -replaceLabelsOnNode " + node + "=big",
          "rmadmin -updateNodeResource " + node + " 3072 3");
      up.stop();
      cluster.restart(up);
      assertThat(yarn(cluster, "schedulerconf -getConf", "queue -status etl", "cluster -lnl"))
          .contains("<value>default,etl</value>", "<value>50</value>", "Capacity : 30.0", "<big:");
      assertThat(
              yarn(
                  cluster,
                  "nodeattributes -list",
                  "nodeattributes -nodestoattributes",
                  "nodeattributes -attributestonodes"))
          .contains("rm.yarn.io/os", "linux")
          .doesNotContain("rm.yarn.io/old");
      NodeReport report = cluster.yarn().getNodeReports().get(0);
      assertThat(report.getNodeLabels()).containsExactly("big");
      assertThat(report.getCapability().getMemorySize()).isEqualTo(3072);
    }
  }

  @Test
  void theAlertsFireAsMeantAndEveryMetricThatTheyOrTheDashboardNameIsServed() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      cluster.up();
      cluster
          .start(List.of("promtool", "check", "rules", MONITORING + "/alerts.yml"), Map.of())
          .finish()
          .assertSuccess();
      cluster
          .start(
              List.of(
                  "promtool",
                  "test",
                  "rules",
                  Path.of("src/test/resources/alerts-test.yml").toAbsolutePath().toString()),
              Map.of())
          .finish()
          .assertSuccess();

      // As rules, the dashboard's queries get checked too.
      List<String> queries =
          new ObjectMapper()
              .readTree(MONITORING.resolve("dashboard.json").toFile())
              .findValuesAsText("expr");
      List<Map<String, String>> rules =
          IntStream.range(0, queries.size())
              .mapToObj(i -> Map.of("record", "panel:query" + i, "expr", queries.get(i)))
              .toList();
      Path file =
          Files.writeString(
              directory.resolve("panels.yml"),
              new ObjectMapper()
                  .writeValueAsString(
                      Map.of("groups", List.of(Map.of("name", "panels", "rules", rules)))));
      cluster
          .start(List.of("promtool", "check", "rules", file.toString()), Map.of())
          .finish()
          .assertSuccess();

      cluster.bobbin("run", "true").assertSuccess();
      String served =
          metrics(cluster, cluster.conf().get(Endpoint.WEB.key()))
              + metrics(cluster, cluster.yarn().getNodeReports().get(0).getHttpAddress());
      Set<String> named =
          Pattern.compile("\\b(bobbin|jvm)_\\w+")
              .matcher(Files.readString(MONITORING.resolve("alerts.yml")) + queries)
              .results()
              .map(MatchResult::group)
              .collect(Collectors.toSet());
      // That one has a series only while some node is set aside.
      assertThat(named)
          .hasSizeGreaterThan(12)
          .filteredOn(name -> !served.matches("(?s).*\n" + name + "[{ ].*"))
          .containsExactly("bobbin_node_set_aside");
    }
  }

  private static String metrics(Cluster cluster, String address) throws IOException {
    return HttpCall.of("GET", "/metrics", cluster.bearerToken()).sendTo(address).text() + "\n";
  }

  private static String yarn(Cluster cluster, String... commands) throws Exception {
    String[] all =
        Stream.concat(Stream.of("dev.bobbin.jobs.YarnCommands"), Stream.of(commands))
            .toArray(String[]::new);
    return cluster
        .startClient(Distribution.HADOOP_CLASS_PATH + ":" + Jobs.JAR, all)
        .finish()
        .assertSuccess()
        .out();
  }
}
