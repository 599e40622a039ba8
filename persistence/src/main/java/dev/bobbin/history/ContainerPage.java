package dev.bobbin.history;

import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Some of an application's containers, ended or not.
 *
 * @param total how many match
 */
public record ContainerPage(long total, List<Row> containers) {
  public static final int MAX_ROWS = 1_000_000;
  private static final int DIAGNOSTICS_CHARS = 300;

  /** How a container stands. One that is {@code STOPPED} was ended on purpose. */
  public enum State {
    RUNNING,
    SUCCEEDED,
    FAILED,
    PREEMPTED,
    STOPPED
  }

  /** What to sort by. */
  public enum Order {
    ID,
    TASK,
    NODE,
    STATE,
    TIME,
    PEAK
  }

  /**
   * {@code task} is -1 outside {@code bobbin run}, {@code endedAt} 0 while it runs, and a figure of
   * use -1 if it is unknown.
   */
  public record Row(
      ContainerKey id,
      boolean master,
      int task,
      String node,
      State state,
      @Nullable Integer exitCode,
      long startedAt,
      long endedAt,
      long memoryMb,
      long vcores,
      long peakMb,
      long meanMb,
      long meanCpu,
      String diagnostics) {
    static Row of(Life life) {
      Exit exit = life.exit();
      Use use = life.use();
      State state =
          exit == null
              ? State.RUNNING
              : exit.status() == 0
                  ? State.SUCCEEDED
                  : life.failed()
                      ? State.FAILED
                      : life.wasPreempted() ? State.PREEMPTED : State.STOPPED;
      return new Row(
          life.allocation().id(),
          life.allocation().master(),
          life.task(),
          life.allocation().grant().node().toString(),
          state,
          exit == null ? null : exit.status(),
          life.since(),
          exit == null ? 0 : life.until(),
          life.size().memoryMb(),
          life.size().vcores(),
          use == null ? -1 : use.peakKb() >> 10,
          use == null ? -1 : use.meanKb() >> 10,
          use == null ? -1 : use.meanCpu(),
          exit == null ? "" : Diagnostics.start(exit.diagnostics().strip(), DIAGNOSTICS_CHARS));
    }
  }

  /**
   * Which to give. An empty set matches all.
   *
   * @param search a part of the id or of the node
   */
  public record Query(
      Set<String> states,
      Set<Integer> tasks,
      String search,
      Order order,
      boolean descending,
      int offset,
      int limit) {
    boolean matches(Row row) {
      return (states.isEmpty() || states.contains(row.state().name()))
          && (tasks.isEmpty() || tasks.contains(row.task()))
          && (search.isEmpty()
              || row.id().toString().contains(search)
              || row.node().contains(search));
    }

    Comparator<Row> comparator(long now) {
      Comparator<Row> byId =
          Comparator.<Row>comparingInt(row -> row.id().attempt().number())
              .thenComparingLong(row -> row.id().number());
      Comparator<Row> first =
          switch (order) {
            case ID -> byId;
            case TASK -> Comparator.comparingInt(Row::task);
            case NODE -> Comparator.comparing(Row::node);
            case STATE -> Comparator.comparing(Row::state);
            case TIME ->
                Comparator.comparingLong(
                    row -> (row.endedAt() == 0 ? now : row.endedAt()) - row.startedAt());
            case PEAK -> Comparator.comparingLong(Row::peakMb);
          };
      return (descending ? first.reversed() : first).thenComparing(byId);
    }
  }

  /** It holds no more rows than it skips and gives. */
  public static ContainerPage of(Database database, AppView app, Query query, long now) {
    Comparator<Row> order = query.comparator(now);
    PriorityQueue<Row> best = new PriorityQueue<>(order.reversed());
    long[] total = {0};
    Walk.through(
        database,
        app,
        now,
        new Walk.Listener() {
          @Override
          public void life(Life life) {
            Row row = Row.of(life);
            if (query.matches(row)) {
              total[0]++;
              best.add(row);
              if (best.size() > query.offset() + query.limit()) {
                best.remove();
              }
            }
          }
        });
    return new ContainerPage(total[0], best.stream().sorted(order).skip(query.offset()).toList());
  }
}
