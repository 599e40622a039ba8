package dev.bobbin.node;

import static dev.bobbin.protocol.Address.to;

import dev.bobbin.engine.Decision;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Patience;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.Settled;
import dev.bobbin.protocol.NodeOrders;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a worker has said since it registered, and what it has yet to hear. None of it is journaled:
 * when it is lost, the worker is told to register again and repeats everything.
 */
final class WorkerSession {
  /** Applications say when they are over. In case that is lost, one of them is asked this often. */
  private static final long APP_CHECK_MS = 10_000;

  /** One list could be a late copy from before the container started. */
  private static final int LISTS_TO_PROVE_ABSENCE = 2;

  private final NodeId node;
  private final Set<ContainerKey> unreportedStarts = new LinkedHashSet<>();
  private final Map<ContainerKey, Exit> unreportedExits = new LinkedHashMap<>();
  private final Set<ContainerKey> toStop = new LinkedHashSet<>();
  private final Set<ContainerKey> toForget = new LinkedHashSet<>();
  private final Set<AppId> toCleanUp = new LinkedHashSet<>();

  private final Map<ContainerKey, NodeCommand.Shrink> toShrink = new LinkedHashMap<>();

  /** Applications with files on the node, in the order in which they will be asked. */
  private final Set<AppId> apps = new LinkedHashSet<>();

  /** Containers that an attempt has asked about, and how many lists in a row have lacked each. */
  private final Map<ContainerKey, Integer> sought = new LinkedHashMap<>();

  /** The attempts repeat these to a new session, so they need no journal. */
  private final Map<AppId, CollectorData> collectors = new HashMap<>();

  private final Map<AppId, CollectorData> toAnnounce = new LinkedHashMap<>();

  private final Patience patience = new Patience();
  private long appCheckAt;
  private long lastStartAt;
  private Set<ContainerKey> running = Set.of();
  private NodeOrders lastOrders = NodeOrders.only(NodeOrders.Action.NORMAL, "");

  WorkerSession(NodeId node, List<AppId> knownApps) {
    this.node = node;
    apps.addAll(knownApps);
  }

  NodeOrders lastOrders() {
    return lastOrders;
  }

  boolean isEmpty() {
    return running.isEmpty() && unreportedExits.isEmpty() && apps.isEmpty() && toCleanUp.isEmpty();
  }

  /** When the worker last listed a container for the first time. */
  long lastStartAt() {
    return lastStartAt;
  }

  Set<AppId> apps() {
    return apps;
  }

  /** Whether the worker has listed the container before. */
  boolean knows(ContainerKey container) {
    return has(container) || toForget.contains(container);
  }

  /** Takes in the worker's containers, and passes on all that the attempts have not confirmed. */
  void observe(
      List<ContainerKey> nowRunning, List<Exit> ended, long now, Decision<NodeEvent> decision) {
    if (unreportedStarts.isEmpty() && unreportedExits.isEmpty()) {
      patience.restart(now);
    }
    List<ContainerKey> starts = new ArrayList<>();
    List<Exit> exits = new ArrayList<>();
    for (ContainerKey container : nowRunning) {
      if (!running.contains(container) && unreportedStarts.add(container)) {
        starts.add(container);
        apps.add(container.attempt().app());
      }
    }
    Set<ContainerKey> before = running;
    lastStartAt = starts.isEmpty() ? lastStartAt : now;
    running = nowRunning.isEmpty() ? Set.of() : new HashSet<>(nowRunning);
    for (Exit exit : ended) {
      if (!toForget.contains(exit.container())
          && unreportedExits.put(exit.container(), exit) == null) {
        exits.add(exit);
        lastStartAt = before.contains(exit.container()) ? lastStartAt : now;
        apps.add(exit.container().attempt().app());
      }
    }
    // The worker has acted on its last orders, so what it does not list was never started.
    for (ContainerKey stopped : lastOrders.stop()) {
      if (!running.contains(stopped)
          && !toForget.contains(stopped)
          && !unreportedExits.containsKey(stopped)) {
        Exit exit = new Exit(stopped, Exit.ABORTED, "The container was stopped before it started.");
        unreportedExits.put(stopped, exit);
        exits.add(exit);
      }
    }
    unreportedStarts.retainAll(running);
    if (patience.runsOut(now)) {
      report(unreportedStarts, unreportedExits.values(), decision);
    } else {
      report(starts, exits, decision);
    }
    reportAbsent(decision);
    if (now >= appCheckAt) {
      // Any of them may have ended while the worker was away.
      for (AppId app : apps.stream().limit(appCheckAt == 0 ? Long.MAX_VALUE : 1).toList()) {
        apps.remove(app);
        apps.add(app);
        decision.send(to(app), new AppCommand.HasFilesOn(node));
      }
      appCheckAt = now + APP_CHECK_MS;
    }
  }

