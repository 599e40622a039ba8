package dev.bobbin.scheduler;

import dev.bobbin.engine.Decision;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.plan.Gangs;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Ends the applications whose gangs could never start. */
final class GangRefusals {
  /** Each look goes through every node. */
  private static final int LOOKS_PER_SWEEP = 4;

  private static final long AGAIN_MS = 30_000;

  private final Ledger ledger;
  private final Map<Seat, Long> lookedAt = new HashMap<>();

  GangRefusals(Ledger ledger) {
    this.ledger = ledger;
  }

  void sweep(Decision<SchedulerEvent> decision, long now) {
    List<Seat> waiting =
        ledger.gangs.stream()
            .flatMap(tenant -> tenant.seats.values().stream())
            .filter(Gangs::waits)
            .toList();
    lookedAt.keySet().retainAll(new HashSet<>(waiting));
    for (Seat seat :
        waiting.stream()
            .filter(seat -> now - lookedAt.getOrDefault(seat, 0L) >= AGAIN_MS)
            .limit(LOOKS_PER_SWEEP)
            .toList()) {
      lookedAt.put(seat, now);
      ledger.resize();
      Gangs.obstacle(ledger, seat)
          .ifPresent(
              cause ->
                  decision.send(Address.to(seat.tenant.id.app()), new AppCommand.Reject(cause)));
    }
  }
}
