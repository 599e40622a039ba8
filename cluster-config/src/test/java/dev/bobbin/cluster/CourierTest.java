package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.Behaviors;
import dev.bobbin.entity.Envelope;
import dev.bobbin.model.AppId;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.Busy;
import dev.bobbin.protocol.Done;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The courier sends to itself here, by the same way as to another manager. */
class CourierTest {
  private static final AppId APP = new AppId(1, 1);

  private final ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "courier");
  private final BlockingQueue<Envelope<?>> arrived = new LinkedBlockingQueue<>();
  private final String own = system.address().toString();
  private final Courier courier =
      new Courier(
          system,
          own,
          (kind, key, envelope) -> {
            AppId.parse(key);
            arrived.add(envelope);
          });

  @BeforeEach
  void start() {
    courier.start();
  }

  @AfterEach
  void stop() {
    system.terminate();
  }

  @Test
  void aBurstArrivesWholeAndInOrder() {
    List<Envelope<?>> sent =
        IntStream.range(0, 5000)
            .<Envelope<?>>mapToObj(
                i -> new Envelope<>(new Kill("x".repeat(i % 500)), null, "me", i))
            .toList();

    sent.forEach(envelope -> courier.send(own, "RMApp", APP.toString(), envelope));

    await().until(() -> arrived.size() == sent.size());
    assertThat(List.copyOf(arrived)).isEqualTo(sent);
  }

  @Test
  void eachReplyFindsItsOwnCaller() throws Exception {
    List<ReplyAddress> callers =
        Stream.generate(() -> ReplyAddress.open(system, Duration.ofMinutes(1)).orElseThrow())
            .limit(2)
            .toList();
    callers.forEach(
        caller ->
            courier.send(
                own, "RMApp", APP.toString(), Envelope.of(new Kill("")).answeredTo(caller.ref())));
    await().until(() -> arrived.size() == 2);
    List<Envelope<?>> calls = List.copyOf(arrived);

    calls.get(1).replyTo().tell(new Busy());
    calls.get(0).replyTo().tell(new Done());

    assertThat(callers)
        .extracting(caller -> (Object) caller.reply().toCompletableFuture().get())
        .containsExactly(new Done(), new Busy());
  }

  @Test
  void aParcelThatCannotBeDeliveredCostsNoOther() {
    courier.send(own, "RMApp", "no id", Envelope.of(new Kill("lost")));
    courier.send(own, "RMApp", APP.toString(), Envelope.of(new Kill("kept")));

    await().until(() -> !arrived.isEmpty());
    assertThat(arrived).containsExactly(Envelope.of(new Kill("kept")));
  }
}
