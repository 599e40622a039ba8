package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.os.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Gangs, sweeps and services on two workers, through the loss of masters and nodes. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LastingJobsTest {
  private Cluster cluster;
  private Path root;

  @BeforeAll
  void start(@TempDir Path directory) throws Exception {
    cluster =
        new Cluster(directory)
            .set("yarn.nodemanager.resource.memory-mb", "4096")
            .set("yarn.scheduler.minimum-allocation-mb", "256");
    root = cluster.root();
    cluster.manager();
    Managers.ENDPOINTS.forEach(port -> cluster.set(port.key(), cluster.conf().get(port.key())));
    for (String disk : List.of("hdd", "ssd")) {
      addWorker(disk);
    }
  }

  private void addWorker(String disk) throws IOException {
    cluster
        .set(WorkerKeys.ATTRIBUTES.key(), "disk,STRING," + disk)
        .worker(
            "--data",
            Files.createTempDirectory(root, disk).toString(),
            "-D" + WorkerKeys.TOKEN_FILE.key() + "=" + cluster.data().workerToken(),
            "-D" + Managers.HOSTNAME.key() + "=localhost");
  }

  @AfterAll
  void stop() {
    cluster.close();
  }

  @Test
  void twoGangsThatDoNotFitTogetherTakeTurnsAndARetryRestartsEveryRank() throws Exception {
    // No rank ends before all of its round have started. Rank 2 fails in the first.
    String script =
        """
        cd $0; touch $MASTER_PORT.$RANK
        until [ $(ls $MASTER_PORT.* | wc -l) = $WORLD_SIZE ]; do sleep 0.05; done
        [ $RANK = 2 ] && mkdir failed 2>/dev/null && echo $MASTER_PORT >failed/port && exit 5
        until [ -s failed/port ] && [ $(cat failed/port) != $MASTER_PORT ]; do sleep 0.05; done
        echo $RANK $LOCAL_RANK $MASTER_ADDR $BOBBIN_HOSTS
        """;
    List<Child> gangs = new ArrayList<>();
    for (String name : List.of("one", "two")) {
      gangs.add(
          cluster.startBobbin(
              "run",
              "--gang",
              "-n",
              "4",
              "--retries",
              "1",
              "--prefix",
              "task",
              "sh",
              "-c",
              script,
              Files.createDirectory(root.resolve(name)).toString()));
    }
    for (Child gang : gangs) {
      Result result = gang.finish().assertSuccess();
      assertThat(result.lines())
          .containsExactlyInAnyOrderElementsOf(
              IntStream.range(0, 4)
                  .mapToObj(
                      rank ->
                          "[%d] %d %d localhost localhost,localhost,localhost,localhost"
                              .formatted(rank, rank, rank))
                  .toList());
      assertThat(result.err())
          .containsPattern(
              "Rank 2 \\(\\w+\\) exited with code 5. Retry 1 of 1 in 1 s. The other ranks stop.");
    }
    cluster.bobbin("run", "--gang", "-n", "20", "true").assertFailure("can never start");
  }

  @Test
  void aSweepOutlivesItsMasterRunsNoTaskTwiceAndItsFailuresRunAgainOnRequest() throws Exception {
    Path runs = root.resolve("runs");
    String app =
        detach(
            "-n",
            "12",
            "--tag",
            "sweep",
            "--env",
            "SECRET=kept",
            "sh",
            "-c",
            "touch $HOME/x || exit 9; echo $BOBBIN_INDEX$SECRET >>$0; [ $BOBBIN_INDEX -lt 3 ] || until [ -e $0.go ]; do sleep 0.05; done; [ -e $0.fixed ] || [ $((BOBBIN_INDEX % 5)) != 0 ]",
            runs.toString());
    Cluster.patiently().until(() -> Files.exists(runs) && Files.readAllLines(runs).size() == 10);
    killMaster(app, 1);
    Cluster.patiently()
        .until(
            () ->
                cluster
                    .bobbin("logs", app, "--master")
                    .out()
                    .contains("A new master has taken over: 3 done, 7 running."));
    Files.createFile(root.resolve("runs.go"));
    JsonNode status = await(app, now -> now.get("finalStatus").asText().equals("FAILED"));

    assertThat(Files.readAllLines(runs)).hasSize(12).doesNotHaveDuplicates();
    assertThat(status.get("tasks"))
        .hasSize(12)
        .filteredOn(task -> task.get("state").asText().equals("FAILED"))
        .map(task -> task.get("index").asInt())
        .containsExactly(0, 5, 10);
    assertThat(cluster.bobbin("status", app).out()).containsPattern("\\n10 +FAILED +1 +1 ");

    Files.createFile(root.resolve("runs.fixed"));
    cluster
        .bobbin("rerun", app, "--failed", "--token", strangersToken())
        .assertFailure("not the owner");
    cluster.bobbin("rerun", app, "--failed").assertSuccess();
    assertThat(Files.readAllLines(runs).subList(12, 15))
        .containsExactlyInAnyOrder("0kept", "5kept", "10kept");
    assertThat(Files.readAllLines(runs)).hasSize(15);
  }

  @Test
  void aServiceComesBackAfterTheLossOfATaskOrItsMasterAndItsOwnerCanEnterIt() throws Exception {
    String app =
        detach(
            "--service",
            "-n",
            "2",
            "--spread",
            "--memory",
            "256m",
            "--env",
            "COLOUR=it's red",
            "perl",
            "-MIO::Socket::INET",
            "-e",
            "my $s = IO::Socket::INET->new(Listen => 1, LocalAddr => qq(127.0.0.1:$ENV{BOBBIN_PORT})) or die; open(F, '>pid'); print F $$; close F; sleep 600");
    JsonNode tasks = awaitListening(app, 2);
    assertThat(tasks.findValuesAsText("node")).doesNotHaveDuplicates();
    assertThat(cluster.bobbin("status", app).out()).contains("localhost:" + tasks.at("/0/ports/0"));

    String container = tasks.at("/0/container").asText();
    Result inside =
        cluster.bobbin(
            "exec",
            container,
            "--",
            "sh",
            "-c",
            "echo $COLOUR $BOBBIN_INDEX ${PWD##*/}; cmp /proc/self/cgroup /proc/$(cat pid)/cgroup; echo oops >&2; exit 4");
    assertThat(inside).isEqualTo(new Result(4, "it's red 0 " + container + "\n", "oops\n"));
    assertThat(
            shell("head -c 3000000 /dev/urandom >in; $0 exec $1 cat <in | cmp - in", container)
                .out())
        .isEmpty();
    assertThat(
            shell(
                    "mkfifo keys; exec 3<>keys; echo 'tty; echo $((6 * 7)); exit' >&3; script -qec \"$0 exec $1\" /dev/null <&3",
                    container)
                .out())
        .contains("/dev/pts/", "42");
    cluster
        .bobbin("exec", "--token", strangersToken(), container, "id")
        .assertFailure("not the owner");
    assertThat(Files.readAllLines(cluster.data().manager().resolve("audit/audit.log")))
        .filteredOn(line -> line.contains("\"action\":\"exec\""))
        .anyMatch(
            line ->
                line.contains(container) && line.contains("\"detail\":\"cat\",\"result\":\"done\""))
        .anyMatch(line -> line.contains("stranger") && line.contains("denied"));

    cluster.bobbin("exec", container, "--", "sh", "-c", "kill $(cat pid)");
    awaitListening(app, 3);
    cluster.bobbin("exec", container, "id").assertFailure(container);
    killMaster(app, 1);
    String node =
        await(
                app,
                now ->
                    now.get("attempt").asInt() == 2 && now.get("state").asText().equals("RUNNING"))
            .at("/tasks/0/node")
            .asText();
    cluster.bobbin("exec", tasks.at("/1/container").asText(), "true").assertSuccess();
    cluster.bobbin("exec", tasks.at("/1/container").asText(), "--", "sh", "-c", "kill $(cat pid)");
    assertThat(awaitListening(app, 4).at("/0/node").asText()).isEqualTo(node);
    cluster.bobbin("kill", app).assertSuccess();
  }

  @Test
  void tasksGoWhereTheAttributesSayAndEndAtTheirTimeLimit() throws Exception {
    assertThat(
            cluster.bobbin("run", "-n", "3", "--where", "disk=ssd", "pwd").assertSuccess().lines())
        .hasSize(3)
        .allMatch(line -> line.contains("/ssd"));
    cluster.bobbin("run", "--time", "1s", "sleep", "600").assertFailure("time limit");
    cluster.bobbin("run", "--gpus", "1", "true").assertFailure("yarn.io/gpu");
  }

  @Tag("long")
  @Test
  void theDrainOfTheirMastersNodeCostsASweepAndAServiceOnlyWhatRanThere() throws Exception {
    Path runs = root.resolve("drained");
    String sweep =
        detach(
            "-n",
            "8",
            "--memory",
            "768m",
            "sh",
            "-c",
            "echo $BOBBIN_INDEX >>$0; [ $BOBBIN_INDEX -lt 3 ] || until [ -e $0.go ]; do sleep 0.05; done",
            runs.toString());
    String service = detach("--service", "-n", "2", "--spread", "--memory", "256m", "sleep", "600");
    JsonNode before =
        await(
                sweep,
                now ->
                    Collections.frequency(now.findValuesAsText("state"), "SUCCEEDED") == 3
                        && now.get("tasks").size() == 8)
            .get("tasks");
    await(service, now -> now.get("tasks").size() == 2);
    Cluster.patiently().until(() -> Files.readAllLines(runs).size() == 8);
    NodeId node =
        cluster
            .yarn()
            .getContainerReport(
                ContainerId.fromString(sweep.replace("application", "container") + "_01_000001"))
            .getAssignedNode();
    cluster.bobbin("nodes", "drain", node.toString(), "--timeout", "1").assertSuccess();
    await(sweep, now -> now.get("attempt").asInt() == 2);
    addWorker("ssd");
    await(
        service,
        now ->
            now.get("tasks").findValuesAsText("state").equals(List.of("RUNNING", "RUNNING"))
                && !now.findValuesAsText("node").contains(node.toString()));
    cluster.bobbin("kill", service).assertSuccess();
    Files.createFile(root.resolve("drained.go"));
    await(sweep, now -> now.get("finalStatus").asText().equals("SUCCEEDED"));

    for (JsonNode task : before) {
      boolean lost =
          task.get("state").asText().equals("RUNNING")
              && task.get("node").asText().equals(node.toString());
      assertThat(Collections.frequency(Files.readAllLines(runs), task.get("index").asText()))
          .as("%s", task)
          .isEqualTo(lost ? 2 : 1);
    }
  }

  private String detach(String... arguments) throws Exception {
    return cluster
        .bobbin(
            Stream.concat(Stream.of("run", "--detach"), Stream.of(arguments))
                .toArray(String[]::new))
        .assertSuccess()
        .out()
        .strip();
  }

  private Result shell(String script, String argument) throws Exception {
    return cluster
        .start(List.of("bash", "-ec", script, Distribution.BOBBIN.toString(), argument), Map.of())
        .finish()
        .assertSuccess();
  }

  private String strangersToken() throws Exception {
    Path file = Files.createTempDirectory(root, "stranger").resolve("token");
    cluster.bobbin("token", "create", "stranger", "--out", file.toString()).assertSuccess();
    return file.toString();
  }

  private JsonNode await(String app, Predicate<JsonNode> status) {
    return Cluster.patiently().until(() -> cluster.bobbin("status", app, "--json").json(), status);
  }

  private JsonNode awaitListening(String app, int tries) {
    return await(
            app,
            now ->
                now.findValues("tries").stream().mapToInt(JsonNode::asInt).sum() == tries
                    && now.findValues("ports").stream().noneMatch(JsonNode::isEmpty))
        .get("tasks");
  }

  private void killMaster(String app, int attempt) throws IOException {
    String variable =
        "CONTAINER_ID=container_%s_%02d_000001"
            .formatted(app.substring("application_".length()), attempt);
    for (ProcessHandle process : cluster.processes()) {
      if (KernelFiles.read(Path.of("/proc/" + process.pid(), "environ")).contains(variable)) {
        process.destroyForcibly();
      }
    }
  }
}
