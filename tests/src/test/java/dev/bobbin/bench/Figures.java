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

  /** Chooses the stock set-up that reached more, and drops the other's samples of that load. */
  Contender keepFasterStock(String load, String measure) {
    List<Contender> slowerFirst =
        Stream.of(Contender.STOCK_DEFAULTS, Contender.STOCK_SYNCHRONOUS)
            .sorted(Comparator.comparingDouble(stock -> median(samples.get(measure).get(stock))))
            .toList();
    samples.forEach(
        (name, all) -> {
          if (name.startsWith(load + ":")) {
            all.remove(slowerFirst.get(0));
          }
        });
    return slowerFirst.get(1);
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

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
                  .findFirst();
          table.append(
              "| %s | %s | %s | %s |\n"
                  .formatted(
                      measure,
                      stock.map(Figures::spread).orElse(""),
                      bobbin == null ? "" : spread(bobbin),
                      stock
                          .filter(values -> bobbin != null)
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
    return String.format(Locale.ROOT, value < 2 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
  }
}
