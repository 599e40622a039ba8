package dev.bobbin.protocol;

import dev.bobbin.demand.Allocation;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link NodeManager} can be told. */
public sealed interface NodeCommand extends Command {
  /** From the worker. Answered with {@link Done}. */
  record RegisterNode(NodeInfo info, List<ContainerKey> running, List<Exit> ended, List<AppId> apps)
      implements NodeCommand {}

  /** From the worker. Answered with {@link NodeOrders}. */
  record Heartbeat(
      int responseId,
      boolean healthy,
      String health,
      List<ContainerKey> running,
      List<Exit> ended,
      Map<AppId, CollectorData> collectors)
      implements NodeCommand {
    /** From a worker without collectors of its own. */
    public Heartbeat(
        int responseId,
        boolean healthy,
        String health,
        List<ContainerKey> running,
        List<Exit> ended) {
      this(responseId, healthy, health, running, ended, Map.of());
    }
  }

  record UnregisterNode() implements NodeCommand {}

  /**
   * Takes no new containers, and shuts the worker down once its work has ended or time is up.
   * Answered with {@link Draining}.
   *
   * @param keepOut whether a worker that comes back stays out of service until the drain is
   *     cancelled
   */
  record Drain(long timeoutMs, boolean keepOut) implements NodeCommand {}

  /** Puts the node back in service, also if it is set aside. Answered with {@link Restored}. */
  record CancelDrain() implements NodeCommand {}

  /** Replaces the worker's own label from now on; empty for none. Answered with {@link Done}. */
  record Relabel(String label) implements NodeCommand {}

  /** Replaces the attributes that administrators have given. Answered with {@link Done}. */
  record SetAttributes(Map<String, String> attributes) implements NodeCommand {}

  /** Replaces what the worker offers from now on. Answered with {@link Done}. */
  record SetCapacity(Resources capacity) implements NodeCommand {}

  /** From an attempt: the worker could not start a container of this user, or of anybody. */
  record StartFailed(String user, String cause) implements NodeCommand {}

  /** From an attempt, when asked whose container has started. */
  record StartWorked(String user) implements NodeCommand {}

  /** From an attempt, now and then: these containers should have started by now. */
  record Unstarted(AttemptId attempt, List<ContainerKey> containers, boolean forMaster)
      implements NodeCommand {}

  /** From the prober. {@code failure} is empty if the worker's container port answered. */
  record Probed(String failure) implements NodeCommand {}

  /**
   * From an attempt: it has journaled what the node observed of these containers.
   *
   * @param collector where the samples of those that run go
   */
  record Settled(
      List<ContainerKey> running, List<ContainerKey> ended, @Nullable CollectorData collector)
      implements NodeCommand {}

  /** From an attempt, until it hears that they have ended. */
  record StopContainers(List<ContainerKey> containers) implements NodeCommand {}

  /**
   * From an attempt: are these lost with the node?
   *
   * @param due those that the worker must have by now. Only these are reported absent, since the
   *     answer for any other could be overtaken by its start.
   * @param collector as in {@link Settled}, in case word of a change was lost
   */
  record VerifyContainers(
      List<ContainerKey> containers, List<ContainerKey> due, @Nullable CollectorData collector)
      implements NodeCommand {}

  /** From an attempt, now and then for as long as the container runs at this decreased size. */
  record Shrink(Allocation container, String user) implements NodeCommand {}

  /** From an application: its files on the node can go. */
  record CleanUpApp(AppId app) implements NodeCommand {}

  /**
   * From the scheduler: it knows this view.
   *
   * @param containers how many the node may hold, with those that have no id yet
   * @param expected those that have one
   */
  record ViewNoted(NodeView view, int containers, List<Expected> expected) implements NodeCommand {
    /** {@code heir}: the number of the attempt that holds it, which may have inherited it. */
    public record Expected(ContainerKey container, int heir) {
      public AttemptId holder() {
        return container.attempt().app().attempt(heir);
      }
    }
  }

  /** From an attempt, until noted: its master's container has started here. */
  record MasterStarted(AttemptId attempt, String user) implements NodeCommand {}

  /**
   * From a collector, until noted. {@code data} is null if it has stopped, or serves a later
   * attempt.
   */
  record CollectorReported(AppId app, int attempt, @Nullable CollectorData data)
      implements NodeCommand {}

  /**
   * From an application or its attempt: the data that it holds, and the report that it has just
   * judged, if any.
   */
  record CollectorKnown(AppId app, @Nullable CollectorData data, @Nullable CollectorData answered)
      implements NodeCommand {}

  record WakeNode() implements NodeCommand {}

  record NodeTick() implements NodeCommand {}
}
