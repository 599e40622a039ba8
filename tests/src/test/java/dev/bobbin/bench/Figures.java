package dev.bobbin.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The samples of each measure, and the table that they make. */
final class Figures {
  private final Map<String, Map<Contender, List<Double>>> samples = new LinkedHashMap<>();

  void add(String measure, Contender contender, double value) {
    samples
        .computeIfAbsent(measure, unused -> new EnumMap<>(Contender.class))
        .computeIfAbsent(contender, unused -> new ArrayList<>())
        .add(value);
    System.err.printf(Locale.ROOT, "  %s, %s: %s%n", measure, contender, number(value));
  }

  /** The stock set-up that has reached more so far. */
  Contender fasterStock(String measure) {
    return Stream.of(Contender.STOCK_DEFAULTS, Contender.STOCK_SYNCHRONOUS)
        .max(Comparator.comparingDouble(stock -> median(samples.get(measure).get(stock))))
        .orElseThrow();
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** Stock's figure is that of the set-up with the most rounds, which is the faster one. */
  String table() {
    StringBuilder table =
        new StringBuilder("| Measure | Stock | Bobbin | Bobbin / stock |\n|---|---|---|---|\n");
    samples.forEach(
        (measure, all) -> {
          List<Double> bobbin = all.get(Contender.BOBBIN);
          Optional<List<Double>> stock =
              all.entrySet().stream()
                  .filter(entry -> entry.getKey() != Contender.BOBBIN)
                  .map(Map.Entry::getValue)
                  .max(Comparator.comparingInt(List::size));
          table.append(
              "| %s | %s | %s | %s |\n"
                  .formatted(
                      measure,
                      stock.map(Figures::spread).orElse(""),
                      spread(bobbin),
                      stock
                          .map(
                              values ->
                                  String.format(
                                      Locale.ROOT, "%.2f", median(bobbin) / median(values)))
                          .orElse("")));
        });
    return table.toString();
  }

  private static String spread(List<Double> values) {
    return number(median(values))
        + (values.size() == 1
            ? ""
            : " (%s to %s)"
                .formatted(number(Collections.min(values)), number(Collections.max(values))));
  }

  private static String number(double value) {
    return String.format(Locale.ROOT, value < 20 ? "%.1f" : "%,.0f", value);
  }
}
