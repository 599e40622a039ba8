package dev.bobbin.history;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How each task of a job of {@code bobbin run} stands. One that has never had a container is left
 * out.
 *
 * @param problems what could not be read
 */
public record TaskList(List<Task> tasks, List<String> problems) {
  /**
   * A task, by its latest container.
   *
   * @param failures how many of its {@code tries} were its own fault
   * @param ports on which it listens, if it runs and they were asked for
   */
  public record Task(
      int index,
      ContainerPage.State state,
      @Nullable Integer exitCode,
      int tries,
      int failures,
      ContainerKey container,
      String node,
      long startedAt,
      long endedAt,
      String diagnostics,
      List<Integer> ports) {
    public Task listeningOn(List<Integer> open) {
      return new Task(
          index,
          state,
          exitCode,
          tries,
          failures,
          container,
          node,
          startedAt,
          endedAt,
          diagnostics,
          open);
    }
  }

  public static TaskList of(Database database, AppView app, long now) {
    Map<Integer, Task> tasks = new TreeMap<>();
    Walk.End end =
        Walk.quickly(
            database,
            app,
            now,
            new Walk.Listener() {
              @Override
              public void life(Life life) {
                if (life.task() >= 0) {
                  ContainerPage.Row row = ContainerPage.Row.of(life);
                  boolean own =
                      life.failed()
                          && !life.wasLost()
                          && requireNonNull(life.exit()).status() != Exit.INVALID
                          && life.exit().status() != Exit.DISKS_FAILED;
                  tasks.merge(
                      life.task(),
                      new Task(
                          life.task(),
                          row.state(),
                          row.exitCode(),
                          1,
                          own ? 1 : 0,
                          row.id(),
                          row.node(),
                          row.startedAt(),
                          row.endedAt(),
                          row.diagnostics(),
                          List.of()),
                      TaskList::join);
                }
              }
            });
    return new TaskList(List.copyOf(tasks.values()), end.problems());
  }

  private static Task join(Task one, Task other) {
    Task last = other.startedAt() >= one.startedAt() ? other : one;
    return new Task(
        last.index(),
        last.state(),
        last.exitCode(),
        one.tries() + other.tries(),
        one.failures() + other.failures(),
        last.container(),
        last.node(),
        last.startedAt(),
        last.endedAt(),
        last.diagnostics(),
        List.of());
  }
}
