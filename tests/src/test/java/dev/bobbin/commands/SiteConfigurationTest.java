package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A site's existing Hadoop configuration. */
class SiteConfigurationTest {
  @Test
  void isUsedReportedAndPassedOnWithoutItsSecrets(@TempDir Path directory) throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      Path logs = cluster.root().resolve("site-logs");
      Path site = Files.createDirectory(cluster.root().resolve("site"));
      write(
          site.resolve("core-site.xml"),
          Map.of("fs.s3a.secret.key", "hunter2", "io.file.buffer.size", "8192"));
      write(
          site.resolve("yarn-site.xml"),
          Map.of(
              "yarn.resourcemanager.hostname", "localhost",
              "yarn.nodemanager.log-dirs", logs.toString(),
              "yarn.resourcemanager.zk-address", "zk:2181",
              "yarn.client.max-cached-nodemanagers-proxies", "0"));
      Child up = cluster.up("--conf", "site", "-Dbobbin.typo=1");
      assertThat(up.err())
          .containsOnlyOnce(
              "ignores these settings: yarn.resourcemanager.zk-address, bobbin.typo\n")
          .contains("fs.s3a.secret.key")
          .doesNotContain("hunter2");

      Result run =
          cluster.bobbin("run", "--conf", "site", "sh", "-c", "cat \"$HADOOP_CONF_DIR\"/*");
      assertThat(run.assertSuccess().out())
          .contains("io.file.buffer.size")
          .doesNotContain("hunter2");
      String app = Output.appIn(run.err());
      assertThat(logs.resolve(app)).isDirectory();

      up.stop();
      cluster
          .bobbin("apps", "--conf", cluster.data().clientConf().toString())
          .assertFailure("is not running", "bobbin up");
      // The embedded cluster looks where the last server put the logs.
      assertThat(cluster.bobbin("logs", app).assertSuccess().out()).contains("io.file.buffer.size");
    }
  }

  @Test
  void aFairSiteStartsHereAndFollowsItsFile(@TempDir Path directory) throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      Path site = Files.createDirectory(cluster.root().resolve("site"));
      write(
          site.resolve("yarn-site.xml"),
          Map.of(
              "yarn.resourcemanager.scheduler.class",
                  "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
              "yarn.resourcemanager.ha.enabled", "true",
              "yarn.resourcemanager.ha.rm-ids", "rm1,rm2",
              "yarn.nodemanager.aux-services", "mapreduce_shuffle,timeline_collector",
              "yarn.nodemanager.admin-env", "SITE=here"));
      Path queues = Files.writeString(site.resolve("fair-scheduler.xml"), "<allocations/>");

      assertThat(cluster.up("--conf", "site").err())
          .contains("does not use the addresses of rm1 and rm2");
      assertThat(cluster.bobbin("run", "printenv", "SITE").assertSuccess().out()).contains("here");
      assertThat(cluster.yarn().getApplications().get(0).getQueue())
          .isEqualTo("root." + System.getProperty("user.name").replace(".", "_dot_"));

      Files.writeString(queues, "<allocations><queue name=\"etl\"/></allocations>");
      YarnClient yarn = cluster.yarn();
      Cluster.patiently().until(() -> yarn.getQueueInfo("etl") != null);
    }
  }

  private static void write(Path file, Map<String, String> properties) throws IOException {
    Configuration conf = new Configuration(false);
    properties.forEach(conf::set);
    try (OutputStream out = Files.newOutputStream(file)) {
      conf.writeXml(out);
    }
  }
}
