package dev.bobbin.persistence.timeline;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * All samples of one metric, in bounded space. Neighbours are joined into stretches, and the older
 * they are the sooner, so the whole life stays plottable. The peak and the mean stay exact.
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
record Series(List<Series.Stretch> stretches) {
  static final int MAX_STRETCHES = 200;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Samples up to and including the one at this time. */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  @JsonPropertyOrder({"at", "count", "sum", "peak"})
  record Stretch(long at, long count, BigDecimal sum, BigDecimal peak) {
    Stretch join(Stretch later) {
      return new Stretch(
          later.at,
          count + later.count,
          sum.add(later.sum, MathContext.DECIMAL128),
          peak.max(later.peak));
    }

    BigDecimal mean() {
      return count == 1 ? sum : sum.divide(BigDecimal.valueOf(count), 2, RoundingMode.HALF_EVEN);
    }
  }

  /** A container's memory and CPU are kept so. */
  static boolean holds(StoredEntity entity, Cell cell) {
    return cell.kind() == Cell.Kind.METRIC
        && entity.type().equals("YARN_CONTAINER")
        && (cell.name().equals("MEMORY") || cell.name().equals("CPU"));
  }

  static Series parse(String json) throws SQLException {
    try {
      return JSON.readValue(json, Series.class);
    } catch (IOException e) {
      throw new SQLException("A stored series of samples is damaged.", e);
    }
  }

  String json() {
    try {
      return JSON.writeValueAsString(this);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A sample that is no later than the last is a repeat, and changes nothing. */
  Series with(List<Cell> samples) {
    List<Stretch> all = new ArrayList<>(stretches);
    for (Cell sample : samples.stream().sorted(Comparator.comparingLong(Cell::at)).toList()) {
      if (all.isEmpty() || sample.at() > all.get(all.size() - 1).at()) {
        BigDecimal value = new BigDecimal(sample.value());
        all.add(new Stretch(sample.at(), 1, value, value));
      }
      if (all.size() > MAX_STRETCHES) {
        joinTwo(all);
      }
    }
    return new Series(all);
  }

  /**
   * Latest first: the highest memory or the mean CPU of each stretch, and then the peak and the
   * mean of all.
   */
  Stream<Cell> cells(String name, TimelineTables.Samples wanted) {
    Stretch whole = stretches.stream().reduce(Stretch::join).orElseThrow();
    Predicate<Cell> inRange = cell -> cell.at() >= wanted.from() && cell.at() <= wanted.to();
    return Stream.concat(
        Lists.reverse(stretches).stream()
            .map(stretch -> cell(name, stretch.at(), valueOf(name, stretch)))
            .filter(inRange)
            .limit(wanted.limit()),
        Stream.of(
                cell(name + "_MEAN", whole.at(), whole.mean()),
                cell(name + "_PEAK", whole.at(), whole.peak()))
            .filter(inRange));
  }

  private static BigDecimal valueOf(String name, Stretch stretch) {
    return name.equals("MEMORY") ? stretch.peak() : stretch.mean();
  }

  private static Cell cell(String name, long at, BigDecimal value) {
    return new Cell(Cell.Kind.METRIC, name, at, "", value.toString());
  }

  /**
   * Those that would cover the least time for their age. The first and the last sample stay as they
   * are.
   */
  private static void joinTwo(List<Stretch> all) {
    long now = all.get(all.size() - 1).at();
    int best = 1;
    double least = Double.MAX_VALUE;
    for (int i = 1; i + 2 < all.size(); i++) {
      double cost =
          (all.get(i + 1).at() - all.get(i - 1).at())
              / Math.sqrt((double) (now - all.get(i + 1).at()));
      if (cost < least) {
        least = cost;
        best = i;
      }
    }
    all.set(best, all.get(best).join(all.remove(best + 1)));
  }
}
