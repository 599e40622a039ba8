package dev.bobbin.model;

import java.util.Map;
import java.util.TreeMap;

/** Resource-seconds by resource name, and the part of them spent in preempted containers. */
public record Usage(Map<String, Double> seconds, Map<String, Double> preemptedSeconds) {
  public static final Usage NONE = new Usage(Map.of(), Map.of());

  public Usage plus(Usage other) {
    return new Usage(sum(seconds, other.seconds), sum(preemptedSeconds, other.preemptedSeconds));
  }

  private static Map<String, Double> sum(Map<String, Double> a, Map<String, Double> b) {
    if (a.isEmpty() && b.isEmpty()) {
      return Map.of();
    }
    Map<String, Double> sum = new TreeMap<>(a);
    b.forEach((name, amount) -> sum.merge(name, amount, Double::sum));
    return sum;
  }
}
