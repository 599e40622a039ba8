package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.bobbin.gateway.service.apps.TimelineTokens;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A site's own servers for history, beside Bobbin. */
class HistoryServersTest {
  private static final String STOCK = Jobs.MODULES.resolve("yarn/target/jars") + "/*";

  @TempDir Path root;

  @Test
  void aJobsTrackingUrlLeadsToTheJobHistoryServerAndItsLinksToTheLogs() throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      int port = Host.freePorts();
      String web = "localhost:" + port;
      cluster
          .set("mapreduce.jobhistory.webapp.address", web)
          .set("mapreduce.jobhistory.address", "localhost:" + (port + 1))
          .set("mapreduce.jobhistory.admin.address", "localhost:" + (port + 2))
          .set("yarn.log-aggregation-enable", "true")
          .set("yarn.nodemanager.remote-app-log-dir", "file://" + root + "/remote")
          .set("yarn.log-aggregation.file-formats", "IFile,TFile")
          .set(
              "yarn.log-aggregation.file-controller.IFile.class",
              LogAggregationIndexedFileController.class.getName())
          // Nothing listens there, and masters' pages must not care.
          .set("yarn.web-proxy.address", "127.0.0.9:" + (port + 3))
          .up();
      startStock(cluster, "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer");
      Words words = new Words(root);
      Path gate = Files.createDirectory(root.resolve("gate"));
      Child job = jobs.mapReduce(words.directory().toString(), root + "/counts", gate);
      YarnClient yarn = cluster.yarn();
      ApplicationId app =
          Cluster.patiently()
              .until(
                  () -> yarn.getApplications(EnumSet.of(YarnApplicationState.RUNNING)),
                  found -> !found.isEmpty())
              .get(0)
              .getApplicationId();
      String manager = cluster.conf().get(Endpoint.WEB.key());
      assertThat(
              HttpCall.of("GET", "/proxy/" + app + "/ws/v1/mapreduce/info", cluster.bearerToken())
                  .sendTo(manager)
                  .text())
          .contains(app.toString());
      MoreFiles.deleteRecursively(gate, RecursiveDeleteOption.ALLOW_INSECURE);
      job.finish().assertSuccess();
      Cluster.patiently()
          .until(
              () ->
                  yarn.getApplicationReport(app).getLogAggregationStatus()
                      == LogAggregationStatus.SUCCEEDED);

      String page = "/jobhistory/job/" + app.toString().replace("application", "job");
      String history = yarn.getApplicationReport(app).getOriginalTrackingUrl();
      assertThat(history).endsWith(":" + port + page);
      assertThat(cluster.bobbin("status", app.toString()).assertSuccess().lines())
          .anyMatch(line -> line.startsWith("History") && line.endsWith(history));
      HttpResponse<String> redirect =
          HttpClient.newHttpClient()
              .send(
                  HttpRequest.newBuilder(
                          URI.create(yarn.getApplicationReport(app).getTrackingUrl()))
                      .header("Authorization", "Bearer " + cluster.bearerToken())
                      .build(),
                  HttpResponse.BodyHandlers.ofString());
      assertThat(redirect.headers().firstValue("Location")).hasValue(history);
      Matcher logs =
          Pattern.compile("/jobhistory/logs/[^\"']+")
              .matcher(HttpCall.of("GET", page, null).sendTo(web).text());
      assertThat(logs.find()).isTrue();
      assertThat(HttpCall.of("GET", logs.group() + "/syslog/?start=0", null).sendTo(web).text())
          .contains("Created MRAppMaster");
      assertThat(cluster.bobbin("logs", app.toString()).assertSuccess().out())
          .contains("Created MRAppMaster");
    }
  }

  @Test
  @Tag("long")
  void aTimelineServerOfVersionOneKeepsItsClients() throws Exception {
    try (Cluster cluster = new Cluster(root);
        Jobs jobs = new Jobs(cluster)) {
      int port = Host.freePorts();
      String web = "localhost:" + port;
      cluster
          .set("yarn.timeline-service.enabled", "true")
          .set("yarn.timeline-service.webapp.address", web)
          .set("yarn.timeline-service.address", "localhost:" + (port + 1))
          .set(
              "yarn.timeline-service.store-class",
              "org.apache.hadoop.yarn.server.timeline.MemoryTimelineStore")
          .set("mapreduce.job.emit-timeline-data", "true")
          .up();
      startStock(
          cluster,
          "org.apache.hadoop.yarn.server.applicationhistoryservice.ApplicationHistoryServer");
      Cluster.patiently()
          .ignoreExceptions()
          .until(() -> HttpCall.of("GET", "/ws/v1/timeline/", null).sendTo(web).isOk());
      Words words = new Words(root);
      jobs.spark(
              "cluster",
              words.directory(),
              root.resolve("spark"),
              root.resolve("no-gate"),
              Jobs.SPARK_IN_PLACE,
              "spark.executor.instances=1")
          .finish()
          .assertSuccess();
      jobs.mapReduce(words.directory().toString(), root + "/counts", root.resolve("no-gate"))
          .finish()
          .assertSuccess();
      assertThat(HttpCall.of("GET", "/ws/v1/timeline/MAPREDUCE_JOB", null).sendTo(web).text())
          .contains("JOB_FINISHED");

      String issued =
          HttpCall.of(
                  "GET",
                  "/ws/v1/timeline/?op=GETDELEGATIONTOKEN&renewer="
                      + System.getProperty("user.name"),
                  null)
              .sendTo(web)
              .text();
      Token<?> token =
          TokenBytes.token(new ObjectMapper().readTree(issued).at("/Token/urlString").asText());
      TimelineTokens tokens =
          new TimelineTokens(Settings.load(null, Map.of(ManagerKeys.TIMELINE_V1_HTTP.key(), web)));
      assertThat(tokens.renew(token)).isGreaterThan(System.currentTimeMillis());
      tokens.cancel(token);
      assertThatThrownBy(() -> tokens.renew(token)).isInstanceOf(IOException.class);
    }
  }

  private static void startStock(Cluster cluster, String server)
      throws IOException, InterruptedException {
    cluster.startClient(
        STOCK,
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-Djava.io.tmpdir=" + cluster.root(),
        server);
  }
}
