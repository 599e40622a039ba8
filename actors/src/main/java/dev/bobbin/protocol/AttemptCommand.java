package dev.bobbin.protocol;

import dev.bobbin.demand.Allowance;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.plan.Wait;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What an {@link RMAppAttempt} can be told. */
public sealed interface AttemptCommand extends Command {
  /**
   * From the application: starts the attempt, steers it, and acknowledges its reports.
   *
   * @param spec present until the attempt has reported
   * @param epoch one that a scheduler has had, or 0
   */
  record Direct(
      @Nullable AttemptSpec spec,
      QueuePosition placement,
      int moves,
      int notedRevision,
      Fate fate,
      String reason,
      long epoch)
      implements AttemptCommand {}

  /**
   * From the master. Answered with {@link Registration}.
   *
   * @param call tells a repeat of one call from a second call
   */
  record RegisterMaster(MasterAddress address, String call, int nodeKeyId, List<Placing> placings)
      implements AttemptCommand {
    public RegisterMaster(MasterAddress address, String call, int nodeKeyId) {
      this(address, call, nodeKeyId, List.of());
    }
  }

  /**
   * From the master. Answered with {@link Delivery}.
   *
   * @param nodeKeyId the key that signs NM tokens now
   * @param tasks by the number of its container, each task that the master is about to start
   */
  record Allocate(
      int responseId,
      float progress,
      List<Ask> asks,
      List<ContainerKey> releases,
      List<Resize> resizes,
      List<String> blacklisted,
      List<String> unblacklisted,
      String trackingUrl,
      int nodeKeyId,
      Map<Long, Integer> tasks,
      Map<RequestKey, Placing> placings)
      implements AttemptCommand {
    private static final int MAX_ROWS = 100_000;
    private static final int MAX_BYTES = 8 << 20;

    /** A call with rows alone. */
    public Allocate(
        int responseId,
        float progress,
        List<Ask> asks,
        List<ContainerKey> releases,
        List<Resize> resizes,
        List<String> blacklisted,
        List<String> unblacklisted,
        String trackingUrl,
        int nodeKeyId) {
      this(
          responseId,
          progress,
          asks,
          releases,
          resizes,
          blacklisted,
          unblacklisted,
          trackingUrl,
          nodeKeyId,
          Map.of(),
          Map.of());
    }

    /** Checks a call's size, before any work is spent on it. {@code rows}: in all its lists. */
    public static Optional<Refusal> checkSize(int rows, int bytes) {
      return rows <= MAX_ROWS && bytes <= MAX_BYTES
          ? Optional.empty()
          : Optional.of(
              new Refusal(
                  Refusal.Kind.BAD_SIZE,
                  "One allocate call has %d %s, over the limit of %d. Spread them over several calls."
                      .formatted(
                          rows > MAX_ROWS ? rows : bytes,
                          rows > MAX_ROWS ? "rows" : "bytes",
                          rows > MAX_ROWS ? MAX_ROWS : MAX_BYTES)));
    }

    @Override
    public int rows() {
      return asks.size()
          + releases.size()
          + resizes.size()
          + blacklisted.size()
          + unblacklisted.size();
    }

    public Allocate withoutChanges() {
      return new Allocate(
          responseId,
          progress,
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          "",
          nodeKeyId);
    }
  }

  /** An allocate call that its gateway has repeated at the request of this {@code session}. */
  record ConfirmedAllocate(Allocate call, long session) implements AttemptCommand {}

  record UnregisterMaster(Outcome.FinalStatus status, String diagnostics, String trackingUrl)
      implements AttemptCommand {}

  record FailAttempt(String diagnostics) implements AttemptCommand {}

  /** From the scheduler, until a report answers it. */
  record Offer(long epoch, long number, List<Grant> grants) implements AttemptCommand {}

  /**
   * From the scheduler: acknowledges reports, and says how the attempt stands.
   *
   * @param version the latest report that it holds, or -1 to ask for a whole one
   * @param clusterNodes all that have not left, or -1 while the scheduler does not know
   * @param warned containers that will be preempted unless the master frees them
   * @param doomed those whose time is up
   */
  record Outlook(
      long epoch,
      long version,
      Allowance allowance,
      Resources headroom,
      int clusterNodes,
      List<ContainerKey> warned,
      List<ContainerKey> doomed)
      implements AttemptCommand {
    /** For an attempt that the scheduler has no copy of. */
    public static Outlook bare(long epoch, long version) {
      return new Outlook(
          epoch,
          version,
          new Allowance("", Resources.NONE, List.of(), ""),
          Resources.NONE,
          -1,
          List.of(),
          List.of());
    }
  }

  /** From the scheduler, now and then while a request waits for a new reason. */
  record WaitExplained(Wait.Reason reason, String limit, List<AppId> behind)
      implements AttemptCommand {}

  /** From the scheduler: the node's state has changed. */
  record NodeChanged(NodeView node) implements AttemptCommand {}

  /**
   * From a node: the scheduler counts these containers there, and its worker does not list them.
   */
  record Lacking(NodeId node, List<ContainerKey> containers) implements AttemptCommand {}

  /** From a node, until settled. {@code absent} containers are unknown to its worker. */
  record Observed(
      NodeId node, List<ContainerKey> running, List<Exit> ended, List<ContainerKey> absent)
      implements AttemptCommand {}

  /** From the scheduler: asked for room for {@code needed} rows, it allows this many. */
  record RowsAllowed(long needed, long allowed) implements AttemptCommand {}

  /** From a node whose worker cannot be reached, and does not have these containers. */
  record CannotStart(List<ContainerKey> containers, String cause) implements AttemptCommand {}

  /** From a node that is set aside: one of this attempt's containers has started there. */
  record StartSeen(NodeId node) implements AttemptCommand {}

  /** From the launcher. {@code failure} is empty if the worker took the container. */
  record LaunchAnswered(String failure) implements AttemptCommand {}

  /** Answered with {@link AttemptView}, which lists containers and nodes only if asked to. */
  record DescribeAttempt(boolean withContainers) implements AttemptCommand {}

  /** From the application, until delivered. */
  record CollectorIs(CollectorData data) implements AttemptCommand {}

  /** From the master's node, which now sees to the collector. */
  record MasterNoted() implements AttemptCommand {}

  record WakeAttempt() implements AttemptCommand {}

  record AttemptTick() implements AttemptCommand {}
}
