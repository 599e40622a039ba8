package dev.bobbin.attempt;

import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Refusal;
import dev.bobbin.protocol.AttemptCommand;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Takes in the tags and constraints that a master gives its requests. */
final class Placings {
  private Placings() {}

  /** Those of the call that are news, with the registered constraints filled in. */
  static SortedMap<RequestKey, Placing> changed(AttemptState state, AttemptCommand.Allocate call) {
    SortedMap<RequestKey, Placing> changed = new TreeMap<>();
    call.placings()
        .forEach(
            (key, given) ->
                changed.put(
                    key,
                    given.constraint() != null
                        ? given
                        : state.registeredPlacings.stream()
                            .filter(known -> known.tags().equals(given.tags()))
                            .findFirst()
                            .orElse(given)));
    boolean same =
        changed.entrySet().stream()
            .allMatch(entry -> entry.getValue().equals(state.placings.get(entry.getKey())));
    return same ? Collections.emptySortedMap() : changed;
  }

  static Optional<Refusal> check(AttemptState state, AttemptCommand.Allocate call) {
    if (state.placings.size() + call.placings().size() <= Placing.MAX_KEYS) {
      return Optional.empty();
    }
    Set<RequestKey> keys = state.keysInUse();
    keys.retainAll(state.placings.keySet());
    keys.addAll(call.placings().keySet());
    return keys.size() <= Placing.MAX_KEYS
        ? Optional.empty()
        : Optional.of(
            new Refusal(
                Refusal.Kind.BAD_SIZE,
                "%d requests would have tags or constraints, over the limit of %d. Ask for many containers in one request."
                    .formatted(keys.size(), Placing.MAX_KEYS)));
  }
}
