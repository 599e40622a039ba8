package dev.bobbin.history;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What applications used in some time, in a form that adds up. Its fields are stored, in this
 * order.
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({
  "mbSeconds",
  "vcoreSeconds",
  "gpuSeconds",
  "usedMbSeconds",
  "usedCoreSeconds",
  "measuredMbSeconds",
  "preemptedMbSeconds",
  "preemptedContainers",
  "failedContainers",
  "applications",
  "failedApplications",
  "waits",
  "wastes"
})
final class Tally {
  static final int MOST_WASTEFUL = 10;
  private static final MathContext WAIT_DIGITS = new MathContext(3);

  /** {@code whole}: this is all that the application wasted, so it can be ranked against others. */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  @JsonPropertyOrder({"app", "name", "mbSeconds", "whole"})
  record Waste(int app, String name, double mbSeconds, boolean whole) {}

  double mbSeconds;
  double vcoreSeconds;
  double gpuSeconds;
  double usedMbSeconds;
  double usedCoreSeconds;

  /** The part of {@link #mbSeconds} whose use is known. */
  double measuredMbSeconds;

  double preemptedMbSeconds;
  long preemptedContainers;
  long failedContainers;

  /** Those that ended. */
  long applications;

  long failedApplications;

  /** In pairs: milliseconds, to three digits, and how many applications waited that long. */
  long[] waits = {};

  List<Waste> wastes = List.of();

  void ended(long waitedMs, boolean failed) {
    applications = 1;
    failedApplications = failed ? 1 : 0;
    waits = new long[] {new BigDecimal(waitedMs, WAIT_DIGITS).longValue(), 1};
  }

  /** Adds up many tallies. */
  static final class Sum {
    final Tally total = new Tally();
    private final Map<Long, Long> waits = new HashMap<>();
    private final List<Waste> wastes = new ArrayList<>();

    void add(Tally part, boolean withWastes) {
      total.mbSeconds += part.mbSeconds;
      total.vcoreSeconds += part.vcoreSeconds;
      total.gpuSeconds += part.gpuSeconds;
      total.usedMbSeconds += part.usedMbSeconds;
      total.usedCoreSeconds += part.usedCoreSeconds;
      total.measuredMbSeconds += part.measuredMbSeconds;
      total.preemptedMbSeconds += part.preemptedMbSeconds;
      total.preemptedContainers += part.preemptedContainers;
      total.failedContainers += part.failedContainers;
      total.applications += part.applications;
      total.failedApplications += part.failedApplications;
      for (int i = 0; i < part.waits.length; i += 2) {
        waits.merge(part.waits[i], part.waits[i + 1], Long::sum);
      }
      if (withWastes) {
        wastes.addAll(part.wastes);
      }
    }

    /** The wait that this share of the applications did not exceed; -1 if none ended. */
    long waitAt(double share) {
      long left = (long) Math.ceil(share * total.applications);
      for (long ms : waits.keySet().stream().mapToLong(Long::longValue).sorted().toArray()) {
        left -= requireNonNull(waits.get(ms));
        if (left <= 0) {
          return ms;
        }
      }
      return -1;
    }

    /** Of the wastes, it keeps all that could be among a period's largest. */
    Tally toStore() {
      total.waits =
          waits.entrySet().stream()
              .sorted(Map.Entry.comparingByKey())
              .flatMapToLong(wait -> LongStream.of(wait.getKey(), wait.getValue()))
              .toArray();
      total.wastes =
          Stream.concat(
                  wastes.stream().filter(waste -> !waste.whole()),
                  wastes.stream()
                      .filter(Waste::whole)
                      .sorted(Comparator.comparingDouble(waste -> -waste.mbSeconds()))
                      .limit(MOST_WASTEFUL))
              .toList();
      return total;
    }
  }
}
