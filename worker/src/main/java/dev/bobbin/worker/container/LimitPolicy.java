package dev.bobbin.worker.container;

import dev.bobbin.settings.Settings;

/** The operator's choices about what containers may use. */
public record LimitPolicy(boolean limitsMemory, int maxProcesses) {
  static final String PROCESSES_KEY = "bobbin.worker.max-processes";
  private static final int MOST_IN_LINUX = 1 << 22;

  public static LimitPolicy of(Settings settings) {
    return new LimitPolicy(
        settings.flag("yarn.nodemanager.pmem-check-enabled", true),
        (int) settings.number(PROCESSES_KEY, 10_000, 1, MOST_IN_LINUX));
  }
}
