package dev.bobbin.scheduler;

import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.queue.Queues;
import java.util.List;

/** The stored history of the scheduler. */
public sealed interface SchedulerEvent {
  record EpochStarted(long epoch) implements SchedulerEvent {}

  /** The settings of the manager that hosts it, which a what-if must follow. */
  record PolicyChanged(Policy policy) implements SchedulerEvent {}

  record QueuesChanged(Queues queues) implements SchedulerEvent {}

  record QueueSourceChanged(QueueSource source) implements SchedulerEvent {}

  record LabelsChanged(List<String> labels) implements SchedulerEvent {}

  /** The most of each resource that any node has. */
  record LargestNodeChanged(Resources size) implements SchedulerEvent {}

  record Admitted(AttemptId attempt) implements SchedulerEvent {}

  record Dismissed(AttemptId attempt) implements SchedulerEvent {}
}
