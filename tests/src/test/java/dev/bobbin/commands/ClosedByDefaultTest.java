package dev.bobbin.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.harness.Result;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.util.Records;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who can reach a cluster that was started with no options, and with {@code --auth simple}. */
class ClosedByDefaultTest {
  private static final UserGroupInformation STRANGER =
      UserGroupInformation.createRemoteUser("stranger");

  private Cluster cluster;

  @BeforeEach
  void create(@TempDir Path directory) throws IOException {
    cluster = new Cluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void everyPortIsOnLoopbackAndRefusesACallerWithoutAToken() throws Exception {
    Child up = cluster.up();
    String app = Output.appIn(cluster.bobbin("run", "true").assertSuccess().err());
    List<InetSocketAddress> sockets = listeningSockets(up);
    assertThat(sockets).allMatch(socket -> socket.getAddress().isLoopbackAddress());
    Map<Integer, String> keys = keysByPort();
    assertThat(sockets.stream().map(InetSocketAddress::getPort)).containsAll(keys.keySet());

    for (InetSocketAddress socket : sockets) {
      switch (keys.getOrDefault(socket.getPort(), "akka")) {
        case "yarn.resourcemanager.address" ->
            assertRefuses(socket, ApplicationClientProtocol.class, "getApplications");
        case "yarn.resourcemanager.scheduler.address" ->
            assertRefuses(socket, ApplicationMasterProtocol.class, "allocate");
        case "yarn.resourcemanager.resource-tracker.address" ->
            assertRefuses(socket, ResourceTracker.class, "nodeHeartbeat");
        case "yarn.resourcemanager.admin.address" ->
            assertRefuses(socket, ResourceManagerAdministrationProtocol.class, "refreshQueues");
        case "yarn.nodemanager.address" ->
            assertRefuses(socket, ContainerManagementProtocol.class, "getContainerStatuses");
        case "yarn.resourcemanager.webapp.address", "yarn.nodemanager.webapp.address" -> {
          HttpResponse<String> reply = get(socket, "/api/v1/apps/" + app + "/logs");
          assertThat(reply.statusCode()).isEqualTo(401);
          assertThat(reply.body()).contains("bobbin env");
        }
        case "mapreduce.shuffle.port" -> {
          String job = app.replace("application", "job");
          assertThat(get(socket, "/mapOutput?job=" + job + "&reduce=0&map=m").statusCode())
              .isEqualTo(401);
        }
        default -> assertNeedsAClientCertificate(socket);
      }
    }
  }

  @Test
  void authSimpleTakesTheCallersWordOnLoopback() throws Exception {
    Child up = cluster.up("--auth", "simple");
    Path conf = Files.createDirectory(cluster.root().resolve("conf"));
    Files.copy(cluster.data().clientConf().resolve("yarn-site.xml"), conf.resolve("yarn-site.xml"));

    Result run =
        cluster
            .start(
                List.of(
                    Distribution.BOBBIN.toString(), "run", "--conf", "conf", "printenv", "USER"),
                Map.of("HADOOP_USER_NAME", "alice"))
            .finish();

    assertThat(Output.taskLines(run.assertSuccess().out())).containsExactly("alice");
    assertThat(cluster.yarn(STRANGER).getApplications())
        .extracting(ApplicationReport::getUser)
        .containsExactly("alice");
    assertThat(listeningSockets(up)).allMatch(socket -> socket.getAddress().isLoopbackAddress());
  }

  private List<InetSocketAddress> listeningSockets(Child server) throws Exception {
    String table = cluster.start(List.of("ss", "-Hltunp"), Map.of()).finish().assertSuccess().out();
    Pattern row = Pattern.compile("(?m)^(?:\\S+ +){4}(\\S+):(\\d+) .*pid=" + server.pid() + ",");
    return row.matcher(table)
        .results()
        .map(
            match ->
                new InetSocketAddress(
                    match.group(1).replace("*", "0.0.0.0"), Integer.parseInt(match.group(2))))
        .toList();
  }

  private Map<Integer, String> keysByPort() throws IOException {
    Map<Integer, String> keys = new TreeMap<>();
    for (Path directory : List.of(cluster.data().manager(), cluster.data().worker())) {
      JsonNode ports = new ObjectMapper().readTree(directory.resolve("ports.json").toFile());
      ports
          .get("ports")
          .properties()
          .forEach(port -> keys.put(port.getValue().asInt(), port.getKey()));
    }
    return keys;
  }

  private void assertRefuses(InetSocketAddress address, Class<?> protocol, String name) {
    Configuration conf = cluster.conf();
    Object proxy =
        STRANGER.doAs(
            (PrivilegedAction<Object>)
                () -> YarnRPC.create(conf).getProxy(protocol, address, conf));
    Method method =
        Stream.of(protocol.getMethods())
            .filter(m -> m.getName().equals(name))
            .findFirst()
            .orElseThrow();
    assertThatThrownBy(() -> method.invoke(proxy, Records.newRecord(method.getParameterTypes()[0])))
        .as(name)
        .cause()
        .isInstanceOf(AccessControlException.class)
        .hasMessageContaining("token");
  }

  private static HttpResponse<String> get(InetSocketAddress address, String path) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://localhost:" + address.getPort() + path))
            .version(HttpClient.Version.HTTP_1_1)
            // The shuffle service looks at nothing else unless a request has these two.
            .headers("name", "mapreduce", "version", "1.0.0")
            .timeout(Cluster.PATIENCE)
            .build();
    return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
  }

  private static void assertNeedsAClientCertificate(InetSocketAddress address) throws Exception {
    Witness witness = new Witness();
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, new TrustManager[] {witness}, null);
    try (SSLSocket socket =
        (SSLSocket) tls.getSocketFactory().createSocket(address.getAddress(), address.getPort())) {
      socket.setSoTimeout((int) Cluster.PATIENCE.toMillis());
      // A server that had accepted this client would wait for it to speak, until the timeout.
      assertThatThrownBy(
              () -> {
                if (socket.getInputStream().read() < 0) {
                  throw new EOFException();
                }
              })
          .isInstanceOf(IOException.class)
          .isNotInstanceOf(SocketTimeoutException.class);
    }
    assertThat(witness.sawServer).as("TLS on %s", address).isTrue();
  }

  /** Accepts the server's certificate, so that only the server can be the one to refuse. */
  private static final class Witness implements X509TrustManager {
    boolean sawServer;

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) {
      sawServer = true;
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) {
      throw new UnsupportedOperationException("Only a client uses this.");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
