package dev.bobbin.cluster;

import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Props;
import akka.actor.typed.javadsl.Behaviors;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The entities that run in this actor system now. Messages for them need not pass through their
 * region and their shard. One that meets an entity as it stops is lost, as any message may be.
 */
final class LocalEntities {
  /** An entity has started, or stopped. */
  private record Change(ActorRef<?> entity, Runnable now, @Nullable Runnable atItsEnd) {}

  private final ActorRef<Change> watcher;

  LocalEntities(ActorSystem<?> system) {
    watcher =
        system.systemActorOf(
            Behaviors.<Change>receive(
                (context, change) -> {
                  change.now().run();
                  if (change.atItsEnd() != null) {
                    context.watchWith(
                        change.entity(), new Change(change.entity(), change.atItsEnd(), null));
                  }
                  return Behaviors.same();
                }),
            "local-entities",
            Props.empty());
  }

  /** Keeps the entity in the map for as long as it lives. */
  <M> void track(Map<Object, ActorRef<M>> kind, Object id, ActorRef<M> entity) {
    watcher.tell(new Change(entity, () -> kind.put(id, entity), () -> kind.remove(id, entity)));
  }
}
