package dev.bobbin.cluster;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.AskPattern;
import dev.bobbin.model.Reply;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;

/** Where one reply can be sent. {@code reply} fails if none comes in time. */
record ReplyAddress(ActorRef<Reply> ref, CompletionStage<Reply> reply) {
  /** Empty if the actor system has ended. */
  static Optional<ReplyAddress> open(ActorSystem<?> system, Duration timeout) {
    AtomicReference<ActorRef<Reply>> ref = new AtomicReference<>();
    // Asking nobody is only the way to get the address.
    CompletionStage<Reply> reply =
        AskPattern.<ActorRef<Reply>, Reply>ask(
            system.ignoreRef(),
            replyTo -> {
              ref.set(replyTo);
              return replyTo;
            },
            timeout,
            system.scheduler());
    return Optional.ofNullable(ref.get()).map(replyTo -> new ReplyAddress(replyTo, reply));
  }
}
