package dev.bobbin.bench;

import java.util.Map;

/** Who serves, and with which settings beyond the defaults. */
enum Contender {
  BOBBIN(Map.of()),
  STOCK_DEFAULTS(Map.of()),
  STOCK_SYNCHRONOUS(
      Map.of(
          "yarn.scheduler.capacity.schedule-asynchronously.enable", "false",
          "yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments", "-1",
          "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments", "1000000"));

  @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
  final Map<String, String> settings;

  Contender(Map<String, String> settings) {
    this.settings = settings;
  }
}
