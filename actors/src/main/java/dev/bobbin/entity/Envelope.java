package dev.bobbin.entity;

import akka.actor.typed.ActorRef;
import dev.bobbin.model.Reply;
import dev.bobbin.protocol.Command;
import org.jspecify.annotations.Nullable;

/**
 * A command on its way.
 *
 * @param from the sending entity, or empty for a caller outside
 * @param order the sender's logical clock
 */
public record Envelope<C extends Command>(
    C command, @Nullable ActorRef<Reply> replyTo, String from, long order) implements Mail<C> {
  public static <C extends Command> Envelope<C> of(C command) {
    return new Envelope<>(command, null, "", 0);
  }

  public Envelope<C> answeredTo(@Nullable ActorRef<Reply> caller) {
    return new Envelope<>(command, caller, from, order);
  }
}
