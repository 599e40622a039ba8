package dev.bobbin.placement.explain;

import dev.bobbin.model.Time;
import dev.bobbin.model.Words;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.plan.GangFit;
import dev.bobbin.placement.plan.Verdict;
import dev.bobbin.placement.plan.Wait;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says why a gang waits. */
final class GangReasons {
  private static final int MAX_NAMED = 5;

  private GangReasons() {}

  /**
   * Null if not even its first container has a place, and a lone one would wait for the same
   * reason.
   */
  static Reasons.@Nullable Finding find(Ledger ledger, Seat seat, long now) {
    GangFit fit = GangFit.of(ledger, seat, now);
    Verdict stop = fit.stop();
    if (stop == null || (fit.places().isEmpty() && stop.breach() != null)) {
      return null;
    }
    String limit =
        "its %d containers start together, and %s has room for %d."
            .formatted(
                seat.gangSize(),
                stop.breach() == null
                    ? "the cluster"
                    : "queue " + stop.breach().queue().config.path(),
                fit.places().size());
    GangHold hold = seat.partition.hold;
    if (hold == null) {
      return fit.places().isEmpty()
          ? null
          : new Reasons.Finding(
              Wait.Reason.GANG,
              limit,
              "The nodes in service could not hold it. See \"bobbin nodes\".",
              List.of());
    }
    if (!hold.seat().equals(seat)) {
      return new Reasons.Finding(
          Wait.Reason.GANG,
          limit,
          "Room is held for another gang first.",
          List.of(hold.seat().tenant.id.app()));
    }
    long startsBy = hold.startsBy();
    return new Reasons.Finding(
        Wait.Reason.GANG,
        limit,
        "Room is held for it as containers end."
            + (startsBy == Time.NEVER
                ? ""
                : " By their time limits, it starts within %s."
                    .formatted(Words.seconds(Math.max(0, startsBy - now + 999) / 1000))),
        hold.amounts().entrySet().stream()
            .filter(part -> !part.getValue().fitsIn(part.getKey().free()))
            .flatMap(part -> part.getKey().holdings.stream())
            .map(holding -> holding.tenant.id.app())
            .distinct()
            .limit(MAX_NAMED + 1)
            .toList());
  }
}
