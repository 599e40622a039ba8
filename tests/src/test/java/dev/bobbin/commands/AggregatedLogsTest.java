package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.worker.os.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logs with a remote directory, read by {@code bobbin logs} and by the stock {@code yarn logs}. */
class AggregatedLogsTest {
  @TempDir Path directory;

  @Test
  void logsAreReadLiveAndOutliveTheWorkerThoughTheFirstUploadsFail() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      // A file in the way fails every upload.
      Path obstacle = Files.createFile(cluster.root().resolve("remote"));
      cluster
          .set("yarn.log-aggregation-enable", "true")
          .set("yarn.nodemanager.remote-app-log-dir", "file://" + obstacle + "/logs")
          .set("yarn.nodemanager.log-aggregation.compression-type", "gz");
      cluster.manager("--auth", "simple");
      Child worker = cluster.worker("--auth", "simple");
      YarnClient yarn = cluster.yarn();
      Gate gate = new Gate(cluster);
      Child run =
          cluster.startBobbin(
              "run", "--", "bash", "-c", gate.script() + "seq 300000; echo last words >&2");
      Gate.awaitTasks(run, 1);
      ApplicationId app = yarn.getApplications().get(0).getApplicationId();
      Callable<LogAggregationStatus> status =
          () -> yarn.getApplicationReport(app).getLogAggregationStatus();

      assertThat(yarnLogs(cluster, app))
          .contains("waiting ", "LogAggregationType: LOCAL", "End of LogType:stdout.");
      assertThat(status.call()).isEqualTo(LogAggregationStatus.NOT_START);

      gate.open();
      run.finish().assertSuccess();
      Cluster.patiently().until(status, LogAggregationStatus.RUNNING_WITH_FAILURE::equals);
      String fromTheWorker = cluster.bobbin("logs", app.toString()).assertSuccess().out();
      assertThat(fromTheWorker).contains("stdout] 300000\n", "stderr] last words\n");

      worker.kill();
      cluster
          .bobbin("logs", app.toString())
          .assertFailure("Cannot read the logs on localhost:", "They are not aggregated");

      Files.delete(obstacle);
      worker = cluster.restart(worker);
      Cluster.patiently().until(status, LogAggregationStatus.SUCCEEDED::equals);
      worker.kill();
      assertThat(cluster.bobbin("logs", app.toString()).assertSuccess().out().equals(fromTheWorker))
          .isTrue();
      assertThat(yarnLogs(cluster, app))
          .contains("LogAggregationType: AGGREGATED", "\n299999\n300000\n", "last words");

      String files =
          "/api/v1/apps/%s/log-files/container_%s_01_000002/"
              .formatted(app, app.toString().replace("application_", ""));
      assertThat(get(cluster, files + "stdout?start=-14&size=6").text()).isEqualTo("299999");
      assertThat(get(cluster, files + "absent").text()).contains("has no log \"absent\". It has: ");
      assertThat(get(cluster, files.replace("000002", "000009") + "stdout").status).isEqualTo(404);
    }
  }

  @Test
  void rolledLogsAreReadTogetherWithWhatTheWorkerStillHas() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      cluster
          .set("yarn.log-aggregation-enable", "true")
          .set("yarn.nodemanager.remote-app-log-dir", "file://" + directory + "/remote")
          .set(CommonKeys.ROLLING.key(), "1")
          .set(WorkerKeys.ANY_ROLLING.key(), "true")
          .up();
      YarnClient yarn = cluster.yarn();
      ApplicationSubmissionContext context =
          yarn.createApplication().getApplicationSubmissionContext();
      context.setResource(Resource.newInstance(1024, 1));
      context.setLogAggregationContext(LogAggregationContext.newInstance(null, null, "^old", null));
      context.setAMContainerSpec(
          ContainerLaunchContext.newInstance(
              Map.of(),
              Map.of(),
              List.of(
                  "echo current; echo earlier >draft; mv draft <LOG_DIR>/old.1; exec sleep 600"),
              null,
              null,
              null));
      ApplicationId app = yarn.submitApplication(context);
      Path logs =
          cluster
              .data()
              .worker()
              .resolve(
                  "logs/%s/%s_01_000001"
                      .formatted(app, app.toString().replace("application", "container")));
      String listing = "/api/v1/apps/" + app + "/log-files";
      Cluster.patiently()
          .until(
              () ->
                  get(cluster, listing).text().contains("old.1.rolled-")
                      && FileTrees.list(logs).stream()
                          .noneMatch(file -> file.toString().contains("/old.1")));
      assertThat(cluster.bobbin("logs", app.toString()).assertSuccess().out())
          .containsOnlyOnce("earlier\n")
          .containsOnlyOnce("current\n");
      yarn.killApplication(app);
      Cluster.patiently()
          .until(
              () ->
                  yarn.getApplicationReport(app).getLogAggregationStatus()
                      == LogAggregationStatus.SUCCEEDED);
      assertThat(yarnLogs(cluster, app))
          .contains("LogType:old.1\n")
          .containsOnlyOnce("earlier\n")
          .containsOnlyOnce("current\n");
    }
  }

  @Test
  void withoutAnAggregateLogsThatTheWorkerHasDeletedAreNamedAsMissing() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      cluster.set("yarn.nodemanager.log.retain-seconds", "1").up();
      String app = Output.appIn(cluster.bobbin("run", "--detach", "true").assertSuccess().out());
      Cluster.patiently()
          .until(
              () ->
                  get(cluster, "/api/v1/apps/" + app + "/log-files")
                      .text()
                      .matches(".*\"ended\":true.*\"containers\":\\[].*"));

      cluster.bobbin("logs", app).assertFailure("The worker on localhost no longer has");
    }
  }

  @Test
  void logsThatAreLostFromAWorkersDiskAreNamedAsMissing() throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      cluster.up();
      String app =
          Output.appIn(cluster.bobbin("run", "-n", "2", "echo", "hi").assertSuccess().err());
      String listing = "/api/v1/apps/" + app + "/log-files";
      Cluster.patiently().until(() -> get(cluster, listing).text().contains("\"ended\":true"));
      assertThat(get(cluster, listing).text()).contains("\"gaps\":[]");
      String container = app.replace("application", "container") + "_01_000002";

      FileTrees.delete(cluster.data().worker().resolve("logs/" + app + "/" + container));
      assertThat(get(cluster, listing).text())
          .contains("The log files of " + container + " have been deleted");
      Path records = cluster.data().worker().resolve("state/history/" + app);
      Cluster.patiently().until(() -> Files.deleteIfExists(records.resolve(container + ".json")));
      assertThat(get(cluster, listing).text())
          .contains("no longer has all of this application's logs");
    }
  }

  private static HttpCall.Answer get(Cluster cluster, String target) throws IOException {
    return HttpCall.of("GET", target, cluster.bearerToken())
        .sendTo(cluster.conf().get(Endpoint.WEB.key()));
  }

  private static String yarnLogs(Cluster cluster, ApplicationId app) throws Exception {
    return cluster
        .startClient(
            Distribution.HADOOP_CLASS_PATH,
            "org.apache.hadoop.yarn.client.cli.LogsCLI",
            "-applicationId",
            app.toString())
        .finish()
        .assertSuccess()
        .out();
  }
}
