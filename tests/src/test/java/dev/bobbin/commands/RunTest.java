package dev.bobbin.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.cli.text.Shell;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code bobbin run} and its options, on one running cluster. */
class RunTest {
  private static Cluster cluster;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    cluster = new Cluster(directory);
    cluster.set("yarn.nodemanager.resource.memory-mb", "65536");
    cluster.set("yarn.nodemanager.resource.cpu-vcores", "64");
    cluster.up();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void eachTaskRunsOnceAndItsLinesAreMarked() throws Exception {
    String script = "echo $BOBBIN_INDEX/$BOBBIN_COUNT; echo $CONTAINER_ID >&2; printf 'no end'";
    Result run = cluster.bobbin("run", "-n", "3", "--", "sh", "-c", script).assertSuccess();
    assertThat(Output.taskLines(run.out()))
        .containsExactlyInAnyOrder("0/3", "1/3", "2/3", "no end", "no end", "no end");
    assertThat(run.lines()).hasSize(6);
    assertThat(run.err())
        .containsPattern("\\[01_000002] container_\\d+_\\d+_01_000002\n")
        .contains(Output.appIn(run.err()) + " succeeded.")
        .doesNotContain("\033");
  }

  @Test
  void argumentsAndVariablesArriveAsTypedInAnyLocale() throws Exception {
    List<String> texts =
        List.of(
            "",
            "two  words",
            "it's \"$HOME\" `id` $(id) \\ \\\\\" ; * ~ ! #",
            "{{HOME}} }}} <LOG_DIR> <CPS>",
            "line\nbreak\n",
            "@file",
            "--help",
            "naïve 日本語 🧵",
            "COMMAND $0 \\$1");
    // Through a script, because this JVM's own locale may not be able to pass such text.
    String quoted = texts.stream().map(Shell::word).collect(Collectors.joining(" "));
    String print =
        "for a in \"$V\" \"$FROM_HERE\" \"$@\"; do printf %s \"$a\" | base64 -w0; echo; done";
    Files.writeString(
        cluster.root().resolve("quoting.sh"),
        "%s run --env V=%s --env FROM_HERE sh -c %s sh %s"
            .formatted(
                Shell.word(Distribution.BOBBIN.toString()),
                Shell.word(String.join("", texts)),
                Shell.word(print),
                quoted));
    Result run =
        cluster
            .start(List.of("sh", "quoting.sh"), Map.of("LC_ALL", "C", "FROM_HERE", "a=b"))
            .finish()
            .assertSuccess();
    assertThat(
            Output.taskLines(run.out()).stream()
                .map(line -> new String(Base64.getDecoder().decode(line), UTF_8)))
        .containsExactlyElementsOf(
            Stream.concat(Stream.of(String.join("", texts), "a=b"), texts.stream()).toList());
  }

  @Test
  void filesAndArchivesAreInTheWorkingDirectory() throws Exception {
    Files.writeString(cluster.root().resolve("my 100% data.txt"), "from a file\n");
    Files.writeString(cluster.root().resolve("job.sh"), "#!/bin/sh\ncat my* other pack/in/side\n");
    try (ZipOutputStream zip =
        new ZipOutputStream(Files.newOutputStream(cluster.root().resolve("a.zip")))) {
      zip.putNextEntry(new ZipEntry("in/side"));
      zip.write("from an archive\n".getBytes(UTF_8));
    }
    Result run =
        cluster.bobbin(
            "run",
            "--file",
            "job.sh",
            "--file",
            "my 100% data.txt",
            "--file=my 100% data.txt#other",
            "--archive",
            "a.zip#pack",
            "./job.sh");
    assertThat(Output.taskLines(run.assertSuccess().out()))
        .containsExactly("from a file", "from a file", "from an archive");
  }

  @Test
  void aFailedTaskIsRetriedAndThenFailsTheRunButNotTheOthers() throws Exception {
    String script =
        "echo $BOBBIN_INDEX; case $BOBBIN_INDEX in 1) ! mkdir '%s' 2>/dev/null;; 2) exit 7;; esac"
            .formatted(cluster.root().resolve("first-try"));
    Result run = cluster.bobbin("run", "-n", "3", "--retries", "2", "sh", "-c", script);
    run.assertFailure("exited with code 7. Retry 2 of 2 in 2 s.", "failed: 1 of 3 tasks failed.");
    assertThat(Output.taskLines(run.out())).containsExactlyInAnyOrder("0", "1", "1", "2", "2", "2");
  }

  @Test
  void aMissingProgramIsNamed() throws Exception {
    cluster
        .bobbin("run", "no-such-program")
        .assertFailure("no-such-program: not found", "code 127");
  }

