package dev.bobbin.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.ipc.StandbyException;
import org.junit.jupiter.api.Test;

class DeferredRepliesTest {
  @Test
  void aCallThatMeetsTheServersStopIsToBeTriedAgain() {
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(() -> new DeferredReplies().send(new CompletableFuture<>(), failure -> {}))
          .isInstanceOf(StandbyException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }
}
