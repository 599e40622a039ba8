package dev.bobbin.simulation;

import static dev.bobbin.protocol.Address.to;

import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Reply;
import dev.bobbin.model.StartBlame;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.Heartbeat;
import dev.bobbin.protocol.NodeCommand.RegisterNode;
import dev.bobbin.protocol.NodeOrders;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker that keeps to ResourceTracker, and whose containers are only entries in a map. */
public final class SimWorker {
  /** How a worker that is alive fails to start containers. */
  public enum Fault {
    NONE,
    NO_JDK,
    NO_ACCOUNT_FOR_ANN,
    BLOCKED_PORT,
    /** The job's own file is missing. */
    NO_FILE
  }

  private static final long GIVEN_BACK_MS = 6000;

  public final NodeInfo info;
  public Fault fault = Fault.NONE;
  public boolean healthy = true;

  /** When each running container started. */
  final Map<ContainerKey, Long> running = new LinkedHashMap<>();

  final Map<ContainerKey, Exit> ended = new LinkedHashMap<>();
  final Set<AppId> apps = new LinkedHashSet<>();
  final Map<AppId, CollectorData> collectors = new LinkedHashMap<>();
  Consumer<NodeOrders> beforeObeying = orders -> {};
  boolean up;
  boolean wasEverDown;
  long haltedAt;

  /** When its fault first met a container, or 0. */
  long firstFailedAt;

  private final World world;
  private final Set<ContainerKey> usedIds = new HashSet<>();
  private Set<ContainerKey> reportedEnds = Set.of();
  private @Nullable ContainerKey firstFailure;
  private int life;
  private int responseId;

  SimWorker(World world, NodeInfo info) {
    this.world = world;
    this.info = info;
  }

  public boolean isUp() {
    return up;
  }

  /** Its containers run on, and it adopts them at its next boot. */
  public void halt() {
    up = false;
    wasEverDown = true;
    haltedAt = world.now();
    life++;
  }

  public void boot() {
    if (!up) {
      up = true;
      register();
    }
  }

  /** Whether the container was started now. No id starts twice, or after an order to stop it. */
  boolean start(ContainerKey container, String user) {
    boolean fails = fails(user);
    if (fails && firstFailedAt == 0) {
      firstFailedAt = world.now();
      firstFailure = container;
    }
    if (fault == Fault.BLOCKED_PORT || !usedIds.add(container)) {
      return false;
    }
    if (fails) {
      String cause =
          switch (fault) {
            case NO_JDK -> StartBlame.MACHINE.diagnostics("There is no JDK.");
            case NO_ACCOUNT_FOR_ANN -> StartBlame.USER.diagnostics("There is no account ann.");
            default -> "A file is missing.";
          };
      ended.put(container, new Exit(container, Exit.INVALID, cause));
      return false;
    }
    running.put(container, world.now());
    apps.add(container.attempt().app());
    return true;
  }

  boolean fails(String user) {
    return fault != Fault.NONE && (fault != Fault.NO_ACCOUNT_FOR_ANN || user.equals("ann"));
  }

  boolean isReachable() {
    return up && fault != Fault.BLOCKED_PORT;
  }

  boolean has(ContainerKey container) {
    return running.containsKey(container) || ended.containsKey(container);
  }

  void exit(ContainerKey container, int status) {
    if (running.remove(container) != null) {
      ended.put(container, new Exit(container, status, ""));
    }
  }

  private void register() {
    call(
        new RegisterNode(
            info, List.copyOf(running.keySet()), List.copyOf(ended.values()), List.copyOf(apps)),
        reply -> {
          responseId = 0;
          reportedEnds = Set.of();
          collectors.keySet().retainAll(apps);
          beat();
        });
  }

  private void beat() {
    Set<ContainerKey> ends = Set.copyOf(ended.keySet());
    call(
        new Heartbeat(
            responseId,
            healthy,
            healthy ? "" : "disk failed",
            List.copyOf(running.keySet()),
            ended.values().stream()
                .filter(exit -> !reportedEnds.contains(exit.container()))
                .toList()),
        reply -> {
          reportedEnds = ends;
          obey((NodeOrders) reply);
        });
  }

  private void obey(NodeOrders orders) {
    switch (orders.action()) {
      case RESYNC -> register();
      case SHUTDOWN -> {
        List.copyOf(running.keySet()).forEach(container -> exit(container, Exit.KILLED_BY_MANAGER));
        halt();
      }
      case NORMAL -> {
        beforeObeying.accept(orders);
        responseId = orders.responseId();
        orders
            .collectors()
            .forEach(
                (app, data) ->
                    collectors.merge(
                        app,
                        data,
                        (known, offered) ->
                            CollectorData.happensBefore(known, offered) ? offered : known));
        for (ContainerKey container : orders.stop()) {
          usedIds.add(container);

          exit(container, Exit.KILLED_BY_MANAGER);
          // Nobody can tell that a port is blocked from a container that its master soon gives
          // back.
          firstFailedAt =
              fault == Fault.BLOCKED_PORT
                      && container.equals(firstFailure)
                      && world.now() - firstFailedAt < GIVEN_BACK_MS
                  ? 0
                  : firstFailedAt;
        }
        orders.forget().forEach(ended::remove);
        orders.cleanUp().forEach(apps::remove);
        orders.cleanUp().forEach(collectors::remove);
        int current = life;
        world.after(
            world.policy.heartbeatMs(),
            () -> {
              if (life == current) {
                beat();
              }
            });
      }
    }
  }

  private void call(NodeCommand command, Consumer<Reply> then) {
    int current = life;
    world.call(to(info.id()), command, () -> life == current, then);
  }
}
