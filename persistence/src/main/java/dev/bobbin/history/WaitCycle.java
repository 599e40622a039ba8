package dev.bobbin.history;

import com.google.common.base.Joiner;
import dev.bobbin.model.AppId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Finds applications that wait on each other, and on nobody who is free to end. */
public final class WaitCycle {
  private static final int MAX_FOLLOWED = 32;

  private WaitCycle() {}

  /**
   * A shortest way from the application back to itself, without that last step. Empty if there is
   * none.
   *
   * @param behind whom an application waits for; empty if it does not wait, or not for an
   *     application
   */
  public static List<AppId> through(AppId start, Function<AppId, List<AppId>> behind) {
    Map<AppId, AppId> reachedFrom = new HashMap<>();
    Deque<AppId> next = new ArrayDeque<>(List.of(start));
    while (!next.isEmpty()) {
      AppId app = next.remove();
      List<AppId> others = behind.apply(app);
      if (others.isEmpty() || reachedFrom.size() > MAX_FOLLOWED) {
        return List.of();
      }
      others.stream()
          .filter(other -> reachedFrom.putIfAbsent(other, app) == null && !other.equals(start))
          .forEach(next::add);
    }
    Deque<AppId> cycle = new ArrayDeque<>();
    for (AppId app = reachedFrom.get(start);
        app != null;
        app = app.equals(start) ? null : reachedFrom.get(app)) {
      cycle.addFirst(app);
    }
    return List.copyOf(cycle);
  }

  public static String describe(List<AppId> cycle) {
    return "These applications wait on each other: %s -> %s. Unless a container of theirs ends by itself, none goes on. Kill one, or make room."
        .formatted(Joiner.on(" -> ").join(cycle), cycle.get(0));
  }
}
