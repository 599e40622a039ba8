package dev.bobbin.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Ask;
import dev.bobbin.model.Caller;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Reply;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.placement.ledger.QueueAccount;
import dev.bobbin.placement.ledger.Seat;
import dev.bobbin.placement.ledger.Tenant;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.SchedulerCommand.CheckMove;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.Queues;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Decides whether, and into which queue, an application may be submitted or moved. */
final class QueueAdmission {
  private static final int MAX_QUEUES_NAMED = 20;
  private static final long MAX_LIFETIME_MS = Duration.ofDays(36_500).toMillis();

  private final Ledger ledger;

  private final long epoch;

  QueueAdmission(Ledger ledger, long epoch) {
    this.epoch = epoch;
    this.ledger = ledger;
  }

  Reply place(PlaceApp app) {
    return inQueue(
        app.caller(),
        ledger.queues().choose(app.caller(), app.queue()),
        queue -> {
          Allowance allowance = ledger.allowance(queue);
          Optional<Refusal> refusal =
              allowance
                  .checkLabel(requireNonNullElse(app.label(), ""))
                  .or(
                      () ->
                          app.masterAsks().stream()
                              .map(allowance::check)
                              .flatMap(Optional::stream)
                              .findFirst());
          if (refusal.isPresent()) {
            return refusal.get();
          }
          List<Ask> asks =
              app.masterAsks().stream()
                  .map(ask -> allowance.resolve(ask, app.label(), ledger.policy))
                  .toList();
          for (Ask ask : asks) {
            if (!ledger.mayFitSomeNode(ask.size())) {
              return new Refusal(
                  Refusal.Kind.BAD_SIZE,
                  "No node could hold a master of %s. The nodes have: %s."
                      .formatted(
                          ask.size(),
                          ledger.shapes().stream()
                              .limit(MAX_QUEUES_NAMED)
                              .map(Resources::toString)
                              .collect(Collectors.joining("; "))));
            }
          }
          QueueLimits limits = queue.limits();
          int priority =
              Math.min(
                  ledger.policy.maxPriority(),
                  requireNonNullElse(app.priority(), limits.defaultPriority()));
          long lifetimeMs =
              Math.min(
                  MAX_LIFETIME_MS,
                  app.lifetimeMs() > 0 ? app.lifetimeMs() : limits.defaultLifetimeMs());
          if (limits.maxLifetimeMs() > 0
              && (lifetimeMs == 0 || lifetimeMs > limits.maxLifetimeMs())) {
            lifetimeMs = limits.maxLifetimeMs();
          }
          return new Placed(new QueuePosition(queue.path(), priority), asks, lifetimeMs, epoch);
        });
  }

  Reply checkMove(CheckMove move) {
    return inQueue(
        move.caller(),
        move.queue(),
        queue -> {
          Tenant tenant = ledger.tenants.get(move.attempt());
          for (Seat seat : tenant == null ? List.<Seat>of() : tenant.seats.values()) {
            Optional<Refusal> refusal = ledger.allowance(queue).checkLabel(seat.partition.label);
            if (refusal.isPresent()) {
              return refusal.get();
            }
            for (QueueAccount target = seat.partition.leaf(queue.path());
                target != null;
                target = target.parent) {
              if (target.capped
                  && target.andDescendants().noneMatch(seat.queue::equals)
                  && !seat.used.fitsIn(target.maximum.beyond(target.used))) {
                return Refusal.invalid(
                    "The application holds %s, but queue %s has only %s left below its maximum."
                        .formatted(
                            seat.used, target.config.path(), target.maximum.beyond(target.used)));
              }
            }
          }
          return new Placed(new QueuePosition(queue.path(), 0), List.of(), 0, epoch);
        });
  }

  private Reply inQueue(Caller caller, String name, Function<Queue, Reply> then) {
    Queues queues = ledger.queues();
    List<Queue> found = queues.named(name);
    List<Queue> leaves = found.stream().filter(Queue::isLeaf).toList();
    if (leaves.size() != 1) {
      String problem =
          found.isEmpty()
              ? "does not exist"
              : leaves.isEmpty() ? "only holds other queues" : "is ambiguous";
      return Refusal.invalid("Queue \"%s\" %s. %s".formatted(name, problem, openTo(caller)));
    }
    Queue queue = leaves.get(0);
    if (!queues.maySubmit(caller, queue.path())) {
      return new Refusal(
          Refusal.Kind.DENIED,
          "User %s may not submit to queue \"%s\". %s"
              .formatted(caller.user(), name, openTo(caller)));
    }
    if (queues.isStopped(queue.path())) {
      return Refusal.invalid("Queue \"%s\" is stopped. %s".formatted(name, openTo(caller)));
    }
    Set<Seat> seats = ledger.partition("").leaf(queue.path()).seats;
    if (seats.size() >= queue.limits().maxApps()
        && seats.stream().filter(seat -> ledger.isCounted(seat.tenant)).count()
            >= queue.limits().maxApps()) {
      return Refusal.invalid(
          "Queue \"%s\" already holds its limit of %d applications. Submit again later, or raise maximum-applications."
              .formatted(name, queue.limits().maxApps()));
    }
    return then.apply(queue);
  }

  private String openTo(Caller caller) {
    Queues queues = ledger.queues();
    List<String> names =
        queues
            .root()
            .andDescendants()
            .filter(
                queue ->
                    queue.isLeaf()
                        && queues.maySubmit(caller, queue.path())
                        && !queues.isStopped(queue.path()))
            .limit(MAX_QUEUES_NAMED)
            .map(queue -> queues.named(queue.name()).size() == 1 ? queue.name() : queue.path())
            .toList();
    return names.isEmpty()
        ? "There is no queue that you can submit to."
        : "Queues you can submit to: %s.".formatted(String.join(", ", names));
  }
}
