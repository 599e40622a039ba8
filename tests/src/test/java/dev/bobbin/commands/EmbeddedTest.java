package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Commands with no cluster running. */
class EmbeddedTest {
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
  void theUnpackedArchiveRunsAJobLeavesNothingRunningAndKeepsItsHistory() throws Exception {
    Path home = Files.createDirectory(cluster.root().resolve("unpacked here"));
    List<String> tar =
        List.of("tar", "xzf", archive().toString(), "--strip-components=1", "-C", home.toString());
    cluster.start(tar, Map.of()).finish().assertSuccess();
    assertThat(home.resolve("conf/yarn-site.xml")).exists();
    String bobbin =
        Files.createSymbolicLink(cluster.root().resolve("link"), home.resolve("bin/bobbin"))
            .toString();

    Result run =
        cluster
            .start(
                List.of(
                    bobbin, "run", "-n", "3", "--", "sh", "-c", "echo hello from $CONTAINER_ID"),
                Map.of())
            .finish();

    assertThat(Output.taskLines(run.assertSuccess().out()))
        .hasSize(3)
        .doesNotHaveDuplicates()
        .allMatch(line -> line.startsWith("hello from container_"));
    assertThat(cluster.processes()).isEmpty();
    String app = Output.appIn(run.err());
    assertThat(cluster.bobbin("apps").assertSuccess().out()).containsPattern(app + " +SUCCEEDED");
    assertThat(cluster.bobbin("logs", app).assertSuccess().lines())
        .filteredOn(line -> line.contains("hello from"))
        .hasSize(3);
    assertThat(cluster.processes()).isEmpty();
  }

  @Test
  void twoRunsAtOnceShareOneClusterWhichOutlivesTheFirst() throws Exception {
    Gate gate = new Gate(cluster);
    Child slow = cluster.startBobbin("run", "sh", "-c", gate.script() + "echo slow");
    Child quick = cluster.startBobbin("run", "echo", "quick");
    assertThat(Output.taskLines(quick.finish().assertSuccess().out())).containsExactly("quick");
    gate.open();
    assertThat(Output.taskLines(slow.finish().assertSuccess().out())).endsWith("slow");
    assertThat(cluster.processes()).isEmpty();
  }

  @Test
  void aDetachedJobKeepsTheClusterUntilItEndsAndUpWaitsForThat() throws Exception {
    Gate gate = new Gate(cluster);
    String app =
        Output.appIn(
            cluster.bobbin("run", "--detach", "sh", "-c", gate.script()).assertSuccess().out());
    Child up = cluster.startServer("up").awaitOutput("is held by an embedded cluster (process ");
    gate.open();
    up.awaitReady();
    assertThat(cluster.bobbin("status", app, "--json").json().get("finalStatus").asText())
        .isEqualTo("SUCCEEDED");
  }

  @Test
  void aRunBringsBackItsClusterAndSigtermEndsBoth() throws Exception {
    Child run = cluster.startBobbin("run", "sh", "-c", new Gate(cluster).script());
    List<ProcessHandle> tasks = Gate.awaitTasks(run, 1);
    ProcessHandle first = server().orElseThrow();
    first.destroyForcibly();
    Cluster.patiently().until(() -> server().filter(next -> !next.equals(first)).isPresent());
    assertThat(tasks).hasSize(1).allMatch(Output::runs);
    run.stop().assertFailure("was killed");
    assertThat(cluster.processes()).isEmpty();
  }

  private Optional<ProcessHandle> server() {
    return cluster.processes().stream()
        .filter(process -> process.info().commandLine().orElse("").contains("Bobbin up --embedded"))
        .findFirst();
  }

  private static Path archive() throws IOException {
    try (Stream<Path> files = Files.list(Distribution.HOME.getParent())) {
      return files
          .filter(file -> file.toString().endsWith(".tar.gz"))
          .findFirst()
          .orElseThrow(() -> new AssertionError("There is no archive. Build with -Parchive."));
    }
  }
}
