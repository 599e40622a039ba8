package dev.bobbin.scheduler;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.simulation.Bench;

/** Request rows for a cluster with h1 and h2 in /r1, and h3 and h4 in /r2. */
final class Rows {
  private Rows() {}

  static Ask row(String name, int count) {
    return row(0, name, count, true);
  }

  static Ask strict(String name, int count) {
    return row(0, name, count, false);
  }

  static Ask row(long requestId, String name, int count, boolean relaxed) {
    return new Ask(
        new RequestKey(1, requestId),
        name,
        Ask.isHost(name) ? rackOf(name) : "",
        count,
        Bench.gb(1),
        relaxed,
        null);
  }

  static Ask labelled(String label, int count) {
    return new Ask(new RequestKey(1, 0), Ask.ANY, "", count, Bench.gb(1), true, label);
  }

  static String rackOf(String host) {
    return switch (host) {
      case "h1", "h2" -> "/r1";
      case "h3", "h4" -> "/r2";
      default -> "/default-rack";
    };
  }
}
