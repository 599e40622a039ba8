package dev.bobbin.node;

import dev.bobbin.entity.Command;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import java.util.List;

/** What a {@link NodeManager} can be told. */
public sealed interface NodeCommand extends Command {
  /** From the worker. Answered with {@link Done}. */
  record RegisterNode(NodeInfo info, List<ContainerKey> running, List<Exit> ended, List<AppId> apps)
      implements NodeCommand {}

  /** From the worker. Answered with {@link NodeOrders}. */
  record Heartbeat(
      int responseId, boolean healthy, String health, List<ContainerKey> running, List<Exit> ended)
      implements NodeCommand {}

  record UnregisterNode() implements NodeCommand {}

  /** Takes no new containers, and shuts the worker down once its work has ended or time is up. */
  record Drain(long timeoutMs) implements NodeCommand {}

  record CancelDrain() implements NodeCommand {}

  /** From an attempt: it has journaled what the node observed of these containers. */
  record Settled(List<ContainerKey> running, List<ContainerKey> ended) implements NodeCommand {}

  /** From an attempt, until it hears that they have ended. */
  record StopContainers(List<ContainerKey> containers) implements NodeCommand {}

  /** From an attempt: which of these does the node not have? */
  record VerifyContainers(List<ContainerKey> containers) implements NodeCommand {}

  /** From an application: its files on the node can go. */
  record CleanUpApp(AppId app) implements NodeCommand {}

  /** From the scheduler: it knows this view, and holds that many containers on the node. */
  record ViewNoted(NodeView view, int containers) implements NodeCommand {}

  record WakeNode() implements NodeCommand {}

  record NodeTick() implements NodeCommand {}
}
