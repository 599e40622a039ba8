package dev.bobbin.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code bobbin run --file} on a cluster that has HDFS. */
class StagingTest {
  private Cluster cluster;

  @Test
  void pathsAreUploadedForTheJobAndKeptOnlyIfItFails(@TempDir Path root) throws Exception {
    try (Cluster started = new Cluster(root)) {
      cluster = started;
      Hdfs hdfs = new Hdfs(cluster);
      cluster.up("--conf", hdfs.conf().toString());
      Path file = Files.writeString(root.resolve("a b:c.txt"), "file\n");
      Path tree = Files.createDirectories(root.resolve("tree/inner")).getParent();
      Files.writeString(tree.resolve("inner/leaf"), "leaf\n");
      Path inPlace = Files.writeString(root.resolve("shared"), "in place\n");
      shell("tar czf packed.tgz -C tree inner");

      // It takes every vcore, so the next job starts only after its own files have been deleted.
      Child ahead =
          cluster
              .startBobbin(
                  "run",
                  "--vcores",
                  "15",
                  "--file",
                  file.toString(),
                  "sh",
                  "-c",
                  "echo holding; sleep 600")
              .awaitOutput("holding");
      String app =
          cluster
              .bobbin(
                  "run",
                  "--detach",
                  "--file",
                  file + "#f",
                  "--file",
                  "tree",
                  "--archive",
                  "packed.tgz#p",
                  "--file",
                  "file:" + inPlace,
                  "cat",
                  "f",
                  "tree/inner/leaf",
                  "p/inner/leaf",
                  "shared")
              .assertSuccess()
              .out()
              .strip();
      assertThat(hdfs.shell("-ls", "-R", ".bobbinStaging").out())
          .containsPattern("drwx------ .*" + app + "\n")
          .contains("inner/leaf")
          .doesNotContain("shared");
      shell("rm -r tree packed.tgz a\\ b*");
      assertThat(ahead.stop().err()).contains("was killed").doesNotContain("Cannot delete");

      assertThat(cluster.bobbin("logs", app, "-f").assertSuccess().out())
          .containsSubsequence("file\n", "leaf\n", "leaf\n", "in place\n");

      String killed =
          cluster
              .bobbin("run", "--detach", "--file", "shared", "sleep", "600")
              .assertSuccess()
              .out()
              .strip();
      cluster.bobbin("kill", killed).assertSuccess();
      Files.writeString(root.resolve("input"), "as it was\n");
      String err =
          cluster
              .bobbin(
                  "run", "--file", "input", "sh", "-c", "test -e $0 && cat input", root + "/fixed")
              .assertFailure()
              .err();
      String failed =
          Pattern.compile("application_\\w+")
              .matcher(err)
              .results()
              .findFirst()
              .orElseThrow()
              .group();
      shell("rm input; touch fixed");
      assertThat(cluster.bobbin("rerun", failed, "--failed").assertSuccess().out())
          .contains("as it was");
      String foreign = ".bobbinStaging/application_1_0001";
      hdfs.shell("-mkdir", foreign);

      shell("mkdir odd; mkfifo odd/pipe");
      cluster
          .bobbin("run", "--file", "odd", "true")
          .assertFailure("Cannot upload", "pipe is not a regular file");
      cluster
          .bobbin("run", "--file", "shared", "--queue", "absent", "true")
          .assertFailure("absent");
      assertThat(hdfs.shell("-ls", "-C", ".bobbinStaging").out().lines())
          .containsExactlyInAnyOrder(foreign, ".bobbinStaging/" + failed);
    }
  }

  private void shell(String script) throws Exception {
    cluster.start(List.of("sh", "-ec", script), Map.of()).finish().assertSuccess();
  }
}
