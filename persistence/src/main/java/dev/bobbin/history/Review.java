package dev.bobbin.history;

import com.google.common.collect.ImmutableMap;
import dev.bobbin.model.AppId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an application's history says of it, so far or in all. Each {@code text} is a sentence.
 *
 * @param waits the longest first
 * @param failure null if nothing has gone wrong
 * @param change null without an earlier run that succeeded
 * @param problems what could not be read
 */
public record Review(
    Times times,
    List<Delay> waits,
    @Nullable Failure failure,
    List<Fit> use,
    @Nullable Change change,
    List<String> problems) {
  /**
   * The parts add up to {@code totalMs}. Localizing is the master's, and counts as starting until
   * the master has ended.
   */
  public record Times(
      long totalMs,
      long queuedMs,
      long localizingMs,
      long startingMs,
      long runningMs,
      long waitingMs,
      String text) {
    /** In the order in which they come. */
    Map<String, Long> byName() {
      return ImmutableMap.of(
          "queued",
          queuedMs,
          "localizing",
          localizingMs,
          "starting",
          startingMs,
          "running",
          runningMs,
          "waiting for containers",
          waitingMs);
    }
  }

  /**
   * The time spent waiting for one reason, which may be {@code NOT_RECORDED}. {@code behind} has
   * those who caused most of it first.
   */
  public record Delay(boolean master, String reason, long ms, List<AppId> behind, String text) {}

  /**
   * The first real failure.
   *
   * @param container empty, like {@code node}, if it was no container's
   * @param file the log that {@code line} is from; empty for the diagnostics
   * @param memory null unless it was killed for its memory
   * @param count how many containers failed in all
   * @param badNode empty unless the failures gather on one
   */
  public record Failure(
      long at,
      String container,
      String node,
      int task,
      int status,
      String file,
      String line,
      @Nullable MemoryKill memory,
      long count,
      String badNode,
      String text) {}

  /** {@code peakMb} is -1 if the worker did not say. */
  public record MemoryKill(long peakMb, long limitMb, String setting) {}

  /**
   * What the containers of one role and size used. CPU is in cores, and -1 if unknown.
   *
   * @param advice the setting for {@code neededMb}; empty unless that is less than they had
   */
  public record Fit(
      String role,
      long containers,
      long memoryMb,
      long vcores,
      long peakMb,
      long meanMb,
      double peakCores,
      double meanCores,
      long neededMb,
      String advice,
      String text) {}

  /** {@code usual} is the run of median length among {@code runs} earlier ones. */
  public record Change(int runs, AppId usual, long usualMs, double factor, String text) {}
}
