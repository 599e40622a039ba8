package dev.bobbin.attempt;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import java.util.List;
import java.util.Map;

/** The stored history of an attempt. */
public sealed interface AttemptEvent {
  record AttemptStarted(AttemptSpec spec, QueuePosition placement, int moves)
      implements AttemptEvent {}

  record AttemptMoved(QueuePosition placement, int moves) implements AttemptEvent {}

  /** From here on, grants of older epochs are refused. */
  record Synced(long epoch) implements AttemptEvent {}

  /**
   * {@code delivered}: they joined the reply to the last allocate call, which was held for them.
   */
  record Granted(long offer, List<Allocation> containers, boolean delivered)
      implements AttemptEvent {}

  record GrowthAsked(ContainerKey container, Resources size) implements AttemptEvent {}

  record ContainerResized(Allocation container, boolean increase) implements AttemptEvent {}

  record MasterLaunched() implements AttemptEvent {}

  /** {@code maximum}: the largest container that the master was told it may ask for. */
  record MasterRegistered(MasterAddress address, Resources maximum) implements AttemptEvent {}

  /** An allocate call. Its reply carried every container and exit not yet delivered. */
  record Allocated(
      int responseId, List<Ask> asks, List<String> blacklisted, List<String> unblacklisted)
      implements AttemptEvent {}

  /** These requests have long been met or cancelled. It keeps only which keys were explicit. */
  record RequestsForgotten(List<RequestKey> keys) implements AttemptEvent {}

  record ContainersStopping(List<Exit> stops) implements AttemptEvent {}

  record ContainersChanged(List<ContainerKey> running, List<Exit> ended) implements AttemptEvent {}

  /**
   * Why its first unmet request waits. That holds until the next of these, or until none is unmet.
   */
  record WaitChanged(Wait.Reason reason, String limit, List<AppId> behind)
      implements AttemptEvent {}

  /**
   * The master of {@code bobbin run} is about to start each task in the container of that number.
   */
  record TasksAssigned(List<Long> containers, List<Integer> tasks) implements AttemptEvent {}

  /**
   * The tags and constraints of these requests from now on. Those of requests with nothing left are
   * dropped.
   */
  record Constrained(Map<RequestKey, Placing> placings) implements AttemptEvent {}

  /** Constraints for every later request that has the same tags, and none of its own. */
  record ConstraintsRegistered(List<Placing> placings) implements AttemptEvent {}

  record CollectorChanged(CollectorData data) implements AttemptEvent {}

  record TrackingUrlChanged(String trackingUrl) implements AttemptEvent {}

  record AttemptEnded(Outcome outcome) implements AttemptEvent {}

  /** The surviving containers now belong to the next attempt. */
  record HandedOver() implements AttemptEvent {}
}
