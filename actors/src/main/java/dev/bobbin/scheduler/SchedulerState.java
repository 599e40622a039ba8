package dev.bobbin.scheduler;

import dev.bobbin.engine.State;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent.Admitted;
import dev.bobbin.scheduler.SchedulerEvent.Dismissed;
import dev.bobbin.scheduler.SchedulerEvent.EpochStarted;
import dev.bobbin.scheduler.SchedulerEvent.LabelsChanged;
import dev.bobbin.scheduler.SchedulerEvent.LargestNodeChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueueSourceChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueuesChanged;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What the scheduler journals. The rest it learns again from attempts and nodes. */
public final class SchedulerState implements State<SchedulerEvent> {
  long epoch;
  @Nullable Policy policy;
  Queues queues = Queues.DEFAULT;
  QueueSource queueSource = QueueSource.NONE;
  Resources largestNode = Resources.NONE;
  List<String> labels = List.of();

  /** The attempts that may hold containers. */
  final SortedSet<AttemptId> admitted = new TreeSet<>();

  public Queues queues() {
    return queues;
  }

  /** Null in a history of format 1. */
  public @Nullable Policy policy() {
    return policy;
  }

  @Override
  public String summary() {
    return "epoch " + epoch;
  }

  @Override
  public void apply(SchedulerEvent event, long at) {
    if (event instanceof EpochStarted started) {
      epoch = started.epoch();
    } else if (event instanceof SchedulerEvent.PolicyChanged changed) {
      policy = changed.policy();
    } else if (event instanceof QueuesChanged changed) {
      queues = changed.queues();
    } else if (event instanceof LargestNodeChanged changed) {
      largestNode = changed.size();
    } else if (event instanceof QueueSourceChanged changed) {
      queueSource = changed.source();
    } else if (event instanceof LabelsChanged changed) {
      labels = changed.labels();
    } else if (event instanceof Admitted admission) {
      admitted.add(admission.attempt());
    } else if (event instanceof Dismissed dismissal) {
      admitted.remove(dismissal.attempt());
    } else {
      throw new Unhandled(event);
    }
  }
}
