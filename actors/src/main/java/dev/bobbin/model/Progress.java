package dev.bobbin.model;

import java.util.HashMap;
import java.util.Map;

/**
 * How far an attempt had come at one time, for lists, which ask no attempt.
 *
 * @param done from 0 to 1, by its master's word
 */
public record Progress(float done, Usage usage, long at) {
  public static final Progress NONE = new Progress(0, Usage.NONE, 0);

  /** Its usage by now, if it has held this much since. */
  public Usage usageAt(long now, Resources held) {
    if (at == 0 || held.equals(Resources.NONE)) {
      return usage;
    }
    Map<String, Double> since = new HashMap<>();
    held.byName()
        .forEach((name, amount) -> since.put(name, amount * (Math.max(0, now - at) / 1000.0)));
    return usage.plus(new Usage(since, Map.of()));
  }
}
