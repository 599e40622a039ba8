package dev.bobbin.replay;

import dev.bobbin.app.AppEvent;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.engine.State;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Words;
import dev.bobbin.node.AboutApp;
import dev.bobbin.placement.plan.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shortens a story: it drops the bookkeeping, folds the routine of containers into one step, and
 * marks the waits.
 */
public final class Brief {
  private static final int FAILURES_SHOWN = 5;
  private static final int MAX_LINES = 4;

  /** A shorter wait without a reason is part of the routine. */
  private static final long NOTABLE_WAIT_MS = 2000;

  private final Consumer<Step> out;
  private final Map<Integer, Integer> failuresShown = new HashMap<>();
  private final Map<Integer, Long> ended = new TreeMap<>();
  private final Set<NodeId> nodes = new HashSet<>();
  private @Nullable Step first;
  private @Nullable Step last;
  private long granted;
  private long asks;
  private int folded;
  private long waitingSince;
  private Wait.@Nullable Reason reason;
  private boolean hasAsked;

  public Brief(Consumer<Step> out) {
    this.out = out;
  }

  /** {@code after} is the state of the step's own entity. */
  void take(Step step, Object event, @Nullable State<?> after) {
    if (!step.problem().isEmpty()) {
      show(step);
    } else if (event instanceof AttemptEvent own) {
      if (after instanceof AttemptState attempt) {
        noteWait(step, attempt.waits());
      }
      take(step, own);
    } else if (!(event instanceof CollectorEvent
        || event instanceof AboutApp
        || event instanceof AppEvent.AttemptChanged
        || event instanceof AppEvent.AttemptsSummed
        || event instanceof AppEvent.CollectorStamped
        || event instanceof AppEvent.CollectorClosed
        || (event instanceof AppEvent.AttemptCreated created && created.number() == 1))) {
      show(step);
    }
  }

  /** Gives out what has been folded so far. */
  public void flush() {
    Step from = first;
    Step to = last;
    if (from != null && to != null) {
      StringJoiner what = new StringJoiner(", ");
      if (asks > 0) {
        what.add(Words.count(asks, "change") + " of its requests");
      }
      if (granted > 0) {
        what.add(
            "%s granted on %s"
                .formatted(Words.count(granted, "container"), Words.count(nodes.size(), "node")));
      }
      ended.forEach(
          (status, count) -> what.add("%d ended with status %d".formatted(count, status)));
      out.accept(
          folded == 1
              ? from
              : new Step(
                  from.number(),
                  from.at(),
                  from.actor(),
                  from.entity(),
                  from.sequence(),
                  "Containers",
                  from.before(),
                  to.after(),
                  from.cause(),
                  from.from(),
                  "Up to step %d, in %s: %s."
                      .formatted(to.number(), Words.duration(to.at() - from.at()), what),
                  ""));
    }
    first = null;
    granted = 0;
    asks = 0;
    folded = 0;
    ended.clear();
    nodes.clear();
  }

  private void take(Step step, AttemptEvent event) {
    if (event instanceof AttemptEvent.Granted grant) {
      if (grant.containers().stream().anyMatch(Allocation::master)) {
        show(step);
      } else if (!grant.containers().isEmpty()) {
        granted += grant.containers().size();
        grant.containers().forEach(container -> nodes.add(container.grant().node()));
        fold(step);
      }
    } else if (event instanceof AttemptEvent.Allocated call) {
      if (!call.blacklisted().isEmpty() || (!call.asks().isEmpty() && !hasAsked)) {
        hasAsked = true;
        show(step);
      } else if (!call.asks().isEmpty()) {
        asks++;
        fold(step);
      }
    } else if (event instanceof AttemptEvent.ContainersChanged changed) {
      takeEnds(step, changed.ended());
    } else if (event instanceof AttemptEvent.WaitChanged wait) {
      if (wait.reason() != reason) {
        show(step);
      }
      reason = wait.reason();
    } else if (!(event instanceof AttemptEvent.Synced
        || event instanceof AttemptEvent.RequestsForgotten
        || event instanceof AttemptEvent.CollectorChanged
        || event instanceof AttemptEvent.TrackingUrlChanged
        || event instanceof AttemptEvent.ContainersStopping
        || event instanceof AttemptEvent.TasksAssigned
        || event instanceof AttemptEvent.MasterLaunched)) {
      show(step);
    }
  }

  /** The first few of each kind of failure get steps of their own. */
  private void takeEnds(Step step, List<Exit> exits) {
    List<Exit> notable = new ArrayList<>();
    for (Exit exit : exits) {
      boolean routine =
          exit.status() == 0
              || exit.status() == Exit.APPLICATION_ENDED
              || exit.status() == Exit.KILLED_BY_MASTER;
      if (routine || failuresShown.merge(exit.status(), 1, Integer::sum) > FAILURES_SHOWN) {
        ended.merge(exit.status(), 1L, Long::sum);
      } else {
        notable.add(exit);
      }
    }
    if (notable.size() < exits.size()) {
      fold(step);
      folded += notable.isEmpty() ? 0 : 1;
    }
    if (!notable.isEmpty()) {
      show(
          retold(
              step,
              step.event(),
              Narrator.tell(new AttemptEvent.ContainersChanged(List.of(), notable))));
    }
  }

  private void noteWait(Step step, boolean waits) {
    if (waits && waitingSince == 0) {
      waitingSince = step.at();
    } else if (!waits && waitingSince != 0) {
      long ms = step.at() - waitingSince;
      if (ms >= NOTABLE_WAIT_MS) {
        show(
            retold(
                step,
                "Waited",
                "It has waited for %s%s."
                    .formatted(
                        Words.duration(ms),
                        reason == null ? ". The reason was not recorded" : "")));
        reason = null;
      }
      waitingSince = 0;
    }
  }

  private static Step retold(Step step, String event, String text) {
    return new Step(
        step.number(),
        step.at(),
        step.actor(),
        step.entity(),
        step.sequence(),
        event,
        step.before(),
        step.after(),
        step.cause(),
        step.from(),
        text,
        "");
  }

  private void fold(Step step) {
    first = first == null ? step : first;
    last = step;
    folded++;
  }

  private void show(Step step) {
    flush();
    List<String> lines = step.text().lines().toList();
    out.accept(
        lines.size() <= MAX_LINES || !step.problem().isEmpty()
            ? step
            : retold(
                step,
                step.event(),
                String.join("\n", lines.subList(0, MAX_LINES - 1))
                    + "\n(%d more lines)".formatted(lines.size() - MAX_LINES + 1)));
  }
}
