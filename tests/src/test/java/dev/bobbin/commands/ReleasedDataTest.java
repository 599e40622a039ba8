package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.cluster.ClusterCertificate;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.ManagerKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Today's servers take over a data directory of the first release. */
class ReleasedDataTest {
  private static final Path ARCHIVE = Path.of("src/test/resources/released/data-1.tar.gz");
  private static final String MADE_IN = "/tmp/bobbin-format-1";
  private static final String FIRST = "application_1798887742392_0001";
  private static final String SECOND = "application_1798887742392_0002";

  @Test
  void historyLogsAndTokensOutlastTheUpgrade(@TempDir Path directory) throws Exception {
    try (Cluster cluster = new Cluster(directory)) {
      unpack(cluster);
      Path certificate = cluster.data().manager().resolve(ClusterCertificate.FILE_NAME);
      String pem = Files.readString(certificate);
      String century = Long.toString(Duration.ofDays(36_500).toSeconds());
      cluster.set(ManagerKeys.HISTORY_RETENTION.key(), century);
      cluster.set(CommonKeys.LOG_RETENTION.key(), century);

      Child up = cluster.up();

      assertThat(asAlice(cluster, "apps").lines())
          .anyMatch(line -> line.matches(FIRST + " +SUCCEEDED .* alice .* first"))
          .anyMatch(line -> line.matches(SECOND + " +FAILED .* alice .* second"));
      assertThat(asAlice(cluster, "status", SECOND).out()).contains("1 of 1 task failed");
      assertThat(asAlice(cluster, "replay", FIRST).out())
          .contains("Submitted", "Granted")
          .doesNotContain("PROBLEM");
      assertThat(asAlice(cluster, "logs", FIRST).out())
          .contains("part 0 was here", "part 1 was here");
      assertThat(asAlice(cluster, "why", SECOND).out()).contains("exited with code", "running");
      assertThat(
              asAlice(cluster, "usage", "--since", "2027-01-01", "--json")
                  .json()
                  .at("/rows/0/applications")
                  .asInt())
          .isEqualTo(2);
      JsonNode forecast =
          cluster
              .bobbin("whatif", "--since", "2027-01-01", "--nodes", "+1", "--json")
              .json()
              .get("all");
      assertThat(forecast.at("/unchanged/meanTimeMs").asDouble())
          .isCloseTo(forecast.at("/recorded/meanTimeMs").asDouble(), withinPercentage(10));
      asAlice(cluster, "rerun", SECOND, "--failed", "--detach");
      cluster.bobbin("apps", "--token", "bob.token").assertFailure("revoked");

      assertThat(asAlice(cluster, "run", "echo", "a new job").out()).contains("a new job");
      assertThat(asAlice(cluster, "apps").lines())
          .filteredOn(line -> line.startsWith("application_1798887742392_"))
          .hasSize(4);
      assertThat(certificate).hasContent(pem);
      assertThat(up.err()).doesNotContain("ERROR");
    }
  }

  private static Result asAlice(Cluster cluster, String command, String... arguments)
      throws Exception {
    List<String> words = new ArrayList<>(List.of(command, "--token", "alice.token"));
    words.addAll(List.of(arguments));
    return cluster.bobbin(words.toArray(String[]::new)).assertSuccess();
  }

  /** A container's record names its directories in full, so those names have to move with it. */
  private static void unpack(Cluster cluster) throws IOException {
    FileUtil.unTar(ARCHIVE.toAbsolutePath().toFile(), cluster.root().toFile());
    try (Stream<Path> files = Files.walk(cluster.data().worker().resolve("state/history"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.writeString(file, Files.readString(file).replace(MADE_IN, cluster.root().toString()));
      }
    }
  }
}
