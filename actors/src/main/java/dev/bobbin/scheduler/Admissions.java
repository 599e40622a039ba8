package dev.bobbin.scheduler;

import dev.bobbin.engine.Decision;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Time;
import dev.bobbin.scheduler.SchedulerEvent.Admitted;
import dev.bobbin.scheduler.SchedulerEvent.Dismissed;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Journals which attempts the scheduler holds. It places nothing during a write, so in a rush one
 * write serves many. Until then a newcomer hears nothing, and a later scheduler would only ask one
 * that has left.
 */
final class Admissions {
  private static final long MAX_GAP_MS = 20;
  private static final long GAP_PER_EVENT_MS = 4;

  private final List<SchedulerEvent> unwritten = new ArrayList<>();
  private final Set<AttemptId> newcomers = new LinkedHashSet<>();
  private long writeAt;

  void admit(AttemptId id) {
    newcomers.add(id);
    unwritten.add(new Admitted(id));
  }

  void dismiss(AttemptId id) {
    newcomers.remove(id);
    unwritten.add(new Dismissed(id));
  }

  boolean isNew(AttemptId id) {
    return !newcomers.isEmpty() && newcomers.contains(id);
  }

  long dueAt() {
    return unwritten.isEmpty() ? Time.NEVER : writeAt;
  }

  /** Gives the attempts that this decision admits. */
  List<AttemptId> writeIfDue(Decision<SchedulerEvent> decision, long now) {
    if (now < dueAt()) {
      return List.of();
    }
    writeAt = now + Math.min(MAX_GAP_MS, GAP_PER_EVENT_MS * (unwritten.size() - 1));
    unwritten.forEach(decision::persist);
    unwritten.clear();
    List<AttemptId> admitted = List.copyOf(newcomers);
    newcomers.clear();
    return admitted;
  }
}
