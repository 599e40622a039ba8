package dev.bobbin.cli.time;

import static java.util.Objects.requireNonNull;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Reads times and durations as people type them. Each fails with an {@link
 * IllegalArgumentException} that shows the forms.
 */
public final class Times {
  private static final Pattern PART = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?)(ms|[smhdw])");
  private static final Pattern DURATION = Pattern.compile("(?:" + PART + "){1,6}");
  private static final Map<String, Long> UNIT_MS =
      Map.of(
          "ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L, "w", 604_800_000L);

  private Times() {}

  public static Duration duration(String text) {
    String given = text.replace(" ", "").toLowerCase(Locale.ROOT);
    if (!DURATION.matcher(given).matches()) {
      throw new IllegalArgumentException(
          "\"%s\" is not a duration such as 90s, 5m, 1h30m or 2d.".formatted(text));
    }
    return Duration.ofMillis(
        PART.matcher(given)
            .results()
            .mapToLong(
                part ->
                    Math.round(
                        Double.parseDouble(part.group(1))
                            * requireNonNull(UNIT_MS.get(part.group(2)))))
            .sum());
  }

  /**
   * In epoch milliseconds. A duration means that long ago, and a time of day is on the date that
   * {@code day} gives.
   */
  public static long moment(String text, Supplier<LocalDate> day) {
    String given = text.strip().toUpperCase(Locale.ROOT).replace(' ', 'T');
    try {
      if (given.matches("\\d{12,18}")) {
        return Long.parseLong(given);
      }
      if (!given.contains(":") && !given.contains("-")) {
        return Math.max(0, System.currentTimeMillis() - duration(text).toMillis());
      }
      if (given.matches(".*T.*(Z|[+-]\\d\\d:\\d\\d)")) {
        return OffsetDateTime.parse(given).toInstant().toEpochMilli();
      }
      LocalDateTime local =
          given.contains("T")
              ? LocalDateTime.parse(given)
              : given.contains(":")
                  ? LocalTime.parse(given).atDate(day.get())
                  : LocalDate.parse(given).atStartOfDay();
      return local.atZone(ZoneId.systemDefault()).toInstant().toEpochMilli();
    } catch (DateTimeException | ArithmeticException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "\"%s\" is not a time such as 2030-01-31, 2030-01-31T14:03:07, 14:03, or 2h for two hours ago."
              .formatted(text),
          e);
    }
  }

  /** A time of day is today's. */
  public static long moment(String text) {
    return moment(text, () -> LocalDate.now(ZoneId.systemDefault()));
  }
}
