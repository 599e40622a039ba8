package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class LivyTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Test
  void aBatchRunsAndLivyFindsItsApplication(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      cluster.up();
      Words words = new Words(root);
      // Maven has Spark's jars, but not its scripts.
      Path submit = Files.createDirectories(root.resolve("spark/bin")).resolve("spark-submit");
      Files.writeString(
          submit,
          """
          #!/bin/sh
          SPARK_HOME=%s exec "$JAVA_HOME/bin/java" %s -Duser.home=%s -cp "$HADOOP_CONF_DIR:%1$s/jars/*" org.apache.spark.deploy.SparkSubmit "$@"
          """
              .formatted(Jobs.SPARK_HOME, Cluster.QUICK_START, root));
      Files.setPosixFilePermissions(submit, PosixFilePermissions.fromString("rwx------"));
      Path conf = Files.createDirectory(root.resolve("livy"));
      int port = Host.freePorts();
      Files.writeString(
          conf.resolve("livy.conf"),
          """
          livy.server.host=127.0.0.1
          livy.server.port=%d
          livy.spark.master=yarn
          livy.spark.deploy-mode=cluster
          livy.spark.scala-version=2.11
          livy.ui.enabled=false
          livy.server.yarn.poll-interval=500ms
          livy.file.local-dir-whitelist=/
          """
              .formatted(port));
      Map<String, String> environment = new HashMap<>(cluster.env());
      environment.putAll(
          Map.of(
              "SPARK_HOME",
              root + "/spark",
              "LIVY_CONF_DIR",
              conf.toString(),
              "LIVY_HOME",
              conf.toString(),
              "LIVY_LOG_DIR",
              conf.toString(),
              "SPARK_LOCAL_IP",
              "127.0.0.1"));
      Child livy =
          cluster.startJava(
              environment,
              Jobs.MODULES.resolve("livy/target/jars") + "/*",
              "org.apache.livy.server.LivyServer");
      String address = "127.0.0.1:" + port;
      Cluster.patiently()
          .ignoreExceptions()
          .until(() -> !livy.isAlive() || call(address, "GET", "/batches", null).has("total"));
      assertThat(livy.isAlive()).as(livy.toString()).isTrue();

      List<String> inPlace = Splitter.on('=').splitToList(Jobs.SPARK_IN_PLACE);
      Map<String, String> settings =
          Map.of(
              inPlace.get(0),
              inPlace.get(1),
              "spark.executor.instances",
              "1",
              "spark.yarn.appMasterEnv.SPARK_LOCAL_IP",
              "127.0.0.1",
              "spark.executorEnv.SPARK_LOCAL_IP",
              "127.0.0.1",
              "spark.driver.extraJavaOptions",
              Cluster.QUICK_START,
              "spark.executor.extraJavaOptions",
              Cluster.QUICK_START);
      assertThat(
              call(
                      address,
                      "POST",
                      "/batches",
                      JSON.writeValueAsString(
                          Map.of(
                              "file",
                              "file://" + Jobs.JAR,
                              "className",
                              "dev.bobbin.jobs.SparkWordCount",
                              "conf",
                              settings,
                              "args",
                              List.of(
                                  words.directory().toUri().toString(),
                                  root.resolve("counts").toUri().toString(),
                                  root + "/no-gate"))))
                  .path("id")
                  .asInt(-1))
          .isZero();
      JsonNode batch =
          Cluster.patiently()
              .until(
                  () -> call(address, "GET", "/batches/0", null),
                  reply -> reply.path("state").asText().matches("success|dead|killed|error"));
      assertThat(batch.path("state").asText()).as(batch.toString()).isEqualTo("success");
      ApplicationReport report = cluster.yarn().getApplications().get(0);
      assertThat(batch.path("appId").asText()).isEqualTo(report.getApplicationId().toString());
      assertThat(batch.at("/appInfo/sparkUiUrl").asText()).isEqualTo(report.getTrackingUrl());
      words.assertCountedIn(root.resolve("counts"), Jobs.SPARK_PARTS);
      jobs.assertSucceededAndCleanedUp("SPARK");
    }
  }

  private static JsonNode call(String address, String method, String path, String body)
      throws IOException {
    return JSON.readTree(
        new HttpCall(method, path, Map.of("Content-Type", "application/json"), body)
            .sendTo(address)
            .body);
  }
}
