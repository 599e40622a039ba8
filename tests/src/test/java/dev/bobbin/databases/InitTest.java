package dev.bobbin.databases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import dev.bobbin.selectors.TokenSelectors;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InitTest {
  @Test
  void severalManagersOnSqliteAreRefusedWithTheReason(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      cluster
          .bobbin(
              "init", "site", "--managers", "127.0.0.2,127.0.0.3", "--db", "jdbc:sqlite:bobbin.db")
          .assertFailure("2 managers cannot share SQLite", "a file on one machine");
      assertThat(root.resolve("site")).doesNotExist();

      int port = Host.freePorts();
      cluster
          .set(YarnConfiguration.RM_HA_ENABLED, "true")
          .set(YarnConfiguration.RM_HA_IDS, "a,b")
          .set(YarnConfiguration.RM_HOSTNAME + ".a", "127.0.0.1")
          .set(YarnConfiguration.RM_HOSTNAME + ".b", "127.0.0.2");
      for (Endpoint endpoint : Managers.ENDPOINTS) {
        cluster.set(endpoint.key() + ".a", "127.0.0.1:" + port++);
      }
      cluster
          .startServer("manager", "--host", "a")
          .finish()
          .assertFailure("2 managers cannot share SQLite");
    }
  }

  @Test
  void aHistoryMovesToPostgresqlAndEachRoleGetsOnlyItsOwnSecrets(@TempDir Path root)
      throws Exception {
    try (Postgres postgres = new Postgres(Host.LOOPBACK);
        Cluster cluster = new Cluster(root)) {
      Child alone = cluster.up();
      cluster.bobbin("run", "--", "true").assertSuccess();
      String url = postgres.newDatabase() + "&password=" + postgres.password;
      cluster.bobbin("db", "copy", "--db", url).assertFailure("Stop it first");
      String app = cluster.yarn().getApplications().get(0).getApplicationId().toString();
      alone.stop();

      assertThat(cluster.bobbin("db", "copy", "--db", url).assertSuccess().out())
          .contains("Copied 1 applications");
      String[] init = {"init", "site", "--managers", "127.0.0.1:" + Host.freePorts(), "--db", url};
      cluster.bobbin(init).assertSuccess();
      cluster.bobbin(init).assertFailure("exists already");

      Path site = root.resolve("site");
      assertThat(holdersOf(site, postgres.password)).containsExactly("manager/yarn-site.xml");
      assertThat(holdersOf(site, "PRIVATE KEY")).containsExactly("manager/cluster.pem");
      assertThat(holdersOf(site, TokenSelectors.WORKER_TOKEN_KIND.toString()))
          .containsExactly("worker/worker-token");
      assertThat(holdersOf(site, "RM_DELEGATION_TOKEN")).containsExactly("client/token");
      for (String role : List.of("manager", "worker", "client")) {
        assertThat(Files.getPosixFilePermissions(site.resolve(role)))
            .isEqualTo(PosixFilePermissions.fromString("rwx------"));
      }

      cluster.startBobbin("manager", "--conf", "site/manager", "--data", "moved").awaitReady();
      assertThat(
              cluster
                  .bobbin("usage", "--db", url, "--json")
                  .json()
                  .at("/total/applications")
                  .asInt())
          .isOne();
      assertThat(
              cluster
                  .bobbin("whatif", "--db", url, "--json")
                  .json()
                  .at("/all/applications")
                  .asInt())
          .isOne();
      assertThat(cluster.bobbin("why", app, "--db", url).assertSuccess().out())
          .contains("It succeeded.");
      assertThat(cluster.bobbin("status", app, "--conf", "site/client").assertSuccess().out())
          .containsIgnoringCase("succeeded");
      // The story goes on until the collector has stopped, which may fall between the two.
      Cluster.patiently()
          .untilAsserted(
              () ->
                  assertThat(cluster.bobbin("replay", app, "--db", url).assertSuccess().out())
                      .contains("AppEnded")
                      .isEqualTo(cluster.bobbin("replay", app, "--conf", "site/client").out()));
    }
  }

  private static List<String> holdersOf(Path site, String secret) throws IOException {
    List<String> holders = new ArrayList<>();
    try (Stream<Path> files = Files.walk(site)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (new String(Files.readAllBytes(file), UTF_8).contains(secret)) {
          holders.add(site.relativize(file).toString());
        }
      }
    }
    return holders;
  }
}
