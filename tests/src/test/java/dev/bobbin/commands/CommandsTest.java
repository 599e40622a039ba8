package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.frameworks.Jobs;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that report, Bobbin's and YARN's own, on one running cluster. */
class CommandsTest {
  private static final String YARN_CLI = "org.apache.hadoop.yarn.client.cli.";
  private static final String NAME = "red\033[31m\nname";

  private static Cluster cluster;
  private static Child up;
  private static Result exports;
  private static String failed;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    cluster = new Cluster(Files.createDirectory(directory.resolve("it's a \"dir\" $HOME")));
    // Applications put these two paths in their commands unquoted, so a worker wants plain ones.
    cluster.set("yarn.nodemanager.local-dirs", directory.resolve("local").toString());
    cluster.set("yarn.nodemanager.log-dirs", directory.resolve("logs").toString());
    up = cluster.startServer("up");
    // Without waiting, as after `bobbin up &`.
    exports = cluster.bobbin("env").assertSuccess();
    failed =
        Output.appIn(
            cluster
                .bobbin("run", "--name", NAME, "sh", "-c", "echo out; echo err >&2; exit 3")
                .err());
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void aServerPrintsOnlyItsReadyLine() {
    assertThat(up.out()).matches("ready manager=localhost:\\d+ web=\\S+ worker=\\S+ data=.*\n");
    assertThat(up.err()).doesNotContain("WARN", "ERROR", "\033");
  }

  @Test
  void envSurvivesTheShellAndPointsCommandsAtTheCluster() throws Exception {
    String script =
        "eval \"$1\"; unset BOBBIN_DATA; printenv HADOOP_CONF_DIR HADOOP_TOKEN_FILE_LOCATION HADOOP_USER_NAME BOBBIN_TOKEN; \"$0\" apps";
    List<String> lines =
        cluster
            .start(
                List.of("sh", "-c", script, Distribution.BOBBIN.toString(), exports.out()),
                Map.of())
            .finish()
            .assertSuccess()
            .lines();
    assertThat(lines)
        .startsWith(
            cluster.data().clientConf().toString(),
            cluster.data().clientToken().toString(),
            System.getProperty("user.name"),
            cluster.bearerToken())
        .anyMatch(line -> line.startsWith(failed));
    assertThat(up.err()).doesNotContain(cluster.bearerToken());
  }

  @Test
  void aCopyOfTheConfigurationWorksWithTheTokenAndNotWithout() throws Exception {
    Path copy = Files.createDirectory(cluster.root().resolve("copy"));
    Files.copy(cluster.data().clientConf().resolve("yarn-site.xml"), copy.resolve("yarn-site.xml"));
    List<String> logs = List.of(Distribution.BOBBIN.toString(), "logs", "--conf", "copy", failed);
    Map<String, String> token =
        Map.of("HADOOP_TOKEN_FILE_LOCATION", cluster.data().clientToken().toString());
    assertThat(cluster.start(logs, token).finish().assertSuccess().out()).contains("stdout] out");
    cluster.start(logs, Map.of()).finish().assertFailure("needs a token", "bobbin env");
  }

  @Test
  void appsAndStatusShowTheOutcomeAndKeepNamesAsText() throws Exception {
    assertThat(cluster.bobbin("apps").assertSuccess().out())
        .containsPattern(
            failed + " +FAILED +100% .*default +BOBBIN .*red\\\\u001b\\[31m\\\\u000aname\n");
    assertThat(cluster.bobbin("status", failed).assertSuccess().out())
        .containsPattern("State +FAILED")
        .contains("exited with code 3")
        .doesNotContain("\033");
    JsonNode status = cluster.bobbin("status", failed, "--json").json();
    assertThat(status.get("name").asText()).isEqualTo(NAME);
    assertThat(status.get("state").asText()).isEqualTo("FINISHED");
    assertThat(status.get("finalStatus").asText()).isEqualTo("FAILED");
    assertThat(((ObjectNode) status).remove("tasks").findValuesAsText("exitCode"))
        .containsExactly("3");
    assertThat(cluster.bobbin("apps", "--json").json()).contains(status);
    assertThat(cluster.bobbin("apps", "--live").assertSuccess().out()).doesNotContain(failed);
  }

  @Test
  void nodesShowsTheWorker() throws Exception {
    String worker = Output.readyField(up, "worker");
    assertThat(cluster.bobbin("nodes").assertSuccess().out())
        .containsPattern(worker + " +RUNNING .* of 16 GB +\\d+ of 16");
    JsonNode nodes = cluster.bobbin("nodes", "--json").json();
    assertThat(nodes).hasSize(1);
    assertThat(nodes.get(0).get("memoryMb").asInt()).isEqualTo(16384);
  }

  @Test
  void logsOutliveTheApplication() throws Exception {
    assertThat(cluster.bobbin("logs", failed).assertSuccess().lines())
        .contains("[01_000002 stdout] out", "[01_000002 stderr] err");
  }

  @Test
  void logsFollowUntilTheApplicationIsKilled() throws Exception {
    String script = "trap 'echo last words; exit' TERM; " + new Gate(cluster).script();
    String app = Output.appIn(cluster.bobbin("run", "--detach", "sh", "-c", script).out());
    Child logs = cluster.startBobbin("logs", "-f", app).awaitOutput("waiting");
    assertThat(cluster.bobbin("kill", app).assertSuccess().lines())
        .containsExactly(app + " KILLED");
    assertThat(logs.finish().assertSuccess().lines()).contains("[01_000002 stdout] last words");
    assertThat(cluster.bobbin("kill", app).assertSuccess().out()).contains("already ended: KILLED");
  }

