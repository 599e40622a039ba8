package dev.bobbin.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Keeps the scheduler's copy of an attempt true to the attempt's own journal. */
final class TenantSync {
  private final Ledger ledger;

  TenantSync(Ledger ledger) {
    this.ledger = ledger;
  }

  /** The update must be whole, or continue the tenant's version. */
  void apply(Tenant tenant, UpdateAttempt.Header header, UpdateAttempt.Body update, long now) {
    boolean whole = header.after() < 0;
    UpdateAttempt.Profile profile = header.profile();
    tenant.version = header.after() == UpdateAttempt.BY_STAND_IN ? -1 : header.version();
    tenant.wantsMaster = header.stage() == UpdateAttempt.Stage.WANTS_MASTER;
    tenant.ended = header.stage() == UpdateAttempt.Stage.ENDED;
    tenant.home = profile.home();
    tenant.rows = profile.rows();
    tenant.terms = profile.terms();
    if (!tenant.placings.equals(profile.placings())) {
      tenant.seats.values().forEach(ledger::dropHoldOf);
    }
    tenant.placings = profile.placings();
    if (tenant.terms.gang()) {
      ledger.gangs.add(tenant);
    }
    tenant.progress = requireNonNullElse(header.progress(), tenant.progress);
    tenant.avoid = Set.copyOf(profile.avoid());
    tenant.avoidFirmlyUntil = profile.avoidFirmlyUntil();
    ledger.place(tenant, profile.user(), profile.placement());
    if (update.blacklist() != null) {
      // Set.copyOf would take quadratic time over names that were chosen to collide.
      Set<String> blacklist = new HashSet<>(update.blacklist());
      if (!blacklist.equals(tenant.blacklist)) {
        tenant.seats.values().forEach(ledger::dropHoldOf);
      }
      tenant.blacklist = blacklist;
      tenant.seats.values().stream()
          .filter(
              seat ->
                  seat.reservation != null
                      && seat.reservation.node() != null
                      && seat.reservation.node().isBlacklistedIn(tenant.blacklist))
          .forEach(ledger::unreserve);
    }
    if (!tenant.offered.isEmpty() && header.lastOffer() >= tenant.offerNumber) {
      settleOffer(tenant, update.added());
    }
    update.added().forEach(container -> add(tenant, container, now));
    Collection<ContainerKey> removed = update.removed();
    Map<RequestKey, Request> requests = new TreeMap<>();
    if (whole) {
      removed = new LinkedHashSet<>(tenant.containers.keySet());
      update.added().stream().map(Allocation::id).forEach(removed::remove);
      Stream.concat(
              tenant.requests.keySet().stream(),
              tenant.unoffered.stream().map(holding -> holding.grant.key()))
          .forEach(key -> requests.put(key, new Request(Map.of())));
    }
    removed.forEach(id -> remove(tenant, id));
    update.requests().forEach((key, request) -> requests.put(key, request.copy()));
    if (!requests.isEmpty()) {
      replace(tenant, requests);
    }
  }

  /** Gives the accepted grants their ids, and frees the rest. Accepted ones keep their order. */
  private void settleOffer(Tenant tenant, List<Allocation> added) {
    Iterator<Allocation> accepted =
        added.stream()
            .filter(
                container ->
                    container.id().attempt().equals(tenant.id)
                        && !tenant.containers.containsKey(container.id()))
            .toList()
            .iterator();
    Allocation next = accepted.hasNext() ? accepted.next() : null;
    for (Holding holding : tenant.offered) {
      if (next != null && next.grant().equals(holding.grant) && next.master() == holding.master) {
        holding.id = next.id();
        tenant.containers.put(next.id(), holding);
        next = accepted.hasNext() ? accepted.next() : null;
      } else {
        ledger.release(holding);
      }
    }
    tenant.offered = List.of();
  }

  /**
   * The attempt's rows know nothing of the grants that it has yet to judge, so charge those again.
   */
  private void replace(Tenant tenant, Map<RequestKey, Request> requests) {
    tenant.offered.forEach(holding -> isStillWanted(holding, requests));
    List<Holding> kept = new ArrayList<>();
    for (Holding holding : tenant.unoffered) {
      if (isStillWanted(holding, requests)) {
        kept.add(holding);
      } else {
        ledger.release(holding);
      }
    }
    tenant.unoffered = kept;
    requests.forEach(
        (key, request) -> {
          // A whole report repeats what is known, and must not cost a gang the room that is held
          // for it.
          Request known = tenant.terms.gang() ? tenant.requests.get(key) : null;
          if (known == null || !known.rows().equals(request.rows())) {
            ledger.setRequest(tenant, key, request);
          }
        });
  }

  private static boolean isStillWanted(Holding holding, Map<RequestKey, Request> requests) {
    Request request = requests.get(holding.grant.key());
    if (request == null) {
      return true;
    }
    boolean wanted = request.wants(holding.grant);
    if (wanted) {
      request.consume(holding.grant);
    }
    return wanted;
  }

  private void add(Tenant tenant, Allocation container, long now) {
    ContainerKey id = container.id();
    Holding known = tenant.containers.get(id);
    if (known != null) {
      if (known.size().equals(container.grant().size())) {
        return;
      }
      remove(tenant, id);
    }
    // During a handover two attempts report the container. It belongs to the later one.
    Tenant heir = ledger.heirOf(tenant);
    if (heir != null && heir.containers.containsKey(id)) {
      return;
    }
    Tenant previous =
        id.attempt().equals(tenant.id)
            ? null
            : ledger.tenants.get(tenant.id.app().attempt(tenant.id.number() - 1));
    if (previous != null) {
      remove(previous, id);
    }
    Holding holding = ledger.hold(tenant, container.grant(), container.master(), now);
    holding.id = id;
    tenant.containers.put(id, holding);
  }

  private void remove(Tenant tenant, ContainerKey id) {
    Holding holding = tenant.containers.remove(id);
    if (holding != null) {
      ledger.release(holding);
    }
  }
}
