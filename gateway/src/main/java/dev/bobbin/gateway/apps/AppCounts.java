package dev.bobbin.gateway.apps;

import com.google.common.base.Suppliers;
import dev.bobbin.app.AppPhase;
import dev.bobbin.persistence.AppTable;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;

/**
 * How many stored applications are in each state. The count runs over an index, and at most once a
 * second, however many monitors ask.
 */
public final class AppCounts {
  private final Supplier<Map<AppPhase, Long>> counts;

  public AppCounts(AppTable table) {
    counts = Suppliers.memoizeWithExpiration(table::countByState, Duration.ofSeconds(1));
  }

  /** Has every state. */
  public Map<AppPhase, Long> byState() {
    return counts.get();
  }
}
