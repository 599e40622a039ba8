package dev.bobbin.scheduler;

import static java.util.Objects.requireNonNull;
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
import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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
    Optional<String> chosen =
        new Mapping(ledger.queues(), app.caller(), app.queue(), app.name()).choose();
    if (chosen.isEmpty()) {
      return new Refusal(
          Refusal.Kind.DENIED,
          "The placement rules give this application of user %s no queue. %s"
              .formatted(app.caller().user(), openTo(app.caller())));
    }
    if (ledger.tenants.size() >= maxApps()
        && ledger.tenants.values().stream().filter(ledger::isCounted).count() >= maxApps()) {
      return Refusal.invalid(
          "The cluster already holds its limit of %d applications. Submit again later%s."
              .formatted(
                  maxApps(), ledger.queues().fairForm() ? "" : ", or raise maximum-applications"));
    }
    return inQueue(
        app.caller(),
        chosen.get(),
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
                  Optional.ofNullable(app.priority())
                      .or(() -> queue.policy().usualPriority(app.caller()))
                      .orElse(limits.defaultPriority()));
          if (!queue.policy().allows(app.caller(), priority)) {
            return queue.refusalOfPriority(app.caller(), priority);
          }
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
          // Only a submission makes a queue, since the placement rules may forbid this one.
          if (ledger.partition("").find(queue.path()).isEmpty()) {
            return Refusal.invalid(
                "Queue \"%s\" does not exist. %s".formatted(move.queue(), openTo(move.caller())));
          }
          Tenant tenant = ledger.tenants.get(move.attempt());
          for (Seat seat : tenant == null ? List.<Seat>of() : tenant.seats.values()) {
            Optional<Refusal> refusal = ledger.allowance(queue).checkLabel(seat.partition.label);
            if (refusal.isPresent()) {
              return refusal.get();
            }
            Resources room = roomIn(seat, queue);
            if (room != null && !seat.used.fitsIn(room)) {
              return Refusal.invalid(
                  "The application holds %s, but queue %s has only %s left below its maximum."
                      .formatted(seat.used, queue.path(), ledger.shown(room)));
            }
          }
          return new Placed(new QueuePosition(queue.path(), 0), List.of(), 0, epoch);
        });
  }

  private Reply inQueue(Caller caller, String name, Function<Queue, Reply> then) {
    Queues queues = ledger.queues();
    Queue queue = queues.leaf(name, MappingRule.ANY_LEVELS).orElse(null);
    if (queue == null) {
      List<Queue> found = queues.named(name);
      String problem =
          found.isEmpty()
              ? "does not exist"
              : found.stream().noneMatch(Queue::isLeaf)
                  ? "only holds other queues"
                  : "is ambiguous";
      return Refusal.invalid("Queue \"%s\" %s. %s".formatted(name, problem, openTo(caller)));
    }
    if (!queues.maySubmit(caller, queue.path())) {
      return new Refusal(
          Refusal.Kind.DENIED,
          "User %s may not submit to queue \"%s\". %s"
              .formatted(caller.user(), name, openTo(caller)));
    }
    if (queues.isStopped(queue.path())) {
      return Refusal.invalid("Queue \"%s\" is stopped. %s".formatted(name, openTo(caller)));
    }
    Optional<QueueAccount> account = ledger.partition("").find(queue.path());
    Optional<String> obstacle = account.isPresent() ? Optional.empty() : obstacleToMaking(queue);
    if (obstacle.isPresent()) {
      return Refusal.invalid("Queue \"%s\" cannot be made: %s.".formatted(name, obstacle.get()));
    }
    Set<Seat> seats = account.map(known -> known.seats).orElse(Set.of());
    if (seats.size() >= queue.limits().maxApps()
        && seats.stream().filter(seat -> ledger.isCounted(seat.tenant)).count()
            >= queue.limits().maxApps()) {
      return Refusal.invalid(
          "Queue \"%s\" already holds its limit of %d applications. Submit again later, or raise maximum-applications."
              .formatted(name, queue.limits().maxApps()));
    }
    return then.apply(queue);
  }

  private int maxApps() {
    return ledger.queues().root().limits().maxApps();
  }

  /**
   * What the maximums on the way to a queue leave for a seat that is not yet below them, if any is.
   */
  private @Nullable Resources roomIn(Seat seat, Queue target) {
    Resources cluster = seat.partition.total();
    Resources maximum = cluster;
    Resources room = null;
    List<QueueAccount> candidates = List.of(seat.partition.root());
    for (Queue step : ledger.queues().lineage(target.path())) {
      Optional<QueueAccount> account = accountOf(step, candidates);
      Resources above = maximum;
      maximum =
          step.maximums().getOrDefault(seat.partition.label, Share.ALL).limitWithin(above, cluster);
      if (!maximum.equals(above)
          && !(seat.queue.config.path() + ".").startsWith(step.path() + ".")) {
        Resources left = maximum.beyond(account.map(known -> known.used).orElse(Resources.NONE));
        room = room == null ? left : room.min(left);
      }
      candidates = account.map(known -> known.children).orElse(List.of());
    }
    return room;
  }

  private Optional<String> obstacleToMaking(Queue leaf) {
    QueueAccount parent = ledger.partition("").root();
    List<Queue> lineage = ledger.queues().lineage(leaf.path());
    for (Queue step : lineage.subList(1, lineage.size())) {
      QueueAccount account = accountOf(step, parent.children).orElse(null);
      if (account == null) {
        int most = requireNonNull(parent.config.growth()).maxQueues();
        return parent.children.size() < most
            ? Optional.empty()
            : Optional.of("%s has its limit of %d queues".formatted(parent.config.path(), most));
      }
      if (account.config.isLeaf() != step.isLeaf()) {
        return Optional.of(
            step.path() + (step.isLeaf() ? " holds other queues" : " holds applications"));
      }
      parent = account;
    }
    return Optional.empty();
  }

  private static Optional<QueueAccount> accountOf(Queue queue, List<QueueAccount> among) {
    return among.stream().filter(account -> account.config.path().equals(queue.path())).findFirst();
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
