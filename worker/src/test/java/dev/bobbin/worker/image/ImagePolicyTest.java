package dev.bobbin.worker.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.ImageVariables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImagePolicyTest {
  private static final String DOCKER = "YARN_CONTAINER_RUNTIME_DOCKER_";

  @TempDir Path conf;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      IMAGE | hub.example:5000/team/job:1.0 |
      IMAGE | ubuntu |
      IMAGE | hub.example:50001/job | not from one of docker.trusted.registries
      IMAGE | hub.example:5000.evil.example/job | not an image's name
      IMAGE | other/ubuntu | not from one of
      IMAGE | hub.example:5000/../job | not an image's name
      IMAGE | --help | not an image's name
      MOUNTS | data:/data:ro | absolute paths
      CONTAINER_NETWORK | host |
      CONTAINER_NETWORK | bridge | CONTAINER_NETWORK is not supported
      RUN_PRIVILEGED_CONTAINER | False |
      RUN_PRIVILEGED_CONTAINER | true | RUN_PRIVILEGED_CONTAINER is not supported
      """)
  void aContainerGetsOnlyWhatTheSiteLists(String variable, String value, String refusal)
      throws IOException {
    Map<String, String> environment =
        new HashMap<>(Map.of(ImageVariables.RUNTIME, " Docker", DOCKER + "IMAGE", "ubuntu"));
    environment.put(DOCKER + variable, value);
    ImagePolicy policy = policy("default,docker");

    if (refusal == null) {
      assertThat(policy.requestIn(environment)).isPresent();
    } else {
      assertThatThrownBy(() -> policy.requestIn(environment)).hasMessageContaining(refusal);
    }
  }

  @Test
  void aMountIsJudgedByItsRealPath() throws IOException {
    Path shared = Files.createDirectory(conf.resolve("shared")).toRealPath();
    Path link = Files.createSymbolicLink(shared.resolve("link"), conf);
    ImagePolicy policy = policy("docker");

    assertThat(
            policy.allowed(new ImageRequest.Mount(link.resolve("shared"), shared, false)).source())
        .isEqualTo(shared);
    assertThatThrownBy(() -> policy.allowed(new ImageRequest.Mount(link, shared, false)))
        .hasMessageContaining("docker.allowed.ro-mounts");
    assertThatThrownBy(() -> policy.allowed(new ImageRequest.Mount(shared, shared, true)))
        .hasMessageContaining("docker.allowed.rw-mounts");
  }

  @Test
  void aSiteThatAllowsOnlyImagesGetsNoPlainProcess() {
    assertThatThrownBy(() -> policy("docker").requestIn(Map.of()))
        .hasMessageContaining("allowed-runtimes on this worker is docker");
  }

  private ImagePolicy policy(String runtimes) throws IOException {
    Files.writeString(
        conf.resolve("container-executor.cfg"),
        "\uFEFFdocker.allowed.ro-mounts = %s/shared \r\n\r\n[docker]\r\n  docker.trusted.registries=library, hub.example:5000\r\n"
            .formatted(conf));
    return new ImagePolicy(Settings.load(conf, Map.of(WorkerKeys.RUNTIMES.key(), runtimes)));
  }
}
