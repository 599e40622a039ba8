package dev.bobbin.cli.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SiteFiles;
import dev.bobbin.wire.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No test here listens: the addresses beyond loopback are only settings. */
class EncryptionTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "UP,yarn.resourcemanager.hostname,localhost,false",
    "UP,yarn.resourcemanager.bind-host,0.0.0.0,true",
    "UP,yarn.nodemanager.bind-host,0.0.0.0,true",
    "MANAGER,yarn.nodemanager.bind-host,0.0.0.0,false",
    "MANAGER,yarn.http.policy,https_only,true"
  })
  void aServerBeyondLoopbackGetsTlsAndPrivacy(
      Mode mode, String key, String value, boolean encrypted) throws IOException {
    Settings settings = serve(mode, Map.of(key, value));
    assertThat(settings.isEncrypted()).isEqualTo(encrypted);
    assertThat(Tls.keyStore(settings).isPresent()).isEqualTo(encrypted);
    assertThat(settings.hadoop().get("hadoop.rpc.protection"))
        .isEqualTo(encrypted ? "privacy" : "authentication");
  }

  @Test
  void clientsGetTheTrustAndNoKeyAndARestartKeepsBoth() throws IOException {
    Map<String, String> site =
        Map.of("yarn.resourcemanager.bind-host", "0.0.0.0", "hadoop.rpc.protection", "integrity");
    Settings settings = serve(Mode.MANAGER, site);
    Path conf = directory.resolve("conf");
    new ClientConf(settings).writeTo(conf);
    Settings client = Settings.load(conf, Map.of());

    assertThat(client.hadoop().get("hadoop.rpc.protection"))
        .as("HDFS keeps its own level")
        .isEqualTo("privacy,integrity");
    assertThat(SiteFiles.read(conf.resolve("yarn-site.xml")))
        .containsEntry("yarn.resourcemanager.webapp.https.address", "localhost:8088");
    assertThat(Tls.keyStore(client)).isEmpty();
    assertThat(Tls.trusted(client)).hasSize(1).isEqualTo(Tls.trusted(serve(Mode.MANAGER, site)));
  }

  @Test
  void onlySimpleAuthenticationMayListenInTheClear() throws IOException {
    assertThat(
            serve(
                    Mode.UP,
                    Map.of("yarn.resourcemanager.bind-host", "0.0.0.0", "bobbin.auth", "simple"))
                .isEncrypted())
        .isFalse();
    assertThatThrownBy(
            () ->
                serve(
                    Mode.UP,
                    Map.of(
                        "yarn.resourcemanager.bind-host",
                        "0.0.0.0",
                        "yarn.http.policy",
                        "HTTP_ONLY")))
        .hasMessageContaining("must be HTTPS_ONLY");
    assertThatThrownBy(() -> serve(Mode.WORKER, Map.of("yarn.nodemanager.bind-host", "0.0.0.0")))
        .hasMessageContaining("needs a key for TLS");
  }

  private Settings serve(Mode mode, Map<String, String> site) throws IOException {
    return Encryption.forServer(Settings.load(null, site), new DataDir(directory), mode);
  }
}
