package dev.bobbin.scheduler;

import dev.bobbin.model.AttemptId;
import dev.bobbin.queue.Queues;

/** The stored history of the scheduler. */
public sealed interface SchedulerEvent {
  record EpochStarted(long epoch) implements SchedulerEvent {}

  record QueuesChanged(Queues queues) implements SchedulerEvent {}

  record Admitted(AttemptId attempt) implements SchedulerEvent {}

  record Dismissed(AttemptId attempt) implements SchedulerEvent {}
}
