package dev.bobbin.entity;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.BehaviorInterceptor;
import akka.actor.typed.TypedActorContext;
import akka.actor.typed.javadsl.Behaviors;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Predicate;

/**
 * Gives an entity its commands one at a time, and keeps those that come during a write. Akka's own
 * stash replays by recursion, and a few hundred commands that write nothing overflow the stack.
 */
final class Turns extends BehaviorInterceptor<Envelope, Envelope> {
  /** Every node can report to one attempt while it waits for a write. Senders repeat the rest. */
  private static final int MAX_WAITING = 100_000;

  /** The one command that the journal's behaviour gets. It never leaves its actor. */
  private record Write() implements Command {}

  private static final Envelope WRITE = Envelope.of(new Write());

  private final ActorRef<Envelope> self;
  private final Predicate<Envelope> needsWrite;
  private final Deque<Envelope> waiting = new ArrayDeque<>();

  /** It starts by recovering. */
  private boolean busy = true;

  /** {@code needsWrite} handles a command, and says whether it has left events to be written. */
  Turns(ActorRef<Envelope> self, Predicate<Envelope> needsWrite) {
    super(Envelope.class);
    this.self = self;
    this.needsWrite = needsWrite;
  }

  @Override
  public Behavior<Envelope> aroundReceive(
      TypedActorContext<Envelope> context, Envelope envelope, ReceiveTarget<Envelope> journal) {
    if (envelope.command() instanceof Write) {
      return journal.apply(context, WRITE);
    }
    if (busy) {
      if (waiting.size() < MAX_WAITING || envelope.command() instanceof PersistentEntity.Alarm) {
        waiting.add(envelope);
      }
      return Behaviors.same();
    }
    busy = needsWrite.test(envelope);
    return busy ? journal.apply(context, WRITE) : Behaviors.same();
  }

  /** Call when a write or a recovery is over. */
  void resume() {
    busy = false;
    while (!busy && !waiting.isEmpty()) {
      busy = needsWrite.test(waiting.remove());
    }
    if (busy) {
      self.tell(WRITE);
    }
  }
}
