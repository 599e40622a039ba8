package dev.bobbin.history;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.model.Policy;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Kind;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent;
import dev.bobbin.scheduler.SchedulerState;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The queues and the settings that the scheduler has had. */
public final class SchedulerPast {
  private static final String JOURNAL =
      JournalReader.persistenceId(Kind.SCHEDULER.name(), Address.SCHEDULER.id());

  private SchedulerPast() {}

  /** The latest, or the defaults for a history that no manager of this release has added to. */
  public static Policy policy(Database database) {
    JournalReader journal = new JournalReader(database);

    long snapshot = journal.snapshots(JOURNAL).stream().max(Long::compare).orElse(0L);
    // The latest snapshot saves going through every admission before it.
    Policy saved = saved(journal, snapshot).map(SchedulerState::policy).orElse(null);
    return journal.ofType(JOURNAL, "scheduler/PolicyChanged", saved == null ? 0 : snapshot).stream()
        .map(entry -> entry.journaled().event())
        .filter(SchedulerEvent.PolicyChanged.class::isInstance)
        .map(event -> ((SchedulerEvent.PolicyChanged) event).policy())
        .reduce((earlier, later) -> later)
        .orElse(requireNonNullElse(saved, Policy.DEFAULT));
  }

  /** By the time from which each held. The first is from 0. */
  public static NavigableMap<Long, Queues> queues(Database database) {
    JournalReader journal = new JournalReader(database);
    // The retention cuts the journal at a snapshot.
    long first =
        journal.events(JOURNAL, 0, 1).stream()
            .mapToLong(JournalReader.Entry::sequence)
            .findFirst()
            .orElse(1);
    NavigableMap<Long, Queues> queues =
        new TreeMap<>(
            Map.of(0L, saved(journal, first).map(SchedulerState::queues).orElse(Queues.DEFAULT)));
    for (JournalReader.Entry entry : journal.ofType(JOURNAL, "scheduler/QueuesChanged", 0)) {
      if (entry.journaled().event() instanceof SchedulerEvent.QueuesChanged changed) {
        queues.put(entry.journaled().at(), changed.queues());
      }
    }
    return queues;
  }

  private static Optional<SchedulerState> saved(JournalReader journal, long sequence) {
    return journal
        .snapshot(JOURNAL, sequence)
        .filter(SchedulerState.class::isInstance)
        .map(SchedulerState.class::cast);
  }
}
