package dev.bobbin.gateway.service.apps;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.protocol.AppPhase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * How many stored applications are in each state. The count runs over an index, and at most once a
 * second, however many monitors ask.
 */
public final class AppCounts {
  private final AppTable table;
  private final Supplier<Map<AppPhase, Long>> counts;

  private final Supplier<ListMultimap<String, AppTable.QueueCount>> byQueue;

  public AppCounts(AppTable table) {
    this.table = table;
    byQueue =
        Suppliers.memoizeWithExpiration(
            () -> underEachAncestor(table.countByQueue()), Duration.ofSeconds(3));
    counts =
        Suppliers.memoizeWithExpiration(
            () -> table.countByState(AppFilter.ALL), Duration.ofSeconds(1));
  }

  /** In a queue and those below it. No index serves this, so it may be three seconds old. */
  public long inQueue(String path, AppPhase... states) {
    return rows(path, states).mapToLong(AppTable.QueueCount::count).sum();
  }

  /** The users with an application that has not ended. */
  public long usersIn(String path) {
    return rows(path, AppPhase.ACCEPTED, AppPhase.RUNNING)
        .map(AppTable.QueueCount::user)
        .distinct()
        .count();
  }

  private Stream<AppTable.QueueCount> rows(String path, AppPhase... states) {
    return byQueue.get().get(path).stream().filter(row -> List.of(states).contains(row.state()));
  }

  private static ListMultimap<String, AppTable.QueueCount> underEachAncestor(
      List<AppTable.QueueCount> rows) {
    ImmutableListMultimap.Builder<String, AppTable.QueueCount> byPath =
        ImmutableListMultimap.builder();
    for (AppTable.QueueCount row : rows) {
      for (int end = row.queue().length(); end > 0; end = row.queue().lastIndexOf('.', end - 1)) {
        byPath.put(row.queue().substring(0, end), row);
      }
    }
    return byPath.build();
  }

  /** Has every state. */
  public Map<AppPhase, Long> byState() {
    return counts.get();
  }

  /** Counted afresh. Has every state. */
  public Map<AppPhase, Long> ofType(String type) {
    return table.countByState(AppFilter.ofType(type));
  }
}
