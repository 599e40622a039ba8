package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.security.BaseNMTokenSecretManager;
import org.apache.hadoop.yarn.server.utils.BuilderUtils;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What masters see of a manager that restarts, and that rolls all its keys every second or two. */
class RestartAndKeysTest {
  private static final Map<Integer, MasterKey> CONTAINER_KEYS = new ConcurrentHashMap<>();
  private static final Map<Integer, MasterKey> NODE_KEYS = new ConcurrentHashMap<>();

  private static TestManager manager;
  private static FakeWorker worker;
  private static YarnClient client;

  /** Hadoop's own way from a key to a password. */
  private static final class Passwords extends BaseNMTokenSecretManager {
    static ByteBuffer of(org.apache.hadoop.yarn.api.records.Token token, MasterKey key) {
      return ByteBuffer.wrap(
          createPassword(token.getIdentifier().array(), createSecretKey(key.getBytes().array())));
    }
  }

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    manager =
        new TestManager(
            directory,
            "yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs",
            "1",
            "yarn.resourcemanager.container-tokens.master-key-rolling-interval-secs",
            "2",
            "yarn.resourcemanager.nm-tokens.master-key-rolling-interval-secs",
            "2");
    worker = manager.worker("h1", 64);
    worker.beforeHeartbeat =
        request -> {
          CONTAINER_KEYS.put(worker.containerKey.getKeyId(), worker.containerKey);
          NODE_KEYS.put(worker.nodeKey.getKeyId(), worker.nodeKey);
        };
    client = manager.client();
  }

  @AfterAll
  static void stop() throws Exception {
    manager.close();
  }

  @Test
  void aRestartLosesNoReplyNoCompletionAndNoUsage() throws Exception {
    RawMaster retrying = manager.master("default");
    retrying.ask(row("*", 1));
    ContainerId granted = retrying.awaitGranted(1).get(0).getId();
    RawMaster idle = manager.master("default");
    idle.ask(row("*", 2));
    List<ContainerId> tasks = idle.awaitGranted(2).stream().map(Container::getId).toList();
    tasks.forEach(worker::run);
    idle.pollUntil(() -> idle.responseId > 10 && memorySeconds(idle) > 0);
    long usedBefore = memorySeconds(idle);

    worker.silent = true;
    int beats = worker.heartbeats();
    manager.restart();
    worker.exit(tasks.get(0), 9, "ended meanwhile");
    worker.silent = false;

    retrying.responseId--;
    assertThat(retrying.ask().getAllocatedContainers())
        .extracting(Container::getId)
        .containsExactly(granted);
    idle.pollUntil(() -> !idle.completed.isEmpty() && worker.heartbeats() > beats);
    idle.ask(row("*", 1));
    assertThat(idle.awaitGranted(3)).extracting(Container::getId).doesNotHaveDuplicates();
    assertThat(idle.completed)
        .extracting(ContainerStatus::getContainerId, ContainerStatus::getExitStatus)
        .containsExactly(org.assertj.core.groups.Tuple.tuple(tasks.get(0), 9));
    assertThat(memorySeconds(idle)).isGreaterThan(usedBefore);
    assertThat(
            client
                .getApplicationReport(idle.app())
                .getApplicationResourceUsageReport()
                .getNumUsedContainers())
        .isEqualTo(2);
    assertThat(worker.has(tasks.get(1))).isTrue();
  }

  @Test
  void aMasterIsHandedItsNextTokenAndBothWork() throws Exception {
    RawMaster old = manager.master("default");
    old.pollUntil(() -> old.last.getAMRMToken() != null);
    Token<?> next = ConverterUtils.convertFromYarn(old.last.getAMRMToken(), (Text) null);
    assertThat(old.last.getAMRMToken().getService()).isEmpty();
    RawMaster renewed = new RawMaster(manager.conf(), next);
    renewed.responseId = old.ask().getResponseId();
    renewed.ask(row("*", 1));
    assertThat(renewed.awaitGranted(1).get(0).getId().getApplicationAttemptId())
        .isEqualTo(old.attempt);
  }

  @Test
  void containerAndNodeTokensMoveToKeysThatTheWorkerWasGiven() throws Exception {
    RawMaster master = manager.master("default");
    Set<Integer> containerKeys = new HashSet<>();
    Set<Integer> nodeKeys = new HashSet<>();
    // A worker that registers is given only the current keys, so start from the next ones.
    int after = Math.max(worker.containerKey.getKeyId(), worker.nodeKey.getKeyId());
    await()
        .until(
            () -> {
              master.granted.clear();
              master.ask(row("*", 1));
              Container container = master.awaitGranted(1).get(0);
              int containerKey =
                  BuilderUtils.newContainerTokenIdentifier(container.getContainerToken())
                      .getMasterKeyId();
              if (containerKey > after && containerKeys.add(containerKey)) {
                assertSigned(container.getContainerToken(), CONTAINER_KEYS, containerKey);
              }
              for (NMToken token : master.last.getNMTokens()) {
                Token<NMTokenIdentifier> decoded =
                    ConverterUtils.convertFromYarn(token.getToken(), (Text) null);
                int nodeKey = decoded.decodeIdentifier().getKeyId();
                if (nodeKey > after && nodeKeys.add(nodeKey)) {
                  assertSigned(token.getToken(), NODE_KEYS, nodeKey);
                }
              }
              master.release(container.getId());
              return !containerKeys.isEmpty() && !nodeKeys.isEmpty();
            });
  }

  @Test
  void longDiagnosticsKeepTheirStartAndTheirEnd() throws Exception {
    String huge = "start" + "x".repeat(1 << 20) + "end";
    RawMaster master = manager.master("default");
    master.ask(row("*", 1));
    worker.exit(master.awaitGranted(1).get(0).getId(), 1, huge);
    master.pollUntil(() -> !master.completed.isEmpty());
    master.finish(FinalApplicationStatus.FAILED, huge);
    assertThat(
            List.of(
                master.completed.get(0).getDiagnostics(),
                client.getApplicationReport(master.app()).getDiagnostics()))
        .allSatisfy(
            text ->
                assertThat(text)
                    .startsWith("start")
                    .endsWith("end")
                    .contains("shortened")
                    .hasSizeLessThanOrEqualTo(64 * 1024));
  }

  private static void assertSigned(
      org.apache.hadoop.yarn.api.records.Token token, Map<Integer, MasterKey> keys, int id) {
    await().until(() -> keys.containsKey(id));
    assertThat(token.getPassword()).isEqualTo(Passwords.of(token, keys.get(id)));
  }

  private static long memorySeconds(RawMaster master) throws Exception {
    return client
        .getApplicationReport(master.app())
        .getApplicationResourceUsageReport()
        .getMemorySeconds();
  }
}
