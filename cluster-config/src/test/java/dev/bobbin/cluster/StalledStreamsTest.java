package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.Behaviors;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class StalledStreamsTest {
  @Test
  void endingThemFreesThePortAndLetsTheSystemStop() throws Exception {
    ActorSystem<Object> system =
        ActorSystem.create(
            Behaviors.ignore(),
            "stalled",
            ConfigFactory.parseString(
                "akka.actor.provider = remote, akka.loglevel = OFF, akka.remote.artery.canonical { hostname = 127.0.0.1, port = 0 }"));
    int port = system.address().getPort().orElseThrow();
    try {
      assertThat(isFree(port)).isFalse();
      StalledStreams.end(system);
      await().atMost(Duration.ofMinutes(1)).until(() -> isFree(port));
    } finally {
      system.terminate();
    }
    system.getWhenTerminated().toCompletableFuture().get(1, TimeUnit.MINUTES);
  }

  private static boolean isFree(int port) throws IOException {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (BindException taken) {
      return false;
    }
  }
}
