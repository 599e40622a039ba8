package dev.bobbin.entity;

import akka.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/**
 * A command on its way.
 *
 * @param from the sending entity, or empty for a caller outside
 * @param order the sender's logical clock
 */
public record Envelope(Command command, @Nullable ActorRef<Reply> replyTo, String from, long order)
    implements Portable {
  public static Envelope of(Command command) {
    return new Envelope(command, null, "", 0);
  }
}
