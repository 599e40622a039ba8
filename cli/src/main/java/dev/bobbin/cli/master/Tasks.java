package dev.bobbin.cli.master;

import dev.bobbin.wire.TaskNotes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.jspecify.annotations.Nullable;

/** Tasks that do not depend on each other. */
final class Tasks implements Work {
  private static final int MAX_FAILURES_IN_SUMMARY = 10;

  private static final class Task {
    final int index;
    final Tries tries;
    @Nullable String launchError;

    /** When it may run again, or when it got its container. */
    long time;

    Task(int index, Tries tries) {
      this.index = index;
      this.tries = tries;
    }
  }

  private final int count;
  private final int retries;
  private final Consumer<String> notes;
  private final LongSupplier clock;
  private final Deque<Task> waiting = new ArrayDeque<>();
  private final PriorityQueue<Task> pausing =
      new PriorityQueue<>(Comparator.comparingLong(task -> task.time));
  private final Map<String, Task> running = new HashMap<>();
  private final List<String> firstFailures = new ArrayList<>();
  private int succeeded;
  private int failed;

  Tasks(List<Integer> indexes, int retries, Consumer<String> notes, LongSupplier clock) {
    this.retries = retries;
    this.notes = notes;
    this.clock = clock;
    count = indexes.size();
    indexes.forEach(index -> waiting.add(new Task(index, new Tries(retries, 0))));
  }

  @Override
  public void resume(List<TaskNotes.Earlier> earlier, Set<String> inherited) {
    Set<Integer> known = earlier.stream().map(TaskNotes.Earlier::task).collect(Collectors.toSet());
    waiting.removeIf(task -> known.contains(task.index));
    for (TaskNotes.Earlier past : earlier) {
      Task task = new Task(past.task(), new Tries(retries, past.failures()));
      if (past.succeeded() && retries != Tries.WITHOUT_END) {
        succeeded++;
      } else if (inherited.contains(past.running())) {
        running.put(past.running(), task);
      } else if (task.tries.areUsedUp()) {
        countFailure("Task %d failed under an earlier master.".formatted(task.index));
      } else {
        waiting.addFirst(task);
      }
    }
    notes.accept(
        "A new master has taken over: %d done, %d running."
            .formatted(succeeded + failed, running.size()));
  }

  @Override
  public int wanted() {
    while (!pausing.isEmpty() && pausing.element().time <= clock.getAsLong()) {
      waiting.addFirst(pausing.remove());
    }
    return waiting.size();
  }

  @Override
  public Map<String, Integer> assign(List<String> containers) {
    Map<String, Integer> assigned = new LinkedHashMap<>();
    for (String container : containers.subList(0, Math.min(containers.size(), waiting.size()))) {
      Task task = waiting.remove();
      task.launchError = null;
      task.time = clock.getAsLong();
      running.put(container, task);
      assigned.put(container, task.index);
    }
    return assigned;
  }

  @Override
  public boolean isRunning(String container) {
    return running.containsKey(container);
  }

  @Override
  public void launchFailed(String container, String error) {
    Task task = running.get(container);
    if (task != null) {
      task.launchError = error;
    }
  }

  @Override
  public void ended(String container, int exitStatus, String diagnostics) {
    Task task = running.remove(container);
    if (task == null) {
      return;
    }
    if (exitStatus == ContainerExitStatus.SUCCESS && retries != Tries.WITHOUT_END) {
      succeeded++;
      return;
    }
    Tries.Verdict verdict =
        task.tries.judge(exitStatus, diagnostics, task.launchError, clock.getAsLong() - task.time);
    String note = "Task %d (%s) %s".formatted(task.index, container, verdict.note());
    notes.accept(note);
    if (verdict.again()) {
      task.time = clock.getAsLong() + verdict.pauseMs();
      pausing.add(task);
    } else {
      countFailure(note);
    }
  }

  @Override
  public List<String> takeUnwanted() {
    return List.of();
  }

  @Override
  public void abandon(String why) {
    String note = "No container can be had: " + Tries.sentence(why);
    notes.accept(note);
    firstFailures.add(note);
    failed += waiting.size() + pausing.size();
    waiting.clear();
    pausing.clear();
  }

  @Override
  public boolean allEnded() {
    return succeeded + failed == count;
  }

  @Override
  public boolean allSucceeded() {
    return succeeded == count;
  }

  @Override
  public float progress() {
    return (float) (succeeded + failed) / count;
  }

  @Override
  public String summary() {
    return failed == 0
        ? ""
        : "%d of %d %s failed.\n%s"
            .formatted(
                failed, count, count == 1 ? "task" : "tasks", String.join("\n", firstFailures));
  }

  private void countFailure(String note) {
    if (failed++ < MAX_FAILURES_IN_SUMMARY) {
      firstFailures.add(note);
    }
  }
}
