package dev.bobbin.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TokensTest extends WorkerTestBase {
  private static final GetContainerStatusesRequest NOTHING =
      GetContainerStatusesRequest.newInstance(List.of());

  @BeforeEach
  void startWorker() {
    rig.start();
  }

  @Test
  void callerWithoutAGenuineNmTokenIsRefused() {
    assertThatThrownBy(() -> rig.connect(Optional.empty()).getContainerStatuses(NOTHING))
        .hasMessageContaining("needs an NM token");
    NMTokenIdentifier id = new NMTokenIdentifier(Rig.ATTEMPT, rig.node(), "alice", 1);
    Token wrong = Token.newInstance(id.getBytes(), id.getKind().toString(), new byte[20], "");
    assertThatThrownBy(() -> rig.connect(Optional.of(wrong)).getContainerStatuses(NOTHING))
        .hasMessageContaining("DIGEST-MD5");
    assertThatThrownBy(() -> rig.connect(Rig.ATTEMPT, 99).getContainerStatuses(NOTHING))
        .hasMessageContaining("key 99");
  }

  @Test
  void containerTokenMustBeGenuineCurrentUnusedAndForThisWorker() throws Exception {
    StartContainerRequest unsigned = rig.command("true").build();
    unsigned.getContainerToken().setPassword(ByteBuffer.allocate(20));
    assertThatThrownBy(
            () ->
                rig.connect()
                    .startContainers(StartContainersRequest.newInstance(List.of(unsigned))))
        .isInstanceOf(SecretManager.InvalidToken.class);
    assertThat(rig.command("true").with(request -> request.expiry = 5).refusal())
        .contains("expired at 1970");
    assertThat(rig.command("true").with(request -> request.host = "localhost:1").refusal())
        .contains("granted on localhost:1");
    assertThat(rig.command("true").with(request -> request.rmIdentifier = 1).refusal())
        .contains("InvalidContainerException");

    Rig.Request used = rig.command("true");
    used.run();
    assertThat(used.refusal()).contains("already been started");
    rig.manager.order(reply -> reply.addContainersToBeRemovedFromNM(List.of(used.id)));
    rig.start();
    assertThat(used.refusal()).contains("already been started");
  }

  @Test
  void anotherApplicationCannotTouchAContainer() throws Exception {
    ContainerId id = rig.script("await go").start();
    Rig.Request unstarted = rig.command("true");
    ContainerManagementProtocol other = rig.connect(Rig.attempt(2), 1);

    assertThat(
            other
                .stopContainers(StopContainersRequest.newInstance(List.of(id)))
                .getFailedRequests())
        .containsOnlyKeys(id);
    assertThat(
            other
                .getContainerStatuses(GetContainerStatusesRequest.newInstance(List.of(id)))
                .getFailedRequests())
        .containsOnlyKeys(id);
    assertThat(
            other
                .startContainers(StartContainersRequest.newInstance(List.of(unstarted.build())))
                .getFailedRequests())
        .containsOnlyKeys(unstarted.id);
    assertThatThrownBy(
            () ->
                other.signalToContainer(
                    SignalContainerRequest.newInstance(
                        id, SignalContainerCommand.FORCEFUL_SHUTDOWN)))
        .hasMessageContaining("does not belong");
    rig.touch("go");
    assertThat(rig.ended(id).getExitStatus()).isZero();
  }

  @Test
  void oldKeysExpireExceptTheOneThatARunningAttemptUses() throws Exception {
    rig.command("true").run();
    rig.manager.rollKeys();
    assertThat(rig.connect(Rig.attempt(2), 1).getContainerStatuses(NOTHING).getContainerStatuses())
        .isEmpty();
    rig.manager.rollKeys();
    rig.start();

    assertThat(rig.connect(Rig.ATTEMPT, 1).getContainerStatuses(NOTHING).getContainerStatuses())
        .isEmpty();
    assertThatThrownBy(() -> rig.connect(Rig.attempt(2), 1).getContainerStatuses(NOTHING))
        .hasMessageContaining("key 1");
    assertThat(rig.command("true").with(request -> request.keyId = 2).run().getExitStatus())
        .isZero();
    assertThatThrownBy(() -> rig.command("true").with(request -> request.keyId = 1).start())
        .isInstanceOf(SecretManager.InvalidToken.class);
  }

  @Test
  void unsupportedCallFailsWithItsName() {
    assertThatThrownBy(
            () -> rig.connect().restartContainer(ContainerId.newContainerId(Rig.ATTEMPT, 1)))
        .hasMessageContaining("does not support ContainerManagementProtocol.restartContainer");
  }
}
