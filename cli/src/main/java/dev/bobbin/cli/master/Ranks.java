package dev.bobbin.cli.master;

import dev.bobbin.wire.TaskNotes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;

/** The tasks of a gang. They start together, and if one fails, all stop and all are tried again. */
final class Ranks implements Work {
  private final int count;
  private final int retries;
  private final Consumer<String> notes;
  private final LongSupplier clock;
  private final Map<String, Integer> running = new HashMap<>();
  private final Map<String, String> launchErrors = new HashMap<>();
  private final List<String> unwanted = new ArrayList<>();
  private Tries tries;
  private int succeeded;
  private boolean stopping;
  private long dueAt = Long.MIN_VALUE;
  private String failure = "";

  Ranks(int count, int retries, Consumer<String> notes, LongSupplier clock) {
    this.count = count;
    this.retries = retries;
    this.notes = notes;
    this.clock = clock;
    tries = new Tries(retries, 0);
  }

  @Override
  public void resume(List<TaskNotes.Earlier> earlier, Set<String> inherited) {
    if (earlier.isEmpty()) {
      return;
    }
    boolean whole =
        earlier.size() == count
            && earlier.stream()
                .allMatch(rank -> rank.succeeded() || inherited.contains(rank.running()));
    // Several ranks may have failed in one round, which is one failure of the gang.
    tries =
        new Tries(
            retries,
            Math.min(
                earlier.get(0).tries() - (whole ? 1 : 0),
                earlier.stream().mapToInt(TaskNotes.Earlier::failures).sum()));
    earlier.stream()
        .filter(rank -> inherited.contains(rank.running()))
        .forEach(rank -> running.put(rank.running(), rank.task()));
    if (whole) {
      succeeded = count - running.size();
      notes.accept(
          "A new master has taken over: %d done, %d running.".formatted(succeeded, running.size()));
    } else {
      failure = tries.areUsedUp() ? "A rank failed under an earlier master." : "";
      notes.accept("A new master has taken over, and the gang is no longer whole.");
      stopAll();
    }
  }

  @Override
  public int wanted() {
    return running.isEmpty() && !allEnded() && clock.getAsLong() >= dueAt ? count : 0;
  }

  /**
   * Fewer come only if a node is lost on the way. Keeping those could deadlock with another gang.
   */
  @Override
  public Map<String, Integer> assign(List<String> containers) {
    Map<String, Integer> assigned = new LinkedHashMap<>();
    if (wanted() == count && containers.size() >= count) {
      IntStream.range(0, count).forEach(rank -> assigned.put(containers.get(rank), rank));
      running.putAll(assigned);
      launchErrors.clear();
      stopping = false;
    }
    return assigned;
  }

  @Override
  public boolean isRunning(String container) {
    return running.containsKey(container);
  }

  @Override
  public void launchFailed(String container, String error) {
    launchErrors.put(container, error);
  }

  @Override
  public void ended(String container, int exitStatus, String diagnostics) {
    Integer rank = running.remove(container);
    if (rank == null || stopping) {
      return;
    }
    if (exitStatus == ContainerExitStatus.SUCCESS) {
      succeeded++;
      return;
    }
    Tries.Verdict verdict = tries.judge(exitStatus, diagnostics, launchErrors.get(container), 0);
    String note = "Rank %d (%s) %s".formatted(rank, container, verdict.note());
    notes.accept(note + (running.isEmpty() ? "" : " The other ranks stop."));
    failure = verdict.again() ? "" : note;
    dueAt = clock.getAsLong() + verdict.pauseMs();
    stopAll();
  }

  @Override
  public List<String> takeUnwanted() {
    List<String> taken = List.copyOf(unwanted);
    unwanted.clear();
    return taken;
  }

  @Override
  public void abandon(String why) {
    failure = "No container can be had: " + Tries.sentence(why);
    notes.accept(failure);
  }

  @Override
  public boolean allEnded() {
    return allSucceeded() || (!failure.isEmpty() && running.isEmpty());
  }

  @Override
  public boolean allSucceeded() {
    return succeeded == count;
  }

  @Override
  public float progress() {
    return (float) succeeded / count;
  }

  @Override
  public String summary() {
    return failure.isEmpty() ? "" : "The gang of %d failed.\n%s".formatted(count, failure);
  }

  private void stopAll() {
    stopping = true;
    succeeded = 0;
    unwanted.addAll(running.keySet());
  }
}
