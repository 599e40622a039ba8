package dev.bobbin.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.Catalog;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class FatesTest {
  @Test
  void everyDeclaredSettingIsKept() throws IOException {
    Fates fates = new Fates();

    assertThat(Arrays.stream(Catalog.values()).flatMap(readers -> readers.settings().stream()))
        .map(setting -> setting.named("some").key())
        .filteredOn(key -> fates.of(key).kind() != Fates.Kind.KEPT)
        .isEmpty();
  }

  @Test
  void aKeyThatOnlyLooksLikeADeclaredOneIsIgnored() throws IOException {
    Fates fates = new Fates();

    assertThat(List.of("bobbin.worker.cgroups", "yarn.resource-types.gpu.maximum-allocation"))
        .allMatch(key -> fates.of(key).kind() == Fates.Kind.IGNORED);
  }
}
