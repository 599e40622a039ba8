package dev.bobbin.cli.text;

import dev.bobbin.model.Words;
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
    return Words.seconds(time.toSeconds());
  }

  public static String percent(float fraction) {
    return Math.round(fraction * 100) + "%";
  }
}
