package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MapReduceTimelineTest {
  @Test
  void aJobPublishesWithTheTokenFromAllocateAndStockToolsReadTheHistory(@TempDir Path root)
      throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      Words words = new Words(root);
      cluster
          .set("mapreduce.job.emit-timeline-data", "true")
          .set("yarn.nodemanager.container-monitor.interval-ms", "300")
          .up();

      jobs.mapReduce(words.directory().toString(), root + "/counts", root.resolve("no-gate"))
          .finish()
          .assertSuccess();
      jobs.assertSucceededAndCleanedUp("MAPREDUCE");

      String app = cluster.yarn().getApplications().get(0).getApplicationId().toString();
      Map<String, List<JsonNode>> byType = new TreeMap<>();
      cluster
          .bobbin("timeline", app, "--json")
          .json()
          .forEach(
              entity ->
                  byType
                      .computeIfAbsent(entity.path("type").asText(), type -> new ArrayList<>())
                      .add(entity));
      JsonNode job = byType.get("MAPREDUCE_JOB").get(0);
      assertThat(job.path("events").findValuesAsText("id"))
          .contains("JOB_SUBMITTED", "JOB_FINISHED");
      assertThat(job.at("/configs/mapreduce.job.name").asText()).isEqualTo("mapreduce word count");
      assertThat(series(job, "org.apache.hadoop.mapreduce.TaskCounter:MAP_INPUT_RECORDS"))
          .containsExactly(4000L);
      assertThat(byType.get("MAPREDUCE_TASK"))
          .hasSize(4)
          .allSatisfy(
              task ->
                  assertThat(task.path("events").findValuesAsText("id"))
                      .contains("TASK_STARTED", "TASK_FINISHED"));
      assertThat(byType.get("MAPREDUCE_TASK_ATTEMPT")).hasSize(4);
      assertThat(byType.get("YARN_CONTAINER")).hasSize(5);

      JsonNode master =
          byType.get("YARN_CONTAINER").stream()
              .filter(container -> container.path("id").asText().endsWith("_000001"))
              .findFirst()
              .orElseThrow();
      assertThat(series(master, "MEMORY"))
          .hasSizeGreaterThan(2)
          .anyMatch(bytes -> bytes > 50 << 20);
      assertThat(series(master, "CPU")).hasSizeGreaterThan(1).anyMatch(percent -> percent > 0);
      assertThat(cluster.bobbin("timeline", app).assertSuccess().out())
          .contains("MAPREDUCE_JOB " + app.replace("application", "job"), "JOB_FINISHED", "MEMORY");

      // With timeline v2 on, this command asks the reader too.
      Result containers =
          cluster
              .startClient(
                  Distribution.HADOOP_CLASS_PATH,
                  "org.apache.hadoop.yarn.client.cli.ApplicationCLI",
                  "container",
                  "-Dyarn.timeline-service.enabled=true",
                  "-list",
                  app.replace("application", "appattempt") + "_000001")
              .finish()
              .assertSuccess();
      assertThat(containers.err()).doesNotContain("WARN", "ERROR", "Exception");
      assertThat(containers.out()).contains("Total number of containers :5");
    }
  }

  private static List<Long> series(JsonNode entity, String name) {
    List<Long> values = new ArrayList<>();
    for (JsonNode metric : entity.path("metrics")) {
      if (metric.path("id").asText().equals(name)) {
        metric.path("values").forEach(value -> values.add(value.asLong()));
      }
    }
    return values;
  }
}
