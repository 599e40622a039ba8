package dev.bobbin.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MutualTlsTest {
  @TempDir private Path directory;

  @Test
  void eachSideAcceptsOnlyTheSameCertificate() throws Exception {
    SSLContext managers = context("managers.pem");
    SSLContext other = context("other.pem");

    assertThat(send(managers, managers)).isEqualTo("hello");
    assertThatThrownBy(() -> send(other, managers))
        .hasMessageContaining("not the managers' certificate");
  }

  @Test
  void aClientThatKnowsTheCertificateButHasNoKeyIsRefused() throws Exception {
    SSLContext managers = context("managers.pem");
    SameCertificate trust = new SameCertificate(certificateOf("managers.pem"), directory);
    SSLContext keyless = SSLContext.getInstance("TLSv1.3");
    keyless.init(null, new TrustManager[] {trust}, null);

    assertThatThrownBy(() -> send(keyless, managers))
        .hasMessageContaining("Empty client certificate chain");
    ClusterCertificate.create(directory.resolve("other.pem"));
    assertThatThrownBy(
            () ->
                trust.checkClientTrusted(new X509Certificate[] {certificateOf("other.pem")}, "EC"))
        .hasMessageContaining("not the managers'");
  }

  private X509Certificate certificateOf(String name) throws Exception {
    String pem = Files.readString(directory.resolve(name));
    return (X509Certificate)
        CertificateFactory.getInstance("X.509")
            .generateCertificate(
                new ByteArrayInputStream(
                    pem.substring(pem.indexOf("-----BEGIN CERT")).getBytes(UTF_8)));
  }

  private SSLContext context(String name) throws IOException {
    ClusterCertificate.create(directory.resolve(name));
    return ClusterCertificate.load(directory.resolve(name));
  }

  /** Gives what the server has received after more turns than a handshake takes. */
  private static String send(SSLContext from, SSLContext to) throws SSLException {
    SSLEngine client = new MutualTls(from).createClientSSLEngine("manager", 1);
    SSLEngine server = new MutualTls(to).createServerSSLEngine("manager", 1);
    ByteBuffer hello = UTF_8.encode("hello");
    ByteBuffer received = ByteBuffer.allocate(1 << 16);
    ByteBuffer up = ByteBuffer.allocate(1 << 16);
    ByteBuffer down = ByteBuffer.allocate(1 << 16);
    for (int turn = 0; turn < 30; turn++) {
      pass(client, hello, up, server, received);
      pass(server, ByteBuffer.allocate(0), down, client, ByteBuffer.allocate(1 << 16));
    }
    return UTF_8.decode(received.flip()).toString();
  }

  private static void pass(
      SSLEngine from, ByteBuffer text, ByteBuffer wire, SSLEngine to, ByteBuffer received)
      throws SSLException {
    from.wrap(text, wire);
    to.unwrap(wire.flip(), received);
    wire.compact();
    Stream.generate(to::getDelegatedTask).takeWhile(Objects::nonNull).forEach(Runnable::run);
  }
}
