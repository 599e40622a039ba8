package dev.bobbin.worker.container;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AdminEnvTest {
  @Test
  void byDefaultArenasAreLimitedUnlessTheJobSaysOtherwise() {
    AdminEnv admin = new AdminEnv(Settings.load(null, Map.of()), Map.of());

    assertThat(admin.addTo(Map.of())).isEqualTo(Map.of("MALLOC_ARENA_MAX", "4"));
    assertThat(admin.addTo(Map.of("MALLOC_ARENA_MAX", "2")))
        .isEqualTo(Map.of("MALLOC_ARENA_MAX", "2"));
  }

  @Test
  void theSitesValuesFollowTheJobsOwn() {
    Settings site =
        Settings.load(
            null,
            Map.of(
                WorkerKeys.ADMIN_ENV.key(), "MALLOC_ARENA_MAX=1,LD_LIBRARY_PATH=/site/lib",
                WorkerKeys.ADMIN_VARIABLE.named("NO_PROXY").key(), "a,b"));

    assertThat(new AdminEnv(site, Map.of()).addTo(Map.of("LD_LIBRARY_PATH", "/job/lib")))
        .isEqualTo(
            Map.of(
                "MALLOC_ARENA_MAX",
                "1",
                "LD_LIBRARY_PATH",
                "/job/lib:/site/lib",
                "NO_PROXY",
                "a,b"));
  }
}