  NodeOrders nextOrders() {
    int responseId = (lastOrders.responseId() + 1) & Integer.MAX_VALUE;
    toStop.removeIf(
        container -> unreportedExits.containsKey(container) || toForget.contains(container));
    lastOrders =
        new NodeOrders(
            NodeOrders.Action.NORMAL,
            "",
            responseId,
            List.copyOf(toStop),
            List.copyOf(toForget),
            List.copyOf(toCleanUp),
            List.copyOf(toShrink.values()),
            toAnnounce.isEmpty() ? Map.of() : new LinkedHashMap<>(toAnnounce));
    toAnnounce.clear();
    toShrink.clear();
    toStop.clear();
    toForget.clear();
    toCleanUp.clear();
    return lastOrders;
  }

  /** Takes the data if it is later than what is held. */
  void learn(AppId app, @Nullable CollectorData data) {
    if (data != null && CollectorData.happensBefore(collectors.get(app), data)) {
      collectors.put(app, data);
      toAnnounce.put(app, data);
    }
  }

  /** A late word about an application that is over must not be kept for ever. */
  void learnIfHere(AppId app, @Nullable CollectorData data) {
    if (apps.contains(app)) {
      learn(app, data);
    }
  }

  void settle(Settled settled) {
    if (!settled.running().isEmpty()) {
      learnIfHere(settled.running().get(0).attempt().app(), settled.collector());
    }

    settled.running().forEach(unreportedStarts::remove);
    for (ContainerKey container : settled.ended()) {
      if (unreportedExits.remove(container) != null) {
        toForget.add(container);
      }
    }
  }

  void stop(List<ContainerKey> containers) {
    toStop.addAll(containers);
  }

  void shrink(NodeCommand.Shrink shrink) {
    if (running.contains(shrink.container().id())) {
      toShrink.put(shrink.container().id(), shrink);
    }
  }

  void cleanUp(AppId app) {
    apps.remove(app);
    collectors.remove(app);
    toAnnounce.remove(app);
    toCleanUp.add(app);
  }

  void lookFor(List<ContainerKey> containers) {
    containers.stream()
        .filter(container -> !has(container))
        .forEach(container -> sought.putIfAbsent(container, 0));
  }

  private boolean has(ContainerKey container) {
    return running.contains(container) || unreportedExits.containsKey(container);
  }

  private void reportAbsent(Decision<NodeEvent> decision) {
    if (sought.isEmpty()) {
      return;
    }

    sought.keySet().removeIf(this::has);
    sought.replaceAll((container, lists) -> lists + 1);
    sought.forEach(
        (container, lists) -> {
          if (lists >= LISTS_TO_PROVE_ABSENCE) {
            decision.send(
                to(container.attempt()),
                new Observed(node, List.of(), List.of(), List.of(container)));
          }
        });
    sought.values().removeIf(lists -> lists >= LISTS_TO_PROVE_ABSENCE);
  }

  private void report(
      Collection<ContainerKey> starts, Collection<Exit> exits, Decision<NodeEvent> decision) {
    if (starts.isEmpty() && exits.isEmpty()) {
      return;
    }
    Map<AttemptId, Observed> byAttempt = new LinkedHashMap<>();
    Function<AttemptId, Observed> empty =
        unused -> new Observed(node, new ArrayList<>(), new ArrayList<>(), List.of());
    starts.forEach(
        container ->
            byAttempt.computeIfAbsent(container.attempt(), empty).running().add(container));
    Exit.bounded(exits, List.of())
        .forEach(
            exit -> byAttempt.computeIfAbsent(exit.container().attempt(), empty).ended().add(exit));
    byAttempt.forEach((attempt, news) -> decision.send(to(attempt), news));
  }
}
