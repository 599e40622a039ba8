package dev.bobbin.protocol;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Progress;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.queue.Queues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the {@link Scheduler} can be told. */
public sealed interface SchedulerCommand extends Command {
  /**
   * From an attempt: what changed between two versions of its state, or all of that state. A large
   * report comes in several {@code parts}.
   */
  record UpdateAttempt(AttemptId id, Header header, int part, int parts, Body body)
      implements SchedulerCommand {
    public static final long WHOLE = -1;

    /** It has every container, and no request. */
    public static final long BY_STAND_IN = -2;

    /**
     * What every part repeats.
     *
     * @param after the version that this continues, or {@link #WHOLE} or {@link #BY_STAND_IN}
     * @param lastOffer the latest offer that it has judged
     * @param progress null if the last one that it sent still serves
     */
    public record Header(
        long epoch,
        long after,
        long version,
        long lastOffer,
        Profile profile,
        Stage stage,
        @Nullable Progress progress) {}

    /**
     * Who it is.
     *
     * @param home the partition in which its application is counted
     * @param avoid nodes that are its last resort, and until {@code avoidFirmlyUntil} not even that
     * @param rows how many it holds, or has leave to
     */
    public record Profile(
        String user,
        QueuePosition placement,
        String home,
        List<NodeId> avoid,
        long avoidFirmlyUntil,
        long rows,
        Terms terms,
        Map<RequestKey, Placing> placings) {
      public static final Profile NONE =
          new Profile("", new QueuePosition("", 0), "", List.of(), 0, 0, Terms.NONE, Map.of());
    }

    /** How far it has come. One that has settled holds no container. */
    public enum Stage {
      WANTS_MASTER,
      RUNNING,
      ENDED,
      SETTLED
    }

    /**
     * What it wants and holds.
     *
     * @param requests these replace the scheduler's copies
     * @param blacklist null if unchanged
     */
    public record Body(
        Map<RequestKey, Request> requests,
        @Nullable List<String> blacklist,
        List<Allocation> added,
        List<ContainerKey> removed) {}
  }

  /** From an attempt whose master's call waits for the answer. */
  record RequestRows(AttemptId id, long needed) implements SchedulerCommand {}

  record RefreshOutlook(AttemptId id, @Nullable Progress progress) implements SchedulerCommand {}

  record UpdateNode(NodeView view) implements SchedulerCommand {}

  /** From an application that is about to stamp collector data. */
  record GetEpoch(AppId app) implements SchedulerCommand {}

  record RemoveNode(NodeId node) implements SchedulerCommand {}

  /** The answer to {@link Task.CallNodes}: these nodes will report. */
  record NodesCalled(List<NodeId> nodes) implements SchedulerCommand {}

  record SetQueues(Queues queues) implements SchedulerCommand {}

  /**
   * Sets the queues, and keeps what they were read from. Refused unless its version is the next.
   */
  record EditQueues(QueueSource source, Queues queues) implements SchedulerCommand {}

  /** Answered with {@link QueueSource}. */
  record GetQueueSource() implements SchedulerCommand {}

  /** Changes the labels that administrators have declared. Answered with {@link Done}. */
  record ChangeLabels(List<String> added, List<String> removed) implements SchedulerCommand {}

  /**
   * Checks a submission against the queues and the nodes. Answered with {@link Placed}.
   *
   * @param priority null for the queue's default
   * @param lifetimeMs 0 for the queue's default
   */
  record PlaceApp(
      Caller caller,
      String queue,
      String name,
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
