package dev.bobbin.cli.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Scanner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AddressesTest {
  private static final Settings ANY_CLIENT_PORT =
      Settings.load(null, Map.of(Endpoint.CLIENT.key(), "localhost:0"));

  @TempDir Path directory;

  @Test
  void portZeroIsTheSamePortAfterARestart() throws IOException {
    int port = clientPort();
    assertThat(port).isPositive();
    assertThat(clientPort()).isEqualTo(port);
  }

  @Test
  void theKernelWouldNotGiveThePortToAConnection() throws IOException {
    String line = Files.readAllLines(Path.of("/proc/sys/net/ipv4/ip_local_port_range")).get(0);
    try (Scanner range = new Scanner(line)) {
      int first = range.nextInt();
      int last = range.nextInt();
      assertThat(clientPort()).matches(port -> port < first || port > last);
    }
  }

  @Test
  void aRememberedPortThatIsTakenIsReplaced() throws IOException {
    try (ServerSocket squatter =
        new ServerSocket(clientPort(), 1, InetAddress.getLoopbackAddress())) {
      assertThat(clientPort()).isNotEqualTo(squatter.getLocalPort());
    }
  }

  @Test
  void configuredPortsStayUnlessTheClusterIsEmbedded() throws IOException {
    Settings configured = new Addresses(directory, false).resolveForManager(ANY_CLIENT_PORT);
    Settings embedded = new Addresses(directory, true).resolveForManager(ANY_CLIENT_PORT);
    assertThat(Endpoint.WEB.address(configured)).isEqualTo("localhost:8088");
    assertThat(Endpoint.WEB.configured(embedded).getPort()).isGreaterThanOrEqualTo(10_000);
  }

  private int clientPort() throws IOException {
    Addresses addresses = new Addresses(directory, false);
    Settings resolved = addresses.resolveForManager(ANY_CLIENT_PORT);
    addresses.remember();
    return Endpoint.CLIENT.configured(resolved).getPort();
  }
}
