package dev.bobbin.attempt;

import dev.bobbin.engine.Decision;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Time;
import dev.bobbin.model.Words;
import dev.bobbin.protocol.HeldContainer;
import java.util.stream.Stream;

/** Ends the containers that have been held for as long as their application said. */
final class TimeLimit {
  private TimeLimit() {}

  /** Containers are in the order of their grants. */
  static long nextAt(AttemptState state) {
    return state.terms().limitMs() == 0
        ? Time.NEVER
        : limited(state)
            .findFirst()
            .map(held -> held.since() + state.terms().limitMs())
            .orElse(Time.NEVER);
  }

  static Decision<AttemptEvent> enforce(AttemptState state, long now) {
    long limitMs = state.terms().limitMs();
    return Endings.stop(
        state,
        limited(state)
            .filter(held -> now >= held.since() + limitMs)
            .map(HeldContainer::id)
            .toList(),
        Exit.OUT_OF_TIME,
        "%s of %s.".formatted(Exit.OUT_OF_TIME_WORDS, Words.seconds(limitMs / 1000)),
        Decision.none());
  }

  private static Stream<HeldContainer> limited(AttemptState state) {
    return state.outcome != null
        ? Stream.empty()
        : state.containers.live.values().stream()
            .filter(held -> !held.allocation().master() && held.stop() == null);
  }
}
