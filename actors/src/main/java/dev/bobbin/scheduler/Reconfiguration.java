package dev.bobbin.scheduler;

import dev.bobbin.engine.Decision;
import dev.bobbin.model.Refusal;
import dev.bobbin.placement.ledger.Ledger;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.SchedulerCommand.ChangeLabels;
import dev.bobbin.protocol.SchedulerCommand.EditQueues;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent.LabelsChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueueSourceChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueuesChanged;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What administrators change in the scheduler: its queues and its labels. */
final class Reconfiguration {
  private Reconfiguration() {}

  static void setQueues(
      SchedulerState state, Queues queues, Ledger ledger, Decision<SchedulerEvent> decision) {
    if (!queues.equals(state.queues)) {
      decision.persist(new QueuesChanged(queues));
      ledger.setQueues(queues);
    }
    decision.reply(new Done());
  }

  /** An edit that is made already is a repeat, whose answer was lost. */
  static void edit(
      SchedulerState state, EditQueues edit, Ledger ledger, Decision<SchedulerEvent> decision) {
    if (edit.source().version() == state.queueSource.version() + 1) {
      decision.persist(new QueueSourceChanged(edit.source()));
    } else if (!edit.source().equals(state.queueSource)) {
      decision.reply(
          Refusal.invalid(
              "Somebody else has just changed the queues. Look at them, and try again."));
      return;
    }
    setQueues(state, edit.queues(), ledger, decision);
  }

  static void changeLabels(
      SchedulerState state, ChangeLabels change, Decision<SchedulerEvent> decision) {
    Set<String> labels = new TreeSet<>(state.labels);
    labels.addAll(change.added());
    change.removed().forEach(labels::remove);
    decision.persist(new LabelsChanged(List.copyOf(labels))).reply(new Done());
  }
}
