package dev.bobbin.replay;

import dev.bobbin.app.AppEvent;
import dev.bobbin.app.AppEvent.AppEnded;
import dev.bobbin.app.AppEvent.AttemptChanged;
import dev.bobbin.app.AppEvent.AttemptCreated;
import dev.bobbin.app.AppEvent.AttemptsSummed;
import dev.bobbin.app.AppEvent.CollectorClosed;
import dev.bobbin.app.AppEvent.CollectorDiscarded;
import dev.bobbin.app.AppEvent.CollectorStamped;
import dev.bobbin.app.AppEvent.DeadlineChanged;
import dev.bobbin.app.AppEvent.Moved;
import dev.bobbin.app.AppEvent.Submitted;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.AttemptMoved;
import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.CollectorChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersStopping;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptEvent.MasterLaunched;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.attempt.AttemptEvent.RequestsForgotten;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.collector.CollectorEvent.AddressChanged;
import dev.bobbin.collector.CollectorEvent.CollectorStarted;
import dev.bobbin.collector.CollectorEvent.CollectorStopped;
import dev.bobbin.collector.CollectorEvent.StopScheduled;
import dev.bobbin.collector.CollectorEvent.TokenExpired;
import dev.bobbin.collector.CollectorEvent.TokenIssued;
import dev.bobbin.collector.CollectorEvent.TokenRenewed;
import dev.bobbin.collector.CollectorEvent.TokensCancelled;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Placing;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeEvent.CapacitySet;
import dev.bobbin.node.NodeEvent.CollectorAnswered;
import dev.bobbin.node.NodeEvent.CollectorForgotten;
import dev.bobbin.node.NodeEvent.CollectorLearned;
import dev.bobbin.node.NodeEvent.CollectorRegistered;
import dev.bobbin.node.NodeEvent.CollectorRegistering;
import dev.bobbin.node.NodeEvent.CollectorWanted;
import dev.bobbin.node.NodeEvent.DrainCancelled;
import dev.bobbin.node.NodeEvent.DrainStarted;
import dev.bobbin.node.NodeEvent.HealthChanged;
import dev.bobbin.node.NodeEvent.KeptOut;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.node.NodeEvent.NodeRegistered;
import dev.bobbin.node.NodeEvent.PutAside;
import dev.bobbin.node.NodeEvent.Relabelled;
import dev.bobbin.node.NodeEvent.StraysStopped;
import dev.bobbin.node.NodeEvent.TakenBack;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Says in a sentence what an event means. */
final class Narrator {
  /** A longer list is in the event itself, which an export has whole. */
  private static final int MAX_ITEMS = 50;

  private Narrator() {}

  static String tell(Object event) {
    if (event instanceof AppEvent app) {
      return tell(app);
    }
    if (event instanceof AttemptEvent attempt) {
      return tell(attempt);
    }
    return event instanceof CollectorEvent collector ? tell(collector) : tell((NodeEvent) event);
  }

  private static String tell(AppEvent event) {
    if (event instanceof Submitted submitted) {
      Submission app = submitted.submission();
      return "%s submitted \"%s\" (%s) to %s."
          .formatted(app.user(), app.name(), app.type(), place(app.placement()));
    }
    if (event instanceof AttemptCreated created) {
      return "Attempt %d begins%s."
          .formatted(
              created.number(),
              created.inherited().isEmpty()
                  ? ""
                  : ", inheriting " + some(created.inherited(), container -> name(container.id())));
    }
    if (event instanceof AttemptChanged changed) {
      return "Attempt %d is %s%s."
          .formatted(
              changed.report().id().number(),
              changed.report().phase(),
              changed.report().settled() ? ", and holds no container" : "");
    }
    if (event instanceof AttemptsSummed summed) {
      return "Of attempts 1 to %d it keeps only the totals.".formatted(summed.upTo());
    }
    if (event instanceof Moved moved) {
      return "It is now in %s.".formatted(place(moved.placement()));
    }
    if (event instanceof DeadlineChanged changed) {
      return "Its lifetime now ends at %s.".formatted(time(changed.deadline()));
    }
    if (event instanceof AppEnded ended) {
      return tell(ended.outcome());
    }
    if (event instanceof CollectorStamped stamped) {
      return "Stamped the collector: %s.".formatted(tell(stamped.data()));
    }
    if (event instanceof CollectorDiscarded stale) {
      return "Discarded a collector update (%s)%s, because %s. It keeps %s."
          .formatted(
              tell(stale.offered()),
              stale.node() == null ? "" : " from " + stale.node(),
              stale.reason(),
              stale.kept());
    }
    return event instanceof CollectorClosed ? "Its collector has stopped." : unhandled(event);
  }

