package dev.bobbin.databases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the manual's steps for a restore, and for replacing the workers' token. */
@Tag("long")
class RestoreTest {
  private Cluster cluster;

  @Test
  void aBackUpOfARunningClusterIsRestoredAndTheWorkersTokenReplaced(@TempDir Path root)
      throws Exception {
    try (Postgres postgres = new Postgres(Host.LOOPBACK);
        Cluster started = new Cluster(root)) {
      cluster = started;
      String url = postgres.newDatabase();
      cluster
          .bobbin(
              "init",
              "site",
              "--managers",
              "127.0.0.1:" + Host.freePorts(),
              "--db",
              url + "&password=" + postgres.password)
          .assertSuccess();
      Child manager =
          cluster
              .startBobbin("manager", "--conf", "site/manager", "--data", "manager")
              .awaitReady();
      Child worker = worker("before").awaitReady();
      String ended = runAJob();
      Child running =
          cluster
              .startBobbin("run", "--conf", "site/client", "sh", "-c", "echo started; sleep 600")
              .awaitOutput("] started");
      postgres.client("pg_dump", url, "-Fc", "--file=bobbin.dump");
      String lost = runAJob();

      running.kill();
      worker.stop();
      manager.stop();
      cluster.endProcesses();
      postgres.client("psql", url, "-c", "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
      postgres.client("pg_restore", url, "bobbin.dump");
      cluster
          .bobbin("db", "skip-ids", "--conf", "site/client")
          .assertFailure("a manager's directory");
      assertThat(cluster.bobbin("db", "skip-ids", "--conf", "site/manager").assertSuccess().out())
          .contains("_1000003.");
      cluster.restart(manager);
      cluster
          .bobbin("token", "replace-workers", "--conf", "site/client", "--out", "new-worker-token")
          .assertSuccess();

      worker("after").finish().assertFailure("refused the token");
      Files.copy(
          root.resolve("new-worker-token"),
          root.resolve("site/worker/worker-token"),
          StandardCopyOption.REPLACE_EXISTING);
      worker("after").awaitReady();

      String interrupted = submittedBy(running.err());
      client("kill", interrupted).assertSuccess();
      String next = runAJob();
      assertThat(next).endsWith("_1000003");
      assertThat(client("apps", "--json").json().findValuesAsText("id"))
          .containsExactlyInAnyOrder(ended, interrupted, next)
          .doesNotContain(lost);
      client("replay", ended, "--verify").assertSuccess();
    }
  }

  private Child worker(String data) throws IOException {
    return cluster.startBobbin(
        "worker",
        "--conf",
        "site/worker",
        "--data",
        data,
        "-Dyarn.nodemanager.webapp.address=localhost:0",
        "-Dyarn.nodemanager.resource.memory-mb=16384");
  }

  private String runAJob() throws Exception {
    return submittedBy(client("run", "true").assertSuccess().err());
  }

  private static String submittedBy(String notes) {
    return notes.replaceFirst("(?s).*Submitted (\\w+).*", "$1");
  }

  private Result client(String command, String... arguments) throws Exception {
    return cluster.bobbin(
        Stream.concat(Stream.of(command, "--conf", "site/client"), Stream.of(arguments))
            .toArray(String[]::new));
  }
}
