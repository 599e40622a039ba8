package dev.bobbin.model;

import java.time.Duration;
import java.util.Locale;

/** Quantities as people read them. */
public final class Words {
  private Words() {}

  /** With tenths, while they matter. */
  public static String duration(long ms) {
    return ms < 9950
        ? String.format(Locale.ROOT, "%.1fs", ms / 1000.0)
        : seconds(Math.round(ms / 1000.0));
  }

  public static String seconds(long seconds) {
    Duration time = Duration.ofSeconds(seconds);
    if (time.toHours() > 0) {
      return "%dh%02dm".formatted(time.toHours(), time.toMinutesPart());
    }
    return time.toMinutes() > 0
        ? "%dm%02ds".formatted(time.toMinutes(), time.toSecondsPart())
        : seconds + "s";
  }

  public static String memory(long megabytes) {
    if (megabytes % 1024 == 0) {
      return megabytes / 1024 + " GB";
    }
    return megabytes < 1024
        ? megabytes + " MB"
        : String.format(Locale.ROOT, "%.1f GB", megabytes / 1024.0);
  }

  /** With a noun whose plural ends in s. */
  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
