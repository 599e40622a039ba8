package dev.bobbin.cli.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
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
  void aPickedPortIsKeptFromOtherPickersButNotFromItsServer() throws IOException {
    try (Addresses addresses = new Addresses(directory, false);
        Socket rival = new Socket();
        ServerSocket server = new ServerSocket()) {
      InetSocketAddress picked =
          Endpoint.CLIENT.bindAddress(addresses.resolveForManager(ANY_CLIENT_PORT));
      assertThatThrownBy(() -> rival.bind(picked)).isInstanceOf(BindException.class);
      server.bind(picked);
      assertThat(server.getLocalPort()).isEqualTo(picked.getPort());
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
    assertThat(Endpoint.WEB.configured(resolve(true)).getPort()).isGreaterThanOrEqualTo(10_000);
    assertThat(Endpoint.WEB.address(resolve(false))).isEqualTo("localhost:8088");
  }

  private int clientPort() throws IOException {
    return Endpoint.CLIENT.configured(resolve(false)).getPort();
  }

  private Settings resolve(boolean embedded) throws IOException {
    try (Addresses addresses = new Addresses(directory, embedded)) {
      Settings resolved = addresses.resolveForManager(ANY_CLIENT_PORT);
      addresses.remember();
      return resolved;
    }
  }
}
