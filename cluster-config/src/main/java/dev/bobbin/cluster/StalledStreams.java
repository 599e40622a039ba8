package dev.bobbin.cluster;

import akka.actor.CoordinatedShutdown;
import akka.actor.typed.ActorSystem;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Artery waits for its streams without a deadline, so one that has stalled keeps an actor system
 * and its port for ever (akka/akka#30326). An evicted manager could then never join again.
 */
final class StalledStreams {
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private StalledStreams() {}

  static void endWith(ActorSystem<?> system) {
    CoordinatedShutdown.get(system)
        .addTask(
            CoordinatedShutdown.PhaseBeforeActorSystemTerminate(),
            "end-stalled-streams",
            () -> {
              system
                  .scheduler()
                  .scheduleOnce(PATIENCE, () -> end(system), system.executionContext());
              return CompletableFuture.completedFuture(akka.Done.done());
            });
  }

  static void end(ActorSystem<?> system) {
    system
        .classicSystem()
        .actorSelection("/system/Materializers/*")
        .tell(akka.actor.PoisonPill.getInstance(), akka.actor.ActorRef.noSender());
  }
}
