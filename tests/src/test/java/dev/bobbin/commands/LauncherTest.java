package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checkout's {@code ./bobbin}, with a Maven that only counts its builds. */
class LauncherTest {
  private static final String MAVEN =
      """
      #!/bin/sh
      echo build >>builds
      grep -q broken cli/src/main/Source && echo '[ERROR] Source is broken' && exit 1
      echo '[INFO] Building bobbin-cli 0.1.0    [1/1]'
      mkdir -p cli/target/bobbin/bin
      printf '#!/bin/sh\\necho $$ "$@"' >cli/target/bobbin/bin/bobbin
      chmod +x cli/target/bobbin/bin/bobbin
      """;

  private Cluster cluster;

  @BeforeEach
  void checkOut(@TempDir Path directory) throws IOException {
    cluster = new Cluster(directory);
    Files.copy(
        Distribution.CHECKOUT.resolve("bobbin"),
        path("bobbin"),
        StandardCopyOption.COPY_ATTRIBUTES);
    for (String file :
        List.of(
            "pom.xml", ".mvn/jvm.config", "cli/pom.xml", "cli/src/dist/x", "cli/src/main/Source")) {
      Files.createDirectories(path(file).getParent());
      Files.createFile(path(file));
    }
    Files.setPosixFilePermissions(
        Files.writeString(path("mvn"), MAVEN), PosixFilePermissions.fromString("rwx------"));
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void buildsOnceForTwoCallersAndAgainAfterAChange() throws Exception {
    for (Child caller : List.of(launch(), launch())) {
      assertThat(caller.finish().assertSuccess().lines()).containsExactly(caller.pid() + " a  b");
    }
    assertThat(launch().finish().assertSuccess().err()).isEmpty();
    assertThat(Files.readAllLines(path("builds"))).hasSize(1);

    Files.delete(path("cli/src/dist/x"));
    assertThat(launch().finish().assertSuccess().err()).contains("[1/1] bobbin-cli");
    assertThat(Files.readAllLines(path("builds"))).hasSize(2);
  }

  @Test
  void aFailedBuildNeverRunsTheOldOne() throws Exception {
    launch().finish().assertSuccess();
    Files.writeString(path("cli/src/main/Source"), "broken");
    for (int i = 0; i < 2; i++) {
      assertThat(launch().finish().assertFailure("Source is broken", "build failed").out())
          .isEmpty();
    }
  }

  private Child launch() throws IOException {
    return cluster.start(
        List.of("./bobbin", "a  b"), Map.of("PATH", cluster.root() + ":" + System.getenv("PATH")));
  }

  private Path path(String name) {
    return cluster.root().resolve(name);
  }
}
