package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.worker.tracker.Tracker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.impl.pb.RegisterNodeManagerRequestPBImpl;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class TrackerTest extends WorkerTestBase {
  @Test
  void waitsForTheManagerAndItsToken() throws Exception {
    rig.manager.close();
    Files.delete(rig.data().workerToken());
    CompletableFuture<Void> started = CompletableFuture.runAsync(rig::start);
    Rig.until(() -> Files.exists(rig.state("")));
    FakeManager.writeToken(rig.data().workerToken(), "secret");
    assertThat(started).isNotDone();
    rig.manager = new FakeManager(Settings.load(null, rig.keys));
    started.get(60, TimeUnit.SECONDS);
    assertThat(rig.manager.registrations)
        .singleElement()
        .extracting(RegisterNodeManagerRequest::getNodeId)
        .isEqualTo(rig.node());
  }

  @Test
  void wrongTokenOrARefusalEndsTheStartAndFreesThePorts() throws Exception {
    FakeManager.writeToken(rig.data().workerToken(), "wrong");
    assertThatThrownBy(rig::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("refused the token in " + rig.data().workerToken());
    FakeManager.writeToken(rig.data().workerToken(), "secret");
    rig.manager.refusal = "Too small.";
    assertThatThrownBy(rig::start)
        .isInstanceOf(SetupException.class)
        .hasMessageEndingWith("Too small.");
  }

  @Test
  void aRunningWorkerSaysThatItsTokenIsRefusedAndTakesANewOne() throws Exception {
    List<String> said = new CopyOnWriteArrayList<>();
    AppenderBase<ILoggingEvent> listener =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            said.add(event.getFormattedMessage());
          }
        };
    listener.start();
    Logger log = (Logger) LoggerFactory.getLogger(Tracker.class);
    log.addAppender(listener);
    try {
      rig.start();
      FakeManager.writeToken(rig.data().workerToken(), "replaced");
      rig.manager.close();
      Rig.until(() -> said.toString().contains("Waiting for the manager"));
      rig.manager = new FakeManager(Settings.load(null, rig.keys));
      Rig.until(() -> said.toString().contains("refused the token"));

      FakeManager.writeToken(rig.data().workerToken(), "secret");
      Rig.until(() -> !rig.manager.registrations.isEmpty());
      assertThat(said).filteredOn(line -> line.contains("refused the token")).hasSize(1);
    } finally {
      log.detachAppender(listener);
    }
  }

  @Test
  void restartedManagerHearsOfEveryContainer() throws Exception {
    rig.start();
    ContainerId id = rig.script("await go").start();
    rig.manager.close();
    rig.manager = new FakeManager(Settings.load(null, rig.keys));
    Rig.until(() -> !rig.manager.registrations.isEmpty());
    assertThat(rig.manager.registrations.get(0).getNMContainerStatuses())
        .extracting(NMContainerStatus::getContainerId)
        .containsExactly(id);
    rig.touch("go");
    assertThat(rig.ended(id).getExitStatus()).isZero();
  }

  @Test
  void endAndCleanUpAreReportedWithoutWaitingForTheInterval() throws Exception {
    rig.manager.intervalMillis = Duration.ofHours(1).toMillis();
    rig.start();
    Rig.until(() -> rig.manager.lastHeartbeat != null);
    Rig.Request takenBack = rig.command("true");
    AtomicBoolean calledAgain = new AtomicBoolean();
    rig.manager.send(reply -> reply.addAllContainersToCleanup(List.of(takenBack.id)));
    rig.manager.send(reply -> calledAgain.set(true));

    assertThat(rig.command("exit 2").run().getExitStatus()).isEqualTo(2);

    Rig.until(calledAgain::get);
    rig.start();
    assertThat(takenBack.refusal()).contains("taken back");
  }

  @Test
  void endIsReportedOnceToEachRegistrationUntilAcknowledgedAndTheApplicationUntilEnded()
      throws Exception {
    rig.start();
    ContainerId id = rig.command("true").run().getContainerId();
    rig.manager.order(reply -> {});
    assertThat(rig.manager.lastHeartbeat.getNodeStatus().getContainersStatuses()).isEmpty();
    rig.start();
    assertThat(rig.manager.registrations.get(1).getNMContainerStatuses()).hasSize(1);
    rig.manager.order(reply -> reply.addContainersToBeRemovedFromNM(List.of(id)));

    rig.start();
    assertThat(rig.manager.registrations.get(2).getNMContainerStatuses()).isEmpty();
    assertThat(rig.manager.registrations.get(2).getRunningApplications()).containsExactly(Rig.APP);
    rig.manager.order(reply -> reply.addAllApplicationsToCleanup(List.of(Rig.APP)));
    rig.start();
    assertThat(rig.manager.registrations.get(3).getRunningApplications()).isEmpty();
  }

  @Test
  void shutdownOrderStopsTheContainers() throws Exception {
    rig.start();
    rig.script("echo $$ >$T/pid; await never").start();
    long pid = Long.parseLong(rig.line("pid"));
    rig.manager.send(
        reply -> {
          reply.setNodeAction(NodeAction.SHUTDOWN);
          reply.setDiagnosticsMessage("Excluded.");
        });
    assertThat(rig.worker.stopped().toCompletableFuture().get(60, TimeUnit.SECONDS))
        .endsWith("Excluded.");
    assertThat(Rig.isRunning(pid)).isFalse();
  }

  @Test
  void registersDetectedOrConfiguredResourcesAndItsLabel() throws Exception {
    rig.start();
    assertThat(rig.manager.registrations.get(0).getResource().getVirtualCores())
        .isEqualTo(Math.max(8, Runtime.getRuntime().availableProcessors()));
    assertThat(rig.manager.registrations.get(0).getResource().getMemorySize()).isPositive();
    assertThat(rig.manager.registrations.get(0).getNodeLabels()).isNull();

    Files.writeString(
        dir.resolve("node-resources.xml"),
        "<configuration><property><name>yarn.nodemanager.resource-type.scratch</name><value> 5G </value></property></configuration>");
    rig.keys.putAll(
        Map.of(
            "yarn.nodemanager.resource.memory-mb",
            "3000",
            "yarn.nodemanager.resource.cpu-vcores",
            "3",
            "yarn.nodemanager.resource-type.yarn.io/gpu",
            "2",
            "yarn.nodemanager.node-labels.provider.configured-node-partition",
            "fast"));
    rig.start();

    RegisterNodeManagerRequestPBImpl request =
        (RegisterNodeManagerRequestPBImpl) rig.manager.registrations.get(1);
    assertThat(
            request.getProto().getResource().getResourceValueMapList().stream()
                .map(type -> type.getKey() + "=" + type.getValue() + type.getUnits()))
        .containsExactly("scratch=5G", "yarn.io/gpu=2");
    assertThat(request.getResource().getMemorySize()).isEqualTo(3000);
    assertThat(request.getResource().getVirtualCores()).isEqualTo(3);
    assertThat(request.getNodeLabels()).extracting(NodeLabel::getName).containsExactly("fast");
  }

  @Test
  void healthFollowsTheScript() throws Exception {
    Path script =
        Files.writeString(
            dir.resolve("health"),
            "#!/bin/sh\necho fine\n[ -e $1/ill ] && echo ERROR no fan\nexit 1\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    rig.keys.putAll(
        Map.of(
            "yarn.nodemanager.health-checker.script.path",
            script.toString(),
            "yarn.nodemanager.health-checker.script.opts",
            dir.toString(),
            "yarn.nodemanager.health-checker.interval-ms",
            "20"));
    rig.start();
    awaitHealth(true);
    rig.touch("ill");
    assertThat(awaitHealth(false)).isEqualTo("ERROR no fan");
    Files.delete(dir.resolve("ill"));
    awaitHealth(true);

    Files.writeString(script, "#!/bin/sh\nexec sleep 60\n");
    rig.keys.put("yarn.nodemanager.health-checker.timeout-ms", "50");
    rig.start();
    Rig.until(() -> awaitHealth(false).contains("did not end within 50 ms"));
  }

  @Test
  void badDiskIsLeftOutAndOnlyBadDisksMakeTheWorkerUnhealthy() throws Exception {
    Path broken = Files.writeString(dir.resolve("broken"), "not a directory");
    rig.keys.put("yarn.nodemanager.local-dirs", broken + ", file://" + dir + "/good");
    rig.start();
    awaitHealth(true);
    assertThat(rig.command("echo $LOCAL_DIRS").output())
        .isEqualTo(dir + "/good/usercache/alice/appcache/" + Rig.APP + "\n");

    rig.keys.put(
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "0");
    rig.start();
    assertThat(awaitHealth(false)).contains("Cannot write in " + broken, "% full");
  }

  @ParameterizedTest
  @CsvSource({
    "yarn.nodemanager.resource.memory-mb, lots, lots",
    "yarn.nodemanager.resource-type.gpu, two, two",
    "yarn.nodemanager.local-dirs, target/with space, unquoted",
    "yarn.nodemanager.aux-services, unknown, unknown.class",
    "yarn.nodemanager.health-checker.script.path, target/missing, executable",
  })
  void badSettingIsNamed(String key, String value, String words) {
    rig.keys.put(key, value);
    assertThatThrownBy(rig::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll(key, words);
  }

  private String awaitHealth(boolean healthy) {
    AtomicReference<NodeHealthStatus> seen = new AtomicReference<>();
    Rig.until(
        () -> {
          seen.set(
              rig.manager.lastHeartbeat == null
                  ? null
                  : rig.manager.lastHeartbeat.getNodeStatus().getNodeHealthStatus());
          return seen.get() != null && seen.get().getIsNodeHealthy() == healthy;
        });
    return seen.get().getHealthReport();
  }
}
