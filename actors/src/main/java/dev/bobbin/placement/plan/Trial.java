package dev.bobbin.placement.plan;

import static java.util.Objects.requireNonNull;

import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.GangHold;
import dev.bobbin.placement.ledger.Holding;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.Reservation;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Changes to the real accounts, so that the real limits apply to a plan. Closing undoes them all.
 */
public final class Trial implements AutoCloseable {
  private final Ledger ledger;
  private final Deque<Runnable> undo = new ArrayDeque<>();

  Trial(Ledger ledger) {
    this.ledger = ledger;
  }

  /** As if the seat had one more container or, with a negative {@code sign}, one fewer. */
  void charge(Seat seat, Resources size, boolean master, int sign) {
    ledger.chargeQueue(seat, size, master, sign);
    undo.push(() -> ledger.chargeQueue(seat, size, master, -sign));
  }

  /** As if the seat did not have its reservation. */
  void lift(Seat seat, Reservation held) {
    ledger.countReservation(seat, held, -1);
    undo.push(() -> ledger.countReservation(seat, held, 1));
  }

  /** As if no room were kept for the gang. */
  void lift(GangHold hold) {
    ledger.countHold(hold, -1);
    undo.push(() -> ledger.countHold(hold, 1));
  }

  /** As if the request had been granted this container, on its node too. */
  void grant(Tenant tenant, Request request, Grant grant, long now) {
    Holding holding = ledger.holdOnTrial(tenant, grant, false, now);
    request.consume(grant);
    undo.push(() -> ledger.release(holding));
  }

  /** As if the tenant's request were this one. */
  void replace(Tenant tenant, RequestKey key, Request request) {
    Request real = requireNonNull(tenant.requests.put(key, request));
    undo.push(() -> tenant.requests.put(key, real));
  }

  /** A point for {@link #backTo}. */
  int mark() {
    return undo.size();
  }

  void backTo(int mark) {
    while (undo.size() > mark) {
      undo.pop().run();
    }
  }

  @Override
  public void close() {
    backTo(0);
  }
}
