package dev.bobbin.collector;

import akka.actor.testkit.typed.javadsl.ActorTestKit;
import akka.actor.typed.javadsl.Behaviors;
import akka.persistence.testkit.javadsl.EventSourcedBehaviorTestKit;
import com.typesafe.config.ConfigFactory;
import dev.bobbin.entity.Activity;
import dev.bobbin.entity.Command;
import dev.bobbin.entity.Envelope;
import dev.bobbin.entity.Journaled;
import dev.bobbin.entity.Message;
import dev.bobbin.entity.PersistentEntity;
import dev.bobbin.entity.Post;
import dev.bobbin.entity.Reply;
import dev.bobbin.entity.Shell;
import dev.bobbin.entity.Snapshot;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** One real actor under Akka's TestKit. The test carries its messages and sets its clock. */
final class Hosted {
  private final EventSourcedBehaviorTestKit<Envelope, Journaled, Snapshot> kit;
  private final Queue<Message> outbox = new ConcurrentLinkedQueue<>();
  private final ActorTestKit akka;
  private final Activity activity = new Activity();

  Hosted(ActorTestKit akka, LongSupplier clock, Function<Shell, PersistentEntity<?, ?, ?>> actor) {
    this.akka = akka;
    Post post = (to, envelope) -> outbox.add(new Message(to, envelope.command()));
    kit =
        EventSourcedBehaviorTestKit.create(
            akka.system(),
            Behaviors.<Envelope>setup(
                context ->
                    Behaviors.withTimers(
                        timers ->
                            actor
                                .apply(new Shell(context, timers, post, clock, () -> {}, activity))
                                .behavior())),
            EventSourcedBehaviorTestKit.disabledSerializationSettings());
  }

  static ActorTestKit testKit() {
    return ActorTestKit.create(
        ConfigFactory.parseString("akka.actor.testkit.typed.single-expect-default = 60s")
            .withFallback(EventSourcedBehaviorTestKit.config()));
  }

  /** Gives the events that the command journaled. */
  List<Object> tell(Command command) {
    activity.settle(kit);
    return kit.runCommand(Envelope.of(command)).events().stream().map(Journaled::event).toList();
  }

  Reply ask(Command command) {
    var caller = akka.createTestProbe(Reply.class);
    kit.runCommand(new Envelope(command, caller.ref(), "", 0));
    return caller.receiveMessage();
  }

  void restart() {
    activity.settle(kit);
    kit.restart();
  }

  /** What it has sent since the last call. */
  List<Message> sent() {
    activity.settle(kit);
    return Stream.generate(outbox::poll).takeWhile(Objects::nonNull).toList();
  }

  <T> List<T> sent(Class<T> type) {
    return sent().stream().map(Message::command).filter(type::isInstance).map(type::cast).toList();
  }
}
