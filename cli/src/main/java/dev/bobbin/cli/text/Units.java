package dev.bobbin.cli.text;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Quantities as people read them. */
public final class Units {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  private Units() {}

  public static String time(long epochMillis) {
    return TIME.format(Instant.ofEpochMilli(epochMillis));
  }

  public static String duration(Duration time) {
    if (time.toHours() > 0) {
      return "%dh%02dm".formatted(time.toHours(), time.toMinutesPart());
    }
    return time.toMinutes() > 0
        ? "%dm%02ds".formatted(time.toMinutes(), time.toSecondsPart())
        : time.toSeconds() + "s";
  }

  public static String memory(long megabytes) {
    if (megabytes % 1024 == 0) {
      return megabytes / 1024 + " GB";
    }
    return megabytes < 1024
        ? megabytes + " MB"
        : String.format(Locale.ROOT, "%.1f GB", megabytes / 1024.0);
  }

  public static String percent(float fraction) {
    return Math.round(fraction * 100) + "%";
  }
}
