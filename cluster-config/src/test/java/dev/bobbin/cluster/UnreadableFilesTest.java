package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file that is there, and cannot be read, is never taken for one that is not there. */
class UnreadableFilesTest {
  @TempDir Path conf;

  @Test
  void akkasSettingsAreNotDropped() throws IOException {
    Settings settings = Settings.load(conf, Map.of());
    assertThat(AkkaSettings.from(settings, false).hasPath("akka")).isTrue();

    Files.createSymbolicLink(conf.resolve("bobbin.conf"), conf.resolve("unmounted"));
    assertThatThrownBy(() -> AkkaSettings.from(settings, false))
        .hasMessageContainingAll("Cannot read the Akka settings", "bobbin.conf");
  }

  @Test
  void theQueuesAndTheirAccessListsAreNotDropped() throws IOException {
    Settings settings = Settings.load(conf, Map.of());
    Files.createSymbolicLink(conf.resolve("capacity-scheduler.xml"), conf.resolve("unmounted"));

    assertThatThrownBy(() -> QueueFile.load(settings))
        .hasMessageContaining("capacity-scheduler.xml");
  }

  @Test
  void theCertificateIsNotMadeAnew(@TempDir Path data) throws IOException {
    Files.createSymbolicLink(conf.resolve(ClusterCertificate.FILE_NAME), conf.resolve("unmounted"));

    Path found = ClusterCertificate.find(Settings.load(conf, Map.of()), data);

    assertThatThrownBy(() -> ClusterCertificate.load(found))
        .hasMessageContainingAll("Cannot read the managers' key", conf.toString());
    assertThat(data).isEmptyDirectory();
  }
}
