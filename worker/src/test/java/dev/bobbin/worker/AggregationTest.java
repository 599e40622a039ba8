package dev.bobbin.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogFormat;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AggregationTest extends WorkerTestBase {
  @BeforeEach
  void aggregate() {
    rig.keys.put("yarn.log-aggregation-enable", "true");
    rig.keys.put(
        "yarn.nodemanager.remote-app-log-dir", dir.resolve("remote/logs").toUri().toString());
  }

  @Test
  void logsOutlastTheirRetentionAndARestartUntilTheyAreAggregated() throws Exception {
    rig.keys.put("yarn.nodemanager.log.retain-seconds", "1");
    Path obstacle = Files.createFile(dir.resolve("remote"));
    rig.start();
    ContainerId id =
        rig.script(
                "echo secret >$T/secret; ln -s $T/secret $LOG_DIRS/link; echo hello >$LOG_DIRS/stdout")
            .run()
            .getContainerId();
    // This one has no containers to aggregate, and shows when the retention has run.
    Path witness = Files.createDirectories(rig.state("history/application_1000_0009"));
    rig.manager.order(reply -> reply.addAllApplicationsToCleanup(List.of(Rig.APP)));
    Rig.until(() -> rig.manager.uploads.get(Rig.APP) == LogAggregationStatus.RUNNING_WITH_FAILURE);
    Files.setLastModifiedTime(Files.createDirectories(witness), FileTime.from(Instant.now()));
    Rig.until(() -> !Files.exists(witness));

    rig.stop();
    Files.delete(obstacle);
    rig.start();
    Rig.until(() -> rig.manager.uploads.get(Rig.APP) == LogAggregationStatus.SUCCEEDED);
    assertThat(readAsYarn(id)).contains("hello").doesNotContain("secret");
    Rig.until(() -> !Files.exists(rig.logDir(id)));
  }

  @Test
  void aWorkerThatLeavesTheClusterAggregatesWhatItHas() throws Exception {
    rig.start();
    ContainerId id = rig.script("echo hello >$LOG_DIRS/stdout").run().getContainerId();
    Rig.until(() -> rig.manager.uploads.get(Rig.APP) == LogAggregationStatus.NOT_START);
    rig.manager.send(reply -> reply.setNodeAction(NodeAction.SHUTDOWN));
    Rig.until(() -> rig.worker.stopped().toCompletableFuture().isDone());
    assertThat(rig.manager.uploads).containsEntry(Rig.APP, LogAggregationStatus.SUCCEEDED);
    assertThat(readAsYarn(id)).contains("hello");
  }

  private String readAsYarn(ContainerId id) throws IOException {
    Path file =
        dir.resolve(
            "remote/logs/alice/bucket-logs-tfile/0001/%s/%s"
                .formatted(Rig.APP, rig.node().toString().replace(':', '_')));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file))).endsWith("---");
    try (AggregatedLogFormat.LogReader reader =
        new AggregatedLogFormat.LogReader(
            new Configuration(), new org.apache.hadoop.fs.Path(file.toUri()))) {
      assertThat(reader.getApplicationOwner()).isEqualTo("alice");
      AggregatedLogFormat.LogKey key = new AggregatedLogFormat.LogKey();
      byte[] files = reader.next(key).readAllBytes();
      assertThat(key).hasToString(id.toString());
      return new String(files, UTF_8);
    }
  }
}
