package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Time;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.NodeSlot;
import dev.bobbin.placement.ledger.Partition;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Warns the containers that a plan picks, and dooms those that are still in the way after the
 * grace.
 */
public final class Preemption {
  private static final long MIN_INTERVAL_MS = 500;

  private final Ledger ledger;
  private Map<ContainerKey, Long> warnedAt = new HashMap<>();
  private Set<Tenant> affected = new LinkedHashSet<>();
  private long plannedAt;
  private long dueAt = Time.NEVER;

  public Preemption(Ledger ledger) {
    this.ledger = ledger;
  }

  public long dueAt() {
    return dueAt;
  }

  /** Call when demand or use has changed. */
  public void reconsider() {
    if (ledger.partitions.values().stream().anyMatch(partition -> !partition.inTheWay.isEmpty())
        || (ledger.policy.preemption()
            && (!warnedAt.isEmpty()
                || ledger.partitions.values().stream().anyMatch(PreemptionPlan::isWorthMaking)))) {
      dueAt = Math.min(dueAt, plannedAt + MIN_INTERVAL_MS);
    }
  }

  /** Plans anew, and gives the tenants that must be told. */
  public Set<Tenant> plan(long now) {
    plannedAt = now;
    dueAt = Time.NEVER;
    Set<Tenant> told = affected;
    told.forEach(
        tenant -> {
          tenant.warned = List.of();
          tenant.doomed = List.of();
        });
    affected = new LinkedHashSet<>();
    Map<ContainerKey, Long> earlier = warnedAt;
    warnedAt = new HashMap<>();
    for (Partition partition : ledger.partitions.values()) {
      if (ledger.policy.preemption() && PreemptionPlan.isWorthMaking(partition)) {
        List<PreemptionPlan.Claim> claims =
            new PreemptionPlan(ledger, partition, earlier.keySet(), now).make();
        claims.forEach(claim -> pursue(claim, earlier, now));
        holdClaimedRoom(partition, claims);
        // Locality waits end, and words to attempts get lost, without any event.
        dueAt = Math.min(dueAt, now + Time.RESEND_MS);
      }
      for (Holding master : Gangs.mastersToEvict(partition)) {
        affect(master.tenant).doomed.add(requireNonNull(master.id));
        dueAt = Math.min(dueAt, now + Time.RESEND_MS);
      }
    }
    told.addAll(affected);
    told.removeIf(tenant -> !ledger.tenants.containsKey(tenant.id));
    return told;
  }

  private void pursue(PreemptionPlan.Claim claim, Map<ContainerKey, Long> earlier, long now) {
    boolean due = !claim.victims().isEmpty();
    for (Holding victim : claim.victims()) {
      ContainerKey id = requireNonNull(victim.id);
      long since = earlier.getOrDefault(id, now);
      warnedAt.put(id, since);
      affect(victim.tenant).warned.add(id);
      due &=
          now - since - ledger.policy.preemptionGraceMs()
              >= PreemptionPlan.patienceMs(claim.seat().queue);
    }
    if (due) {
      claim.victims().forEach(victim -> victim.tenant.doomed.add(requireNonNull(victim.id)));
    }
    Seat seat = claim.seat();
    if ((due || claim.victims().isEmpty()) && !seat.isInGang(claim.key())) {
      keepRoomFor(seat, claim, now);
    }
  }

  private Tenant affect(Tenant tenant) {
    if (affected.add(tenant)) {
      tenant.warned = new ArrayList<>();
      tenant.doomed = new ArrayList<>();
    }
    return tenant;
  }

  /** The room that is held for a gang moves to where it is being freed. */
  private void holdClaimedRoom(Partition partition, List<PreemptionPlan.Claim> claims) {
    GangHold hold = partition.hold;
    Map<NodeSlot, Resources> amounts = new LinkedHashMap<>();
    claims.stream()
        .filter(claim -> hold != null && claim.seat().equals(hold.seat()))
        .forEach(claim -> amounts.merge(claim.node(), claim.size(), Resources::plus));
    if (hold != null && !amounts.isEmpty() && !amounts.equals(hold.amounts())) {
      ledger.setHold(partition, new GangHold(hold.seat(), amounts, hold.reviewAt()));
      Gangs.refresh(partition);
    }
  }

  /**
   * The freed room must go to the claimant, not back to a queue or a victim that had reserved it.
   */
  private void keepRoomFor(Seat seat, PreemptionPlan.Claim claim, long now) {
    if (seat.reservation != null
        && seat.reservation.node() != null
        && seat.reservation.deadline() > now
        && claim.node().equals(seat.reservation.node())) {
      return;
    }
    List.copyOf(ledger.reserving).stream()
        .filter(
            other ->
                (other.queue.equals(seat.queue)
                        ? claim.victims().stream()
                            .anyMatch(victim -> victim.tenant.equals(other.tenant))
                        : other.queue.load > seat.queue.load)
                    && claim.node().equals(requireNonNull(other.reservation).node()))
        .forEach(ledger::unreserve);
    if (claim.node().reserved.equals(Resources.NONE) && seat.reservation == null) {
      Reservations.reserve(ledger, seat, claim.key(), claim.size(), claim.node(), now);
    }
  }
}
