package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Kdc;
import dev.bobbin.harness.Postgres;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.Tls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster from {@code init}, with Kerberos, TLS and SASL privacy, beside a secured HDFS. */
@Tag("long")
class KerberosTest {
  private static final String RENEWED = "Token renewal for identifier";
  private static final String CANCELLED = "Token cancellation requested";

  private Cluster cluster;
  private Path clientConf;

  @Test
  void aProxyUsersJobRunsOnSecuredHdfsAndItsTokenIsRenewedAndThenCancelled(@TempDir Path root)
      throws Exception {
    try (Kdc kdc = new Kdc(root.resolve("kdc"));
        Postgres postgres = new Postgres(Host.LOOPBACK);
        Cluster started = new Cluster(root);
        Jobs jobs = new Jobs(started)) {
      cluster = started.export("JAVA_TOOL_OPTIONS", kdc.javaOption());
      Hdfs hdfs = new Hdfs(cluster, siteSettings(kdc));
      deploy(hdfs, postgres);
      String alice = kdc.ticket("alice");
      String admin = kdc.ticket("admin");
      Words words = new Words(root);
      Path gate = Files.createDirectory(root.resolve("gate"));

      Child job =
          cluster.startJava(
              Map.of(
                  "HADOOP_CONF_DIR",
                  cluster.data().clientConf().toString(),
                  "KRB5CCNAME",
                  kdc.ticket("livy"),
                  "HADOOP_PROXY_USER",
                  "alice"),
              Distribution.HADOOP_CLASS_PATH + ":" + Jobs.MODULES.resolve("jobs/target/jobs.jar"),
              "dev.bobbin.jobs.MapReduceWordCount",
              words.directory().toUri().toString(),
              root.resolve("counts").toUri().toString(),
              gate.toString());
      bobbin(admin, "token", "create", "bob", "--out", "bob.token", "--ttl", "1h").assertSuccess();
      // Only the master knows the progress, and it tells only a client with a client-to-master
      // token.
      job.awaitOutput("progress", () -> job.err().matches("(?s).* map [1-9]\\d% .*"));
      ApplicationReport report = cluster.yarn().getApplications().get(0);
      String app = report.getApplicationId().toString();
      assertThat(report.getUser()).isEqualTo("alice");
      assertThat(report.getTrackingUrl()).startsWith("https://");

      Child stockLogs =
          cluster.startJava(
              Map.of("HADOOP_CONF_DIR", clientConf.toString(), "KRB5CCNAME", alice),
              Distribution.HADOOP_CLASS_PATH,
              // It probes each URL with the JVM's own trust store, before it uses Hadoop's.
              "-Djavax.net.ssl.trustStore=" + clientConf.resolve(Tls.TRUST_STORE),
              "org.apache.hadoop.yarn.client.cli.LogsCLI",
              "-applicationId",
              app,
              "-am",
              "1",
              "-log_files",
              "syslog");
      bobbin("none", "logs", app, "--token", "bob.token").assertFailure("User bob may not view");
      assertThat(stockLogs.finish().assertSuccess().out()).contains("Created MRAppMaster");
      assertNothingPassesInTheClear();

      hdfs.nameNode.awaitOutput(
          "a renewal after the first", () -> hdfs.nameNode.err().split(RENEWED, -1).length > 2);
      assertThat(hdfs.nameNode.err()).doesNotContain(CANCELLED);
      MoreFiles.deleteRecursively(gate, RecursiveDeleteOption.ALLOW_INSECURE);
      job.finish().assertSuccess();
      words.assertCountedIn(root.resolve("counts"), Jobs.MAPREDUCE_PARTS);
      assertThat(jobs.containers()).as("a master, two maps and two reducers").hasSize(5);

      assertThat(bobbin(alice, "logs", app).assertSuccess().out()).contains("Created MRAppMaster");
      hdfs.nameNode.awaitOutput(CANCELLED);
      assertThat(
              cluster
                  .yarn()
                  .getApplicationReport(report.getApplicationId())
                  .getLogAggregationStatus())
          .isEqualTo(LogAggregationStatus.SUCCEEDED);

      Files.writeString(root.resolve("note"), "uploaded\n");
      Result run = bobbin(alice, "run", "--file", "note", "cat", "note").assertSuccess();
      assertThat(run.out()).contains("uploaded");
      assertThat(run.err()).doesNotContain("Cannot delete");
    }
  }

