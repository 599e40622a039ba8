package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Tls;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster that is encrypted without {@code init}. */
class TlsTest {
  @Test
  void aLoneManagerMakesItsOwnCertificates(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      assertThat(runAJobOverTls(cluster).getSubjectX500Principal().getName())
          .isEqualTo("CN=Bobbin managers");
    }
  }

  @Test
  void aSitesOwnKeyStoreIsUsed(@TempDir Path root) throws Exception {
    try (Cluster cluster = new Cluster(root)) {
      keytool(
          cluster,
          "-genkeypair -keystore site.p12 -keyalg EC -dname CN=site -ext san=dns:localhost,ip:127.0.0.1");
      keytool(cluster, "-exportcert -keystore site.p12 -file site.crt");
      keytool(cluster, "-importcert -keystore trust.p12 -file site.crt -noprompt");
      cluster
          .set("ssl.server.keystore.location", root + "/site.p12")
          .set("ssl.server.keystore.password", "open-sesame")
          .set("ssl.client.truststore.location", root + "/trust.p12")
          .set("ssl.client.truststore.password", "open-sesame");

      assertThat(runAJobOverTls(cluster).getSubjectX500Principal().getName()).isEqualTo("CN=site");
      assertThat(cluster.data().clientConf())
          .isDirectoryNotContaining(file -> file.toString().endsWith(".p12"));
      assertThat(Files.readString(cluster.data().clientConf().resolve("yarn-site.xml")))
          .doesNotContain("open-sesame");
    }
  }

  /** Gives the certificate that the manager shows to a client with its configuration. */
  private static X509Certificate runAJobOverTls(Cluster cluster) throws Exception {
    Child up = cluster.set("yarn.http.policy", "HTTPS_ONLY").up();
    assertThat(Output.taskLines(cluster.bobbin("run", "echo", "hello").assertSuccess().out()))
        .containsExactly("hello");

    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(Tls.storeOf(Tls.trusted(Settings.load(cluster.data().clientConf(), Map.of()))));
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    HttpResponse<String> answer =
        HttpClient.newBuilder()
            .sslContext(tls)
            .build()
            .send(
                HttpRequest.newBuilder(URI.create(Output.readyField(up, "web") + "/healthz"))
                    .timeout(Cluster.PATIENCE)
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(answer.statusCode()).isEqualTo(200);
    return (X509Certificate) answer.sslSession().orElseThrow().getPeerCertificates()[0];
  }

  private static void keytool(Cluster cluster, String arguments) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(System.getProperty("java.home") + "/bin/keytool", "-storepass", "open-sesame"));
    Splitter.on(' ').split(arguments).forEach(command::add);
    cluster.start(command, Map.of()).finish().assertSuccess();
  }
}
