package dev.bobbin.placement.explain;

import static dev.bobbin.model.Resources.sum;
import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.placement.plan.Limits;
import dev.bobbin.placement.plan.Wait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Answers questions from the ledger. */
public final class Views {
  private static final int MAX_NAMED = 5;

  /** After this many searches of the nodes, the rest of a question waits for its next turn. */
  private static final int MAX_SEARCHES = 4;

  private Views() {}

  public static ClusterView cluster(
      Ledger ledger,
      long epoch,
      List<String> labels,
      boolean withNodes,
      boolean withQueues,
      Collection<AttemptId> awaited,
      Collection<AttemptId> unheard) {
    Collection<Partition> partitions = ledger.partitions.values();
    List<ClusterView.NodeLoad> nodes =
        !withNodes
            ? List.of()
            : ledger.nodes.values().stream()
                .filter(node -> node.view != null)
                .map(
                    node ->
                        new ClusterView.NodeLoad(
                            requireNonNull(node.view), node.used, node.holdings.size()))
                .toList();
    List<ClusterView.QueueLoad> queues =
        !withQueues
            ? List.of()
            : partitions.stream()
                .flatMap(partition -> QueueLoads.of(ledger, partition).stream())
                .toList();
    return new ClusterView(
        epoch,
        ledger.real(total(ledger)),
        sum(partitions.stream().map(partition -> partition.root().used)),
        ledger.maxContainer(),
        ledger.usableNodes(),
        nodes,
        queues,
        labels,
        awaited.stream().limit(MAX_NAMED).toList(),
        unheard.stream().limit(MAX_NAMED).toList(),
        Survey.lifeMs(ledger));
  }

  public static Standings standings(
      Ledger ledger,
      Survey survey,
      List<AttemptId> attempts,
      int maxWaits,
      boolean recovering,
      long now) {
    Map<AttemptId, Standings.Standing> standings = new HashMap<>();
    Resources total = total(ledger);
    long lifeMs = Survey.lifeMs(ledger);
    survey.begin(now);
    int answered = 0;
    while (answered < attempts.size() && (lifeMs == 0 || survey.searches() < MAX_SEARCHES)) {
      Tenant tenant = ledger.tenants.get(attempts.get(answered++));
      if (tenant != null) {
        standings.put(
            tenant.id,
            standing(
                tenant,
                total,
                maxWaits,
                (seat, key) -> survey.explain(seat, key, recovering, now)));
      }
    }
    return new Standings(standings, answered, lifeMs);
  }

  public static Resources headroom(Ledger ledger, Tenant tenant) {
    Resources headroom = null;
    for (Seat seat : tenant.seats.values()) {
      if (!seat.open.isEmpty() || seat.used.memoryMb() > 0) {
        Resources own = Limits.headroom(seat, ledger.policy.minimum());
        headroom = headroom == null ? own : headroom.plus(own);
      }
    }
    return headroom != null
        ? headroom
        : Limits.headroom(ledger.seat(tenant, tenant.home), ledger.policy.minimum());
  }

  private static Standings.Standing standing(
      Tenant tenant, Resources total, int maxWaits, BiFunction<Seat, RequestKey, Wait> explain) {
    List<Wait> waits = new ArrayList<>(1);
    Resources used = Resources.NONE;
    Resources reserved = Resources.NONE;
    int reservations = 0;
    double queueShare = 0;
    for (Seat seat : tenant.seats.values()) {
      for (Iterator<RequestKey> open = seat.open.iterator();
          open.hasNext() && waits.size() < maxWaits; ) {
        waits.add(explain.apply(seat, open.next()));
      }
      used = used.plus(seat.used);
      queueShare = Math.max(queueShare, seat.used.shareOf(seat.queue.guarantee));
      if (seat.reservation != null) {
        reservations++;
        reserved = reserved.plus(seat.reservation.size());
      }
    }
    return new Standings.Standing(
        queueShare,
        used.shareOf(total),
        reservations,
        reserved,
        tenant.requests.size(),
        waits,
        tenant.version >= 0,
        tenant.holdingCount(),
        used,
        tenant.progress);
  }

  private static Resources total(Ledger ledger) {
    return sum(ledger.partitions.values().stream().map(Partition::total));
  }
}