  @Test
  void aTaskOverItsMemoryIsKilledWithTheReason() throws Exception {
    cluster
        .bobbin("run", "sh", "-c", "{ head -c 1200m /dev/zero; sleep 600; } | tail -c 1200m")
        .assertFailure("of 1 GB physical memory used");
  }

  @Test
  void detachLeavesTheJobRunningWithItsSizeNameAndQueue() throws Exception {
    Gate gate = new Gate(cluster);
    Result run =
        cluster.bobbin(
            "run",
            "--detach",
            "--memory",
            "2g",
            "--vcores",
            "3",
            "--name",
            "my job",
            "--queue",
            "default",
            "sh",
            "-c",
            gate.script());
    ApplicationId app = ApplicationId.fromString(run.assertSuccess().out().strip());
    YarnClient yarn = cluster.yarn();
    Cluster.patiently()
        .untilAsserted(
            () ->
                assertThat(
                        yarn.getApplicationReport(app)
                            .getApplicationResourceUsageReport()
                            .getUsedResources())
                    .isEqualTo(Resource.newInstance(1024 + 2048, 1 + 3)));
    assertThat(yarn.getApplicationReport(app).getName()).isEqualTo("my job");
    gate.open();
    Cluster.patiently()
        .until(
            () ->
                yarn.getApplicationReport(app).getFinalApplicationStatus()
                    == FinalApplicationStatus.SUCCEEDED);
  }

  @Test
  void hundredsOfTasksLoseNoLine() throws Exception {
    String script = "seq -f \"$BOBBIN_INDEX %g\" 200; echo \"$BOBBIN_INDEX 201\" >/dev/stdout";
    Result run = cluster.bobbin("run", "-n", "200", "sh", "-c", script).assertSuccess();
    Map<String, List<String>> byTask =
        Output.taskLines(run.out()).stream()
            .map(line -> line.split(" ", 2))
            .collect(
                Collectors.groupingBy(
                    parts -> parts[0], Collectors.mapping(parts -> parts[1], Collectors.toList())));
    List<String> expected = IntStream.rangeClosed(1, 201).mapToObj(String::valueOf).toList();
    assertThat(byTask)
        .hasSize(200)
        .allSatisfy((task, lines) -> assertThat(lines).isEqualTo(expected));
  }

  @Test
  void aProcessLeftInTheBackgroundDoesNotHoldTheTask() throws Exception {
    Result run = cluster.bobbin("run", "sh", "-c", "sleep 600 & echo $!").assertSuccess();
    long pid = Long.parseLong(Output.taskLines(run.out()).get(0));
    Cluster.patiently().until(() -> ProcessHandle.of(pid).filter(Output::runs).isEmpty());
  }

  @Test
  void ctrlCKillsTheApplication() throws Exception {
    // A shell that starts the tests in the background would leave SIGINT ignored.
    List<String> command =
        List.of(
            "env",
            "--default-signal=INT",
            Distribution.BOBBIN.toString(),
            "run",
            "-n",
            "2",
            "sh",
            "-c",
            new Gate(cluster).script());
    Child run = cluster.start(command, Map.of());
    List<ProcessHandle> tasks = Gate.awaitTasks(run, 2);
    run.signal("INT");
    assertThat(run.finish().assertFailure("was killed", "interrupted").exitCode()).isEqualTo(130);
    assertThat(tasks).hasSize(2).noneMatch(Output::runs);
  }

  @Test
  void aClosedPipeKillsTheApplication() throws Exception {
    String pipeline = "\"$0\" run sh -c 'while echo more; do sleep 0.05; done' | head -1";
    Result run =
        cluster
            .start(List.of("sh", "-c", pipeline, Distribution.BOBBIN.toString()), Map.of())
            .finish();
    assertThat(Output.taskLines(run.out())).containsExactly("more");
    assertThat(run.err()).contains("was killed", "could not write its output");
  }

  @Test
  void aTerminalShowsProgress() throws Exception {
    Gate gate = new Gate(cluster);
    String command =
        "%s run -n 2 sh -c %s"
            .formatted(
                Shell.word(Distribution.BOBBIN.toString()),
                Shell.word("[ $BOBBIN_INDEX = 0 ] && exit; " + gate.script()));
    Child run =
        cluster.start(List.of("script", "-qec", command, "/dev/null"), Map.of("TERM", "xterm"));
    run.awaitOutput("1 of 2 done, 1 running");
    gate.open();
    assertThat(run.finish().assertSuccess().out())
        .containsPattern("\r\033\\[Kbobbin: \\w+ succeeded.\r\n$");
  }
}
