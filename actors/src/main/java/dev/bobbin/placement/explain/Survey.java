package dev.bobbin.placement.explain;

import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.plan.Limits;
import dev.bobbin.placement.plan.Wait;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Explains waits, and records what it finds on the nodes for each kind of request. Thousands of
 * applications mostly wait for a few reasons, so each costs one search.
 */
public final class Survey {
  /** A smaller cluster is always looked at afresh. */
  private static final int SMALL = 200;

  private static final int NODES_AND_ATTEMPTS_PER_MS = 10;
  private static final long MAX_AGE_MS = 1000;

  private record Kind(
      QueueAccount queue,
      String user,
      Resources size,
      Wait.@Nullable Reason limit,
      @Nullable QueueAccount limited) {}

  private final Ledger ledger;
  private final Map<Kind, Reasons.Finding> findings = new HashMap<>();
  private long startedAt;
  private int searches;

  public Survey(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * How long an answer about the cluster may be given again. It grows with what the answer costs.
   */
  public static long lifeMs(Ledger ledger) {
    int size = ledger.nodes.size() + ledger.tenants.size();
    return size < SMALL ? 0 : Math.min(MAX_AGE_MS, size / NODES_AND_ATTEMPTS_PER_MS);
  }

  /** Call before each question. */
  void begin(long now) {
    searches = 0;
    if (now - startedAt >= lifeMs(ledger)) {
      startedAt = now;
      findings.clear();
    }
  }

  /** How often it has gone through the nodes for this question. */
  int searches() {
    return searches;
  }

  Wait explain(Seat seat, RequestKey key, boolean recovering, long now) {
    Reasons reasons = new Reasons(ledger, seat, key, now);
    if (recovering || (reasons.verdict.node() != null && !seat.isInGang(key))) {
      return reasons.toWait(recovering ? Reasons.RECOVERING : reasons.find());
    }
    Limits.Breach breach = reasons.verdict.breach();
    Kind kind =
        !reasons.isCommon()
            ? null
            : new Kind(
                seat.queue,
                seat.tenant.user,
                reasons.size,
                breach == null ? null : breach.reason(),
                breach == null ? null : breach.queue());
    Reasons.Finding finding = findings.get(kind);
    if (finding == null) {
      searches++;
      finding = reasons.find();
      if (kind != null && finding.reason() != Wait.Reason.STRICT_LOCALITY) {
        findings.put(kind, finding);
      }
    }
    return reasons.toWait(finding);
  }
}