  @Test
  void aJobThatOutlivesItsHdfsTokenStillHasItsLogsUploaded(@TempDir Path root) throws Exception {
    try (Kdc kdc = new Kdc(root.resolve("kdc"));
        Postgres postgres = new Postgres(Host.LOOPBACK);
        Cluster started = new Cluster(root)) {
      cluster = started.export("JAVA_TOOL_OPTIONS", kdc.javaOption());
      Map<String, String> site = siteSettings(kdc);
      site.putAll(
          Map.of(
              "dfs.namenode.delegation.token.max-lifetime",
              "30000",
              "hadoop.proxyuser.yarn.users",
              "alice",
              "hadoop.proxyuser.yarn.hosts",
              "*",
              ManagerKeys.REPLACES_TOKENS.key(),
              "true",
              ManagerKeys.REPLACEMENT_LEAD.key(),
              "15000"));
      deploy(new Hdfs(cluster, site), postgres);
      String alice = kdc.ticket("alice");
      bobbin(alice, "run", "sleep", "32").assertSuccess();
      YarnClient yarn = cluster.yarn();
      assertThat(
              Cluster.patiently()
                  .until(
                      () -> yarn.getApplications().get(0).getLogAggregationStatus(),
                      status -> status != LogAggregationStatus.RUNNING))
          .isEqualTo(LogAggregationStatus.SUCCEEDED);
    }
  }

  private static Map<String, String> siteSettings(Kdc kdc) throws Exception {
    Map<String, String> site =
        new TreeMap<>(
            Map.of(
                "hadoop.security.authentication",
                "kerberos",
                "hadoop.proxyuser.livy.users",
                "alice",
                "hadoop.proxyuser.livy.hosts",
                "*",
                "dfs.block.access.token.enable",
                "true",
                "dfs.permissions.enabled",
                "false",
                "dfs.data.transfer.protection",
                "authentication",
                "ignore.secure.ports.for.testing",
                "true",
                "dfs.namenode.delegation.token.renew-interval",
                "30000"));
    String hdfs = kdc.keytab("hdfs/localhost");
    for (String server : List.of("dfs.namenode", "dfs.datanode")) {
      site.put(server + ".kerberos.principal", "hdfs/localhost@" + Kdc.REALM);
      site.put(server + ".keytab.file", hdfs);
    }
    String yarn = kdc.keytab("yarn/localhost", "HTTP/localhost");
    for (String server : List.of("yarn.resourcemanager", "yarn.nodemanager")) {
      site.put(server + ".principal", "yarn/_HOST@" + Kdc.REALM);
      site.put(server + ".keytab", yarn);
    }
    site.put("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + Kdc.REALM);
    site.put("dfs.web.authentication.kerberos.keytab", yarn);
    return site;
  }

  private void deploy(Hdfs hdfs, Postgres postgres) throws Exception {
    cluster
        .bobbin(
            "init",
            "site",
            "--conf",
            hdfs.conf().toString(),
            "--managers",
            "localhost:" + Host.freePorts(),
            "--workers",
            "localhost",
            "--db",
            postgres.newDatabase() + "&password=" + postgres.password,
            "-Dyarn.http.policy=HTTPS_ONLY",
            "-Dyarn.admin.acl=admin," + System.getProperty("user.name"),
            "-Dyarn.log-aggregation-enable=true",
            "-Dyarn.nodemanager.env-whitelist=JAVA_HOME,HADOOP_CONF_DIR,PATH,LANG,JAVA_TOOL_OPTIONS")
        .assertSuccess();
    // What a user gets: the configuration, without the administrator's token.
    clientConf =
        Files.move(cluster.root().resolve("site/client/conf"), cluster.root().resolve("user-conf"));
    Child worker = cluster.startServer("worker", "--conf", "site/worker");
    cluster.manager("--conf", "site/manager");
    worker.awaitReady();
  }

  private Result bobbin(String ticket, String... arguments) throws Exception {
    return cluster
        .start(
            Stream.concat(Stream.of(Distribution.BOBBIN.toString()), Stream.of(arguments)).toList(),
            Map.of("HADOOP_CONF_DIR", clientConf.toString(), "KRB5CCNAME", ticket))
        .finish();
  }

  private void assertNothingPassesInTheClear() throws Exception {
    YarnConfiguration conf = cluster.conf();
    assertThatThrownBy(
            () ->
                HttpCall.of("GET", "/healthz", null).sendTo(conf.get(Endpoint.WEB.key() + ".rm1")))
        .isInstanceOf(IOException.class);
    conf.set("hadoop.rpc.protection", "authentication");
    InetSocketAddress address = NetUtils.createSocketAddr(conf.get(Endpoint.CLIENT.key() + ".rm1"));
    ApplicationClientProtocol manager =
        cluster
            .owner()
            .doAs(
                (PrivilegedAction<ApplicationClientProtocol>)
                    () ->
                        (ApplicationClientProtocol)
                            YarnRPC.create(conf)
                                .getProxy(ApplicationClientProtocol.class, address, conf));
    assertThatThrownBy(() -> manager.getApplications(GetApplicationsRequest.newInstance()))
        .hasMessageContaining("No common protection layer");
  }
}
