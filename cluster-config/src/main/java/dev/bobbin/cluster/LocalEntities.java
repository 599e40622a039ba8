package dev.bobbin.cluster;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Props;
import akka.actor.typed.javadsl.Behaviors;
import dev.bobbin.entity.Envelope;
import java.util.Map;

/**
 * The entities that run in this actor system now. Messages for them need not pass through their
 * region and their shard. One that meets an entity as it stops is lost, as any message may be.
 */
final class LocalEntities {
  /** An entity has started, or stopped. */
  private record Change(
      Map<String, ActorRef<Envelope>> kind,
      String id,
      ActorRef<Envelope> entity,
      boolean started) {}

  private final ActorRef<Change> watcher;

  LocalEntities(ActorSystem<?> system) {
    watcher =
        system.systemActorOf(
            Behaviors.<Change>receive(
                (context, change) -> {
                  if (change.started()) {
                    change.kind().put(change.id(), change.entity());
                    context.watchWith(
                        change.entity(),
                        new Change(change.kind(), change.id(), change.entity(), false));
                  } else {
                    change.kind().remove(change.id(), change.entity());
                  }
                  return Behaviors.same();
                }),
            "local-entities",
            Props.empty());
  }

  /** Keeps the entity in the map for as long as it lives. */
  void track(Map<String, ActorRef<Envelope>> kind, String id, ActorRef<Envelope> entity) {
    watcher.tell(new Change(kind, id, entity, true));
  }
}