  private static String tell(AttemptEvent event) {
    if (event instanceof AttemptStarted started) {
      return started.spec().unmanaged()
          ? "It waits for its unmanaged master."
          : "It asks for a master's container of %s."
              .formatted(started.spec().masterAsks().get(0).size());
    }
    if (event instanceof AttemptMoved moved) {
      return "It is now in %s.".formatted(place(moved.placement()));
    }
    if (event instanceof Synced synced) {
      return "It takes grants only from the scheduler of epoch %d.".formatted(synced.epoch());
    }
    if (event instanceof Granted granted) {
      return granted.containers().isEmpty()
          ? "It refused an offer that was no longer wanted."
          : lines(granted.containers(), Narrator::tell);
    }
    if (event instanceof AttemptEvent.GrowthAsked asked) {
      return "The master wants %s to grow to %s.".formatted(name(asked.container()), asked.size());
    }
    if (event instanceof AttemptEvent.ContainerResized resized) {
      return "%s now has %s."
          .formatted(name(resized.container().id()), resized.container().grant().size());
    }
    if (event instanceof MasterLaunched) {
      return "The worker has taken the master's container.";
    }
    if (event instanceof MasterRegistered registered) {
      return "The master registered from %s:%d."
          .formatted(registered.address().host(), registered.address().rpcPort());
    }
    if (event instanceof Allocated call) {
      return (call.asks().isEmpty()
              ? "The master collected its news."
              : lines(call.asks(), Narrator::tell))
          + (call.blacklisted().isEmpty()
              ? ""
              : "\nIt blacklists %s.".formatted(some(call.blacklisted(), name -> name)))
          + (call.unblacklisted().isEmpty()
              ? ""
              : "\nIt no longer blacklists %s."
                  .formatted(some(call.unblacklisted(), name -> name)));
    }
    if (event instanceof AttemptEvent.WaitChanged wait) {
      return "It waits: " + Wait.cause(wait.limit(), wait.behind());
    }
    if (event instanceof AttemptEvent.Constrained constrained) {
      return lines(
          List.copyOf(constrained.placings().entrySet()),
          entry -> "The request %s %s.".formatted(entry.getKey(), tell(entry.getValue())));
    }
    if (event instanceof AttemptEvent.ConstraintsRegistered registered) {
      return lines(registered.placings(), placing -> "Any request that " + tell(placing) + ".");
    }
    if (event instanceof AttemptEvent.TasksAssigned assigned) {
      return "The master starts %s."
          .formatted(
              some(
                  IntStream.range(0, assigned.tasks().size()).boxed().toList(),
                  i ->
                      "task %d in container %d"
                          .formatted(assigned.tasks().get(i), assigned.containers().get(i))));
    }
    if (event instanceof RequestsForgotten forgotten) {
      return "It forgets %d requests that were met or cancelled."
          .formatted(forgotten.keys().size());
    }
    if (event instanceof ContainersStopping stopping) {
      return lines(
          stopping.stops(),
          stop -> "Stopping %s: %s".formatted(name(stop.container()), stop.diagnostics()));
    }
    if (event instanceof ContainersChanged changed) {
      return ((changed.running().isEmpty()
                  ? ""
                  : "Running: %s.\n".formatted(some(changed.running(), Narrator::name)))
              + lines(
                  changed.ended(),
                  exit ->
                      "%s ended with status %d. %s"
                          .formatted(name(exit.container()), exit.status(), exit.diagnostics())
                          .strip()))
          .strip();
    }
    if (event instanceof CollectorChanged changed) {
      return "The master will get the collector: %s.".formatted(tell(changed.data()));
    }
    if (event instanceof TrackingUrlChanged changed) {
      return "The master's page is %s.".formatted(changed.trackingUrl());
    }
    if (event instanceof AttemptEnded ended) {
      return tell(ended.outcome());
    }
    return event instanceof HandedOver
        ? "Its containers now belong to the next attempt."
        : unhandled(event);
  }

  private static String tell(CollectorEvent event) {
    if (event instanceof CollectorStarted started) {
      return "Started for attempt %d.".formatted(started.attempt());
    }
    if (event instanceof AddressChanged changed) {
      return "It is at %s.".formatted(changed.address());
    }
    if (event instanceof TokenIssued issued) {
      return "Issued token %d to %s, renewable until %s."
          .formatted(
              issued.token().serial(), issued.token().owner(), time(issued.token().maxDate()));
    }
    if (event instanceof TokenRenewed renewed) {
      return "Renewed token %d until %s.".formatted(renewed.serial(), time(renewed.expiresAt()));
    }
    if (event instanceof TokenExpired expired) {
      return "Token %d reached its maximum lifetime.".formatted(expired.serial());
    }
    if (event instanceof StopScheduled scheduled) {
      return "The last master has ended. It stops at %s.".formatted(time(scheduled.stopAt()));
    }
    return event instanceof TokensCancelled
        ? "Cancelled its tokens."
        : event instanceof CollectorStopped ? "It takes no more writes." : unhandled(event);
  }

