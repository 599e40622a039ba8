package dev.bobbin.history;

import com.google.common.base.Joiner;
import dev.bobbin.attempt.AttemptEvent.WaitChanged;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Words;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Adds up where an application's time went. */
final class TimeSpent implements Walk.Listener {
  private static final String NOT_RECORDED = "NOT_RECORDED";
  private static final int MAX_NAMED = 3;

  /** Every request waits for a moment, which has no reason. */
  private static final long WORTH_A_LINE_MS = 1000;

  private record Cause(boolean master, String reason) {}

  private static final class Sum {
    final Map<AppId, Long> behind = new TreeMap<>();
    long ms;
    long longestMs;
    String limit = "its reason was not recorded.";
  }

  private final Map<Stage, Long> byStage = new EnumMap<>(Stage.class);
  private final Map<Cause, Sum> waits = new LinkedHashMap<>();
  private long localizingMs;

  @Override
  public void stretch(Stage stage, long from, long to, @Nullable WaitChanged why) {
    long ms = to - from;
    byStage.merge(stage, ms, Long::sum);
    if (stage.isAWait() && (why != null || ms >= WORTH_A_LINE_MS)) {
      Sum sum =
          waits.computeIfAbsent(
              new Cause(stage == Stage.QUEUED, why == null ? NOT_RECORDED : why.reason().name()),
              unused -> new Sum());
      sum.ms += ms;
      if (why != null) {
        why.behind().forEach(app -> sum.behind.merge(app, ms, Long::sum));
        sum.limit = ms > sum.longestMs ? why.limit() : sum.limit;
        sum.longestMs = Math.max(sum.longestMs, ms);
      }
    }
  }

  @Override
  public void life(Life life) {
    localizingMs += life.use() == null ? 0 : life.use().localizingMs();
  }

  Review.Times times() {
    long localizing = Math.min(localizingMs, of(Stage.STARTING));
    long total = byStage.values().stream().mapToLong(Long::longValue).sum();
    Function<String, Review.Times> times =
        text ->
            new Review.Times(
                total,
                of(Stage.QUEUED),
                localizing,
                of(Stage.STARTING) - localizing,
                of(Stage.RUNNING),
                of(Stage.WAITING),
                text);
    StringJoiner parts =
        new StringJoiner(", ", Words.duration(total) + ": ", ".")
            .setEmptyValue(Words.duration(total) + ".");
    times
        .apply("")
        .byName()
        .forEach(
            (name, ms) -> {
              if (ms >= 50) {
                parts.add(name + " " + Words.duration(ms));
              }
            });
    return times.apply(parts.toString());
  }

  List<Review.Delay> waits() {
    return waits.entrySet().stream()
        .map(entry -> delay(entry.getKey(), entry.getValue()))
        .sorted(Comparator.comparingLong(delay -> -delay.ms()))
        .toList();
  }

  private static Review.Delay delay(Cause cause, Sum sum) {
    List<AppId> behind =
        sum.behind.entrySet().stream()
            .sorted(Comparator.comparingLong(entry -> -entry.getValue()))
            .limit(MAX_NAMED)
            .map(Map.Entry::getKey)
            .toList();
    return new Review.Delay(
        cause.master(),
        cause.reason(),
        sum.ms,
        behind,
        "%s for %s: %s%s"
            .formatted(
                Words.duration(sum.ms),
                cause.master() ? "its master" : "containers",
                sum.limit,
                behind.isEmpty()
                    ? ""
                    : " It was behind %s.".formatted(Joiner.on(", ").join(behind))));
  }

  private long of(Stage stage) {
    return byStage.getOrDefault(stage, 0L);
  }
}