  @Test
  void stockYarnApplicationListsShowsAndKills() throws Exception {
    Child run =
        cluster.startBobbin("run", "--name", "victim", "sh", "-c", new Gate(cluster).script());
    Gate.awaitTasks(run, 1);
    String app = Output.appIn(run.err());
    assertThat(yarn("ApplicationCLI", "application", "-list"))
        .containsPattern(app + "\\s+victim\\s+BOBBIN.*RUNNING");
    assertThat(yarn("ApplicationCLI", "application", "-status", failed))
        .contains("Final-State : FAILED", "exited with code 3");
    yarn("ApplicationCLI", "application", "-kill", app);
    run.finish().assertFailure(app + " was killed");
  }

  @Test
  void stockYarnNodeListsAndShows() throws Exception {
    String worker = Output.readyField(up, "worker");
    assertThat(yarn("NodeCLI", "-list")).containsPattern(worker + "\\s+RUNNING");
    assertThat(yarn("NodeCLI", "-status", worker)).contains("Memory-Capacity : 16384MB");
  }

  @Test
  void stockYarnShowsAndSignalsARunningJob() throws Exception {
    Child run =
        cluster.startBobbin(
            "run",
            "--name",
            "watched",
            "sh",
            "-c",
            "trap 'echo got TERM; exit 0' TERM; " + new Gate(cluster).script());
    Gate.awaitTasks(run, 1);
    String app = Output.appIn(run.err());
    ApplicationAttemptId attempt =
        ApplicationAttemptId.newInstance(ApplicationId.fromString(app), 1);
    ContainerId master = ContainerId.newContainerId(attempt, 1);
    ContainerId task = ContainerId.newContainerId(attempt, 2);

    Map<String, String> terminal = new HashMap<>(cluster.env());
    terminal.put("TERM", "xterm");
    Child top =
        cluster
            .startJava(
                terminal,
                Distribution.HADOOP_CLASS_PATH,
                YARN_CLI + "TopCLI",
                "-rows",
                "50",
                "-cols",
                "250")
            .awaitOutput("watched");
    assertThat(top.kill().out())
        .contains("1 total, 1 active", "1 running", "Containers: 2 allocated")
        .containsPattern(app + " .* bobbin root.default ");

    assertThat(
            yarnCommands(
                "applicationattempt -list " + app,
                "applicationattempt -status " + attempt,
                "container -list " + attempt,
                "container -status " + task,
                "queue -status default",
                "queue -list all",
                "container -signal " + task + " GRACEFUL_SHUTDOWN"))
        .containsPattern(attempt + "\\s+RUNNING\\s+" + master)
        .contains(
            "AMContainer : " + master,
            "Total number of containers :2",
            "Container-Id : " + task,
            "Queue Name : default",
            "Capacity : 100.00%")
        .containsPattern("root.default\\s+\\|\\s+RUNNING");
    assertThat(run.finish().assertSuccess().out()).contains("got TERM");
  }

  @Test
  void stockYarnAdministers() throws Exception {
    String user = System.getProperty("user.name");
    assertThat(
            yarnCommands(
                "rmadmin -refreshQueues",
                "rmadmin -refreshNodes",
                "rmadmin -refreshAdminAcls",
                "rmadmin -refreshUserToGroupsMappings",
                "rmadmin -refreshSuperUserGroupsConfiguration",
                "rmadmin -getGroups " + user))
        .containsPattern(user + " : \\S+");
  }

  @Test
  void completionKnowsCommandsAndTheirOptions() throws Exception {
    String script =
        """
        source "$0"
        offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"; _complete_bobbin 2>/dev/null; echo "${COMPREPLY[*]}"; }
        offer bobbin doc
        offer bobbin run --mem
        """;
    assertThat(
            cluster
                .start(
                    List.of("bash", "-c", script, Distribution.HOME + "/completion/bobbin.bash"),
                    Map.of())
                .finish()
                .assertSuccess()
                .lines())
        .containsExactly("doctor", "--memory");
  }

  private static String yarnCommands(String... commands) throws Exception {
    String[] all =
        Stream.concat(Stream.of("dev.bobbin.jobs.YarnCommands"), Stream.of(commands))
            .toArray(String[]::new);
    return cluster
        .startClient(Distribution.HADOOP_CLASS_PATH + ":" + Jobs.JAR, all)
        .finish()
        .assertSuccess()
        .out();
  }

  @Test
  void aCommandPrintsItsHelpAndTheVersion() throws Exception {
    assertThat(cluster.bobbin("run", "--help").assertSuccess().out())
        .startsWith("Usage: bobbin run");
    assertThat(cluster.bobbin("up", "--version").assertSuccess().out())
        .matches("bobbin \\d+\\.\\d+\\.\\d+\\S*\n");
  }

  private static String yarn(String tool, String... arguments) throws Exception {
    String[] all =
        Stream.concat(Stream.of(YARN_CLI + tool), Stream.of(arguments)).toArray(String[]::new);
    return cluster.startClient(Distribution.HADOOP_CLASS_PATH, all).finish().assertSuccess().out();
  }
}
