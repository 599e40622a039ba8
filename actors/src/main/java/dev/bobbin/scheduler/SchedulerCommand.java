package dev.bobbin.scheduler;

import dev.bobbin.app.Placement;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.entity.Command;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.node.NodeView;
import dev.bobbin.queue.Queues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the {@link Scheduler} can be told. */
public sealed interface SchedulerCommand extends Command {
  /**
   * From an attempt: what changed between two versions of its state, or all of that state.
   *
   * @param after the version that this continues; -1 if it is whole
   * @param lastOffer the latest offer that it has judged
   * @param requests these replace the scheduler's copies
   * @param blacklist null if unchanged
   */
  record UpdateAttempt(
      AttemptId id,
      long epoch,
      long after,
      long version,
      long lastOffer,
      String user,
      Placement placement,
      boolean wantsMaster,
      Map<RequestKey, Request> requests,
      @Nullable List<String> blacklist,
      List<Allocation> added,
      List<ContainerKey> removed,
      boolean settled)
      implements SchedulerCommand {}

  record RefreshOutlook(AttemptId id) implements SchedulerCommand {}

  record UpdateNode(NodeView view) implements SchedulerCommand {}

  /** From an application that is about to stamp collector data. */
  record GetEpoch(AppId app) implements SchedulerCommand {}

  record RemoveNode(String node) implements SchedulerCommand {}

  /** The answer to {@link Task.CallNodes}: these nodes will report. */
  record NodesCalled(List<String> nodes) implements SchedulerCommand {}

  record SetQueues(Queues queues) implements SchedulerCommand {}

  /**
   * Checks a submission against the queues and the nodes. Answered with {@link Placed}.
   *
   * @param priority null for the queue's default
   * @param lifetimeMs 0 for the queue's default
   */
  record PlaceApp(
      Caller caller,
      String queue,
      @Nullable Integer priority,
      List<Ask> masterAsks,
      @Nullable String label,
      long lifetimeMs)
      implements SchedulerCommand {}

  /** Checks that a queue can take a running attempt. Answered with {@link Placed}. */
  record CheckMove(Caller caller, AttemptId attempt, String queue) implements SchedulerCommand {}

  /** Answered with {@link Queues}. */
  record GetQueues() implements SchedulerCommand {}

  /** Answered with {@link ClusterView}. */
  record DescribeCluster(boolean withNodes, boolean withQueues) implements SchedulerCommand {}

  /** Answered with {@link Standings}, each with at most {@code maxWaits} reasons. */
  record Explain(List<AttemptId> attempts, int maxWaits) implements SchedulerCommand {}

  /** Answered with {@link Invariants.Violations}. */
  record CheckInvariants() implements SchedulerCommand {}

  record SchedulerTick() implements SchedulerCommand {}
}
