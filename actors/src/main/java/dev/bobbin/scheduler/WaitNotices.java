package dev.bobbin.scheduler;

import static java.util.Objects.requireNonNull;

import dev.bobbin.engine.Decision;
import dev.bobbin.model.AttemptId;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.placement.explain.Survey;
import dev.bobbin.placement.explain.Views;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AttemptCommand;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells attempts why they wait, for their journals. The longer one has waited the less often it is
 * looked at, and a sweep looks at only a few, so that a crowd cannot keep the journal or the
 * scheduler busy.
 */
final class WaitNotices {
  private static final int MAX_PER_SWEEP = 25;
  private static final long SHORTEST_GAP_MS = 1000;
  private static final long LONGEST_GAP_MS = 60_000;

  /** The same reason with other applications behind it is news only after this long. */
  private static final long OTHERS_GAP_MS = 5000;

  private static final class Waiter {
    final AttemptId id;
    final long since;
    long dueAt;
    long toldAt;
    @Nullable Wait told;

    Waiter(AttemptId id, long now) {
      this.id = id;
      since = now;
      dueAt = now + SHORTEST_GAP_MS;
    }
  }

  private final Ledger ledger;
  private final Survey survey;
  private Map<AttemptId, Waiter> waiters = new LinkedHashMap<>();

  WaitNotices(Ledger ledger, Survey survey) {
    this.ledger = ledger;
    this.survey = survey;
  }

  void sweep(Decision<SchedulerEvent> decision, long now) {
    Map<AttemptId, Waiter> before = waiters;
    waiters = new LinkedHashMap<>();
    for (Tenant tenant : ledger.tenants.values()) {
      if (!tenant.requests.isEmpty()) {
        Waiter known = before.get(tenant.id);
        waiters.put(tenant.id, known != null ? known : new Waiter(tenant.id, now));
      }
    }
    List<Waiter> due =
        waiters.values().stream()
            .filter(waiter -> waiter.dueAt <= now)
            .sorted(Comparator.comparingLong(waiter -> waiter.dueAt))
            .limit(MAX_PER_SWEEP)
            .toList();
    if (due.isEmpty()) {
      return;
    }
    ledger.resize();
    Standings standings =
        Views.standings(
            ledger, survey, due.stream().map(waiter -> waiter.id).toList(), 1, false, now);
    for (Waiter waiter : due.subList(0, standings.answered())) {
      waiter.dueAt =
          now + Math.max(SHORTEST_GAP_MS, Math.min(LONGEST_GAP_MS, (now - waiter.since) / 4));
      for (Wait wait : requireNonNull(standings.byAttempt().get(waiter.id)).waits()) {
        if (isNews(waiter, wait, now)) {
          waiter.told = wait;
          waiter.toldAt = now;
          decision.send(
              Address.to(waiter.id),
              new AttemptCommand.WaitExplained(wait.reason(), wait.limit(), wait.behind()));
        }
      }
    }
  }

  private static boolean isNews(Waiter waiter, Wait wait, long now) {
    Wait told = waiter.told;
    return wait.reason() != Wait.Reason.BEING_PLACED
        && (told == null
            || told.reason() != wait.reason()
            || (now - waiter.toldAt >= Math.max(OTHERS_GAP_MS, (now - waiter.since) / 4)
                && !Set.copyOf(told.behind()).equals(Set.copyOf(wait.behind()))));
  }
}
