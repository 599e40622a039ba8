package dev.bobbin.gateway.rpc.workers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.NodeId;
import org.junit.jupiter.api.Test;

class WorkerCallsTest {
  @Test
  void aWorkerThatIsKnownByItsAddressNeedsNoReverseLookup() throws Exception {
    // A lookup would give "localhost".
    assertThat(WorkerCalls.addressOf(NodeId.parse("127.0.0.1:8041")).getHostName())
        .isEqualTo("127.0.0.1");
  }
}
