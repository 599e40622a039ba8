package dev.bobbin.worker.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DisksTest {
  /** An adopted container's logs may be where an earlier configuration put them. */
  @Test
  void treesAreMeasuredOutsideTheConfiguredDirectoriesToo(@TempDir Path home) throws Exception {
    Disks disks = new Disks(Settings.load(null, Map.of()), home);
    Path inside = Files.createDirectories(home.resolve("logs/app"));
    Path outside = Files.createDirectories(home.resolve("earlier/app"));

    assertThat(disks.sizes(List.of(inside, outside))).containsOnlyKeys(inside, outside);
  }

  @Test
  void deletionWaitsForABrokenDiskButSparesANameInUseAgain(@TempDir Path home) throws Exception {
    Disks disks = new Disks(Settings.load(null, Map.of()), home);
    Path local = home.resolve("local");
    Path old = Files.createDirectories(local.resolve("old"));
    Path reused = Files.createDirectories(local.resolve("reused"));
    Path away = Files.move(local, home.resolve("away"));
    Files.writeString(local, "not a directory");
    assertThat(disks.check()).isPresent();

    disks.delete(old);
    disks.delete(reused);
    Files.delete(local);
    Files.move(away, local);
    disks.keep(reused);
    assertThat(old).exists();

    assertThat(disks.check()).isEmpty();
    assertThat(old).doesNotExist();
    assertThat(reused).exists();
  }
}
