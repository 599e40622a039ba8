package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Servers die while plain containers run. */
class RestartTest {
  private Cluster cluster;

  @BeforeEach
  void create(@TempDir Path directory) throws IOException {
    cluster = new Cluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void upSurvivesKillAndSigterm() throws Exception {
    Child up = assertJobSurvives(cluster.up(), Child::kill);
    Child again = assertJobSurvives(up, Child::stop);
    assertThat(up.err()).doesNotContain("WARN", "ERROR");
    assertThat(again.out()).isEqualTo(up.out());
    assertThat(cluster.yarn().getApplications()).hasSize(2);
  }

  @Test
  void aManagerAndAWorkerEachSurviveKill() throws Exception {
    // The worker comes first, and has to find the manager's ports in the data directory.
    Child worker = cluster.startServer("worker").awaitOutput("Waiting for a manager");
    Child manager = cluster.manager();
    assertJobSurvives(worker.awaitReady(), Child::kill);
    assertJobSurvives(manager, Child::kill);
  }

  @Test
  void aJobWaitsForAWorkerAndATaskLostWithItsNodeRunsAgain() throws Exception {
    cluster.set("yarn.nm.liveness-monitor.expiry-interval-ms", "10000");
    cluster.manager();
    Gate gate = new Gate(cluster);
    Child run = cluster.startBobbin("run", "-n", "2", "sh", "-c", gate.script());
    run.awaitOutput("why it waits", () -> run.err().lines().count() > 1);
    assertThat(run.err()).containsIgnoringCase("worker");

    // The first node holds the master and one task, so the other task is alone on the second.
    cluster.worker("-Dyarn.nodemanager.resource.memory-mb=2048");
    Gate.awaitTasks(run, 1);
    Child second = otherWorker("second");
    ProcessHandle lost = Gate.awaitTasks(run, 2).get(1);
    second.kill();
    lost.destroyForcibly();
    otherWorker("third");
    Gate.awaitTasks(run, 3);
    gate.open();
    assertThat(run.finish().assertSuccess().err())
        .contains("lost its container", "Running it again.");
  }

  private Child otherWorker(String name) throws IOException {
    List<String> options =
        new ArrayList<>(
            List.of("--data", name, "-Dbobbin.worker.token-file=" + cluster.data().workerToken()));
    for (Endpoint endpoint : EnumSet.range(Endpoint.CLIENT, Endpoint.WEB)) {
      options.add("-D" + endpoint.key() + "=" + cluster.conf().get(endpoint.key()));
    }
    options.add("-Dyarn.nodemanager.resource.memory-mb=1024");
    return cluster.worker(options.toArray(String[]::new));
  }

  private interface Ending {
    Result of(Child server) throws InterruptedException;
  }

  /** Task 0 exits with 5 while the server is down, and task 1 runs on until it is back. */
  private Child assertJobSurvives(Child server, Ending ending) throws Exception {
    Gate whileDown = new Gate(cluster);
    Gate afterwards = new Gate(cluster);
    String script =
        "if [ $BOBBIN_INDEX = 0 ]; then %s echo unseen; exit 5; fi; %s echo adopted"
            .formatted(whileDown.script(), afterwards.script());
    Child run = cluster.startBobbin("run", "-n", "2", "sh", "-c", script);
    List<ProcessHandle> tasks = Gate.awaitTasks(run, 2);

    ending.of(server);
    whileDown.open();
    Cluster.patiently().until(() -> tasks.stream().filter(Output::runs).count() == 1);
    Child restarted = cluster.restart(server);
    run.awaitOutput("exited with code 5");
    afterwards.open();

    Result result = run.finish().assertFailure("1 of 2 tasks failed");
    assertThat(Output.taskLines(result.out())).hasSize(4).endsWith("unseen", "adopted");
    return restarted;
  }
}
