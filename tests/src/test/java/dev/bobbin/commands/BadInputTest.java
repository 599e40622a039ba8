package dev.bobbin.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each bad request gets its cause and its value, and the server carries on. */
class BadInputTest {
  private static Cluster cluster;
  private static Child up;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    cluster = new Cluster(directory);
    up = cluster.up();
  }

  @AfterAll
  static void theServerStillWorks() throws Exception {
    try {
      assertThat(up.isAlive()).isTrue();
      cluster.bobbin("run", "true").assertSuccess();
    } finally {
      cluster.close();
    }
  }

  @Test
  void anUnknownQueue() throws Exception {
    cluster.bobbin("run", "--queue", "etl", "--detach", "true").assertFailure("\"etl\"", "default");
  }

  @Test
  void aSizeThatNoNodeCouldHold() throws Exception {
    cluster.bobbin("run", "--memory", "1t", "true").assertFailure("1048576 MB", "16384 MB");
    cluster.bobbin("run", "--vcores", "99", "true").assertFailure("--vcores is 99", "16");
    cluster.bobbin("run", "--memory", "16g", "true").assertFailure("15360 MB beside");
  }

  @Test
  void aMissingFile() throws Exception {
    cluster
        .bobbin("run", "--file", "absent.txt", "true")
        .assertFailure(cluster.root().resolve("absent.txt").toString(), "does not exist");
  }

  @Test
  void aFileThatChangesWhileTheJobWaits() throws Exception {
    Gate gate = new Gate(cluster);
    Child hog = cluster.startBobbin("run", "--memory", "15g", "sh", "-c", gate.script());
    Gate.awaitTasks(hog, 1);
    Path file = Files.writeString(cluster.root().resolve("input.txt"), "before");
    Child run = cluster.startBobbin("run", "--file", "input.txt", "true").awaitOutput("Submitted");
    Files.setLastModifiedTime(file, FileTime.fromMillis(1_000_000));
    gate.open();
    run.finish().assertFailure("input.txt", "changed");
    hog.finish().assertSuccess();
  }

  @Test
  void aBrokenArchive() throws Exception {
    Files.writeString(cluster.root().resolve("broken.tgz"), "not an archive");
    cluster.bobbin("run", "--archive", "broken.tgz", "true").assertFailure("broken.tgz");
  }

  @Test
  void aMalformedLaunchContext() throws Exception {
    YarnClient yarn = cluster.yarn();
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setResource(Resource.newInstance(1024, 1));
    ByteBuffer notCredentials = ByteBuffer.wrap("garbage".getBytes(UTF_8));
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(
            Map.of(), Map.of(), List.of("true"), Map.of(), notCredentials, Map.of()));
    assertThatThrownBy(() -> yarn.submitApplication(context))
        .isInstanceOf(YarnException.class)
        .hasMessageContaining("token");
  }

  @Test
  void anUnknownOrMalformedApplicationId() throws Exception {
    for (String command : List.of("status", "logs", "kill")) {
      cluster.bobbin(command, "application_1_0007").assertFailure("application_1_0007");
    }
    cluster.bobbin("status", "seven").assertFailure("\"seven\" is not an application id");
  }

  @Test
  void brokenXml() throws Exception {
    Path site = Files.createDirectory(cluster.root().resolve("broken")).resolve("yarn-site.xml");
    Files.writeString(site, "<configuration>\n<property>\n</configuration>");
    cluster
        .startServer("up", "--data", "xml", "--conf", "broken")
        .finish()
        .assertFailure(site.toString(), "</property>");
    cluster.bobbin("apps", "--data", "xml", "--conf", "broken").assertFailure(site.toString());
  }

  @Test
  void aBadValue() throws Exception {
    cluster
        .startServer("manager", "--data", "value", "--auth", "none")
        .finish()
        .assertFailure("\"none\"", "token or simple");
  }

  @ParameterizedTest
  @ValueSource(strings = {"yarn.resourcemanager.address", "yarn.nodemanager.webapp.address"})
  void aPortInUse(String key) throws Exception {
    String taken = Output.readyField(up, "manager");
    Result second = cluster.startServer("up", "--data", key, "-D" + key + "=" + taken).finish();
    assertThat(second.assertFailure(taken, "in use", key).out()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"up", "manager", "worker"})
  void aDataDirectoryThatIsHeld(String role) throws Exception {
    cluster
        .startServer(role)
        .finish()
        .assertFailure(cluster.data().root().toString(), "`bobbin up` (process " + up.pid() + ")");
  }

  @Test
  void aConfiguredClusterThatDoesNotAnswer() throws Exception {
    // Bound but not listening: the port is this test's, and refuses connections.
    try (Socket closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String address = "localhost:" + closed.getLocalPort();
      Files.writeString(
          Files.createDirectory(cluster.root().resolve("far")).resolve("yarn-site.xml"),
          "<configuration><property><name>yarn.resourcemanager.address</name><value>%s</value></property></configuration>"
              .formatted(address));
      cluster.bobbin("run", "--conf", "far", "true").assertFailure(address, "does not answer");
    }
  }
}
