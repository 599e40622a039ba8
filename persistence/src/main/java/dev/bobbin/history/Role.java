package dev.bobbin.history;

import dev.bobbin.demand.Allocation;
import java.util.Locale;

/**
 * What a container is to its framework, and how that framework sizes it.
 *
 * @param setting formatted with megabytes; empty if the framework is not known
 * @param overhead the setting to raise after a kill, if that is another
 */
public record Role(String name, String setting, String overhead) {
  private static final int MAPREDUCE_REDUCE = 10;
  private static final long SPARK_LEAST_OVERHEAD_MB = 384;
  private static final long SPARK_LEAST_HEAP_MB = 512;

  public static Role of(String applicationType, Allocation container) {
    boolean master = container.master();
    return switch (applicationType.toUpperCase(Locale.ROOT)) {
      case "SPARK" ->
          master
              ? new Role("driver", "spark.driver.memory=%dm", "spark.driver.memoryOverhead")
              : new Role("executor", "spark.executor.memory=%dm", "spark.executor.memoryOverhead");
      case "MAPREDUCE" ->
          master
              ? plain("master", "yarn.app.mapreduce.am.resource.mb=%d")
              : container.grant().key().priority() == MAPREDUCE_REDUCE
                  ? plain("reduce", "mapreduce.reduce.memory.mb=%d")
                  : plain("map", "mapreduce.map.memory.mb=%d");
      case "TEZ" ->
          master
              ? plain("master", "tez.am.resource.memory.mb=%d")
              : plain("task", "tez.task.resource.memory.mb=%d");
      case "APACHE FLINK" ->
          master
              ? plain("JobManager", "jobmanager.memory.process.size=%dm")
              : plain("TaskManager", "taskmanager.memory.process.size=%dm");
      case "BOBBIN" -> master ? plain("master", "") : plain("task", "--memory %dm");
      default -> plain(master ? "master" : "task", "");
    };
  }

  /** What to set for containers of this size. Empty if nothing is known. */
  String advice(long containerMb) {
    // Spark adds a tenth to what is set.
    return setting.isEmpty()
        ? ""
        : setting.formatted(
            !setting.startsWith("spark.")
                ? containerMb
                : Math.max(
                    SPARK_LEAST_HEAP_MB,
                    Math.min(containerMb - SPARK_LEAST_OVERHEAD_MB, containerMb * 10 / 11)));
  }

  private static Role plain(String name, String setting) {
    return new Role(name, setting, setting.replaceFirst("[= ].*", ""));
  }
}
