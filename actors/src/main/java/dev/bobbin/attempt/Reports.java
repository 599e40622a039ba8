package dev.bobbin.attempt;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Progress;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds what an attempt, or its stand-in, tells the scheduler. */
final class Reports {
  private Reports() {}

  static UpdateAttempt.Header header(
      AttemptState state, long after, Avoidance avoidance, long rows, @Nullable Progress progress) {
    AttemptSpec spec = requireNonNull(state.spec);
    return new UpdateAttempt.Header(
        state.epoch,
        after,
        state.version,
        state.lastOffer,
        new UpdateAttempt.Profile(
            spec.user(),
            requireNonNull(state.placement),
            spec.home(),
            avoidance.nodes(state),
            avoidance.firmUntil(state),
            rows,
            spec.terms(),
            Map.copyOf(state.placings)),
        state.isSettled()
            ? UpdateAttempt.Stage.SETTLED
            : state.outcome != null
                ? UpdateAttempt.Stage.ENDED
                : state.phase() == AttemptPhase.SCHEDULED
                    ? UpdateAttempt.Stage.WANTS_MASTER
                    : UpdateAttempt.Stage.RUNNING,
        progress);
  }

  static List<Allocation> holdings(AttemptState state) {
    return state.containers.live.values().stream().map(HeldContainer::allocation).toList();
  }

  /** For an attempt of which nothing is known, and for which the scheduler must not wait. */
  static UpdateAttempt nothing(AttemptId id) {
    return new UpdateAttempt(
        id,
        new UpdateAttempt.Header(
            0,
            UpdateAttempt.WHOLE,
            Long.MAX_VALUE,
            0,
            UpdateAttempt.Profile.NONE,
            UpdateAttempt.Stage.SETTLED,
            null),
        0,
        1,
        new UpdateAttempt.Body(Map.of(), null, List.of(), List.of()));
  }
}