  private static String tell(NodeEvent event) {
    if (event instanceof NodeRegistered registered) {
      return "Registered in rack %s with %s.%s"
          .formatted(
              registered.info().rack(),
              registered.info().capacity(),
              registered.withStrays() ? " Containers that were given up still run there." : "");
    }
    if (event instanceof StraysStopped) {
      return "The containers that were given up have stopped.";
    }
    if (event instanceof HealthChanged changed) {
      if (!changed.healthy()) {
        return "It is unhealthy: " + changed.report();
      }
      return changed.report().isEmpty()
          ? "It is healthy again."
          : "It is in service, and reports: " + changed.report();
    }
    if (event instanceof DrainStarted drain) {
      return "It drains until %s at the latest.".formatted(time(drain.deadline()));
    }
    if (event instanceof Relabelled relabelled) {
      return relabelled.label().isEmpty()
          ? "An administrator took its label away."
          : "An administrator gave it the label %s.".formatted(relabelled.label());
    }
    if (event instanceof NodeEvent.AttributesSet set) {
      return "An administrator set its attributes to %s.".formatted(set.attributes());
    }
    if (event instanceof CapacitySet set) {
      return "An administrator set its capacity to %s.".formatted(set.capacity());
    }
    if (event instanceof DrainCancelled) {
      return "It is back in service.";
    }
    if (event instanceof KeptOut) {
      return "It stays out of service until the drain is cancelled.";
    }
    if (event instanceof PutAside put) {
      return put.entry().describe(false);
    }
    if (event instanceof TakenBack back) {
      return "It is no longer set aside%s."
          .formatted(back.user().isEmpty() ? "" : " for user " + back.user());
    }
    if (event instanceof NodeLeft left) {
      return left.reason();
    }
    if (event instanceof CollectorWanted wanted) {
      return "The master of attempt %d runs here, so it starts the collector of %s."
          .formatted(wanted.start().attempt(), wanted.app());
    }
    if (event instanceof CollectorAnswered answered) {
      return "The collector of %s has answered.".formatted(answered.app());
    }
    if (event instanceof CollectorRegistering record) {
      return "Passes the collector on to %s: %s.".formatted(record.app(), tell(record.data()));
    }
    if (event instanceof CollectorRegistered done) {
      return "%s has judged that report.".formatted(done.app());
    }
    if (event instanceof CollectorLearned learned) {
      return "Learned the collector of %s: %s.".formatted(learned.app(), tell(learned.data()));
    }
    return event instanceof CollectorForgotten forgotten
        ? "Forgot the collector of %s, which is over.".formatted(forgotten.app())
        : unhandled(event);
  }

  private static String unhandled(Object event) {
    throw new Unhandled(event);
  }

  private static String tell(Placing placing) {
    return "has the tags "
        + placing.tags()
        + (placing.constraint() == null ? "" : ", needs " + placing.constraint());
  }

  private static String tell(Outcome outcome) {
    return "%s%s%s. %s"
        .formatted(
            outcome.phase(),
            outcome.phase() == AppPhase.FINISHED ? ", with the status " + outcome.status() : "",
            outcome.blameless() ? ", through no fault of its own" : "",
            outcome.diagnostics())
        .strip();
  }

  private static String tell(Allocation container) {
    Grant grant = container.grant();
    String locality =
        switch (grant.locality()) {
          case HOST -> "node-local";
          case RACK -> "rack-local";
          case ANY -> "anywhere";
        };
    return "%s%s (%s) goes to %s in rack %s: %s."
        .formatted(
            name(container.id()),
            container.master() ? ", the master's" : "",
            grant.size(),
            grant.node(),
            grant.rack(),
            locality);
  }

  private static String tell(Ask ask) {
    return "The master wants %d of %s %s%s (priority %d, request %d)."
        .formatted(
            ask.count(),
            ask.size(),
            ask.name().equals(Ask.ANY) ? "anywhere" : "on " + ask.name(),
            ask.relaxed() ? "" : ", not relaxed",
            ask.key().priority(),
            ask.key().id());
  }

  private static String tell(CollectorData data) {
    return "%s, %s, %s"
        .formatted(
            data.address(),
            data.generation() == CollectorData.FOREIGN
                ? "a stock node's own"
                : "generation " + data.generation(),
            data.stamp());
  }

  private static String place(QueuePosition placement) {
    return "queue %s, at priority %d".formatted(placement.queue(), placement.priority());
  }

  private static String name(ContainerKey container) {
    return container.toString();
  }

  private static Instant time(long epochMs) {
    return Instant.ofEpochMilli(epochMs);
  }

  private static <T> String some(List<T> items, Function<T, String> tell) {
    return joined(items, tell, ", ");
  }

  private static <T> String lines(List<T> items, Function<T, String> tell) {
    return joined(items, tell, "\n");
  }

  private static <T> String joined(List<T> items, Function<T, String> tell, String separator) {
    return items.stream().limit(MAX_ITEMS).map(tell).collect(Collectors.joining(separator))
        + (items.size() > MAX_ITEMS
            ? separator + "and " + (items.size() - MAX_ITEMS) + " more"
            : "");
  }
}
