package dev.bobbin.persistence.timeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import dev.bobbin.persistence.Database;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeriesTest {
  private static final TimelineTables.Samples ALL =
      new TimelineTables.Samples(Integer.MAX_VALUE, 0, Long.MAX_VALUE);
  private static final long START = 1_700_000_000_000L;
  private static final int DAY_S = 86_400;

  @Test
  void aDayOfSamplesIsSmallAndKeepsItsShapePeakAndMean() throws SQLException {
    Random random = new Random(1);
    List<Cell> samples =
        IntStream.range(0, DAY_S)
            .mapToObj(
                second -> sample(second, second == 777 ? 9L << 30 : random.nextLong(4L << 30)))
            .toList();
    Series series = new Series(List.of());
    for (List<Cell> write : Lists.partition(samples, 3600)) {
      series = Series.parse(series.with(write).with(write).json());
    }

    Map<String, List<Cell>> read =
        series.cells("MEMORY", ALL).collect(Collectors.groupingBy(Cell::name));
    assertThat(series.json()).hasSizeLessThan(12_000);
    assertThat(read.get("MEMORY_PEAK").get(0).value()).isEqualTo(Long.toString(9L << 30));
    assertThat(Double.parseDouble(read.get("MEMORY_MEAN").get(0).value()))
        .isCloseTo(
            samples.stream()
                .mapToLong(cell -> Long.parseLong(cell.value()))
                .average()
                .orElseThrow(),
            within(0.01));
    List<Cell> plot = read.get("MEMORY");
    assertThat(plot)
        .startsWith(samples.get(DAY_S - 1))
        .endsWith(samples.get(0))
        .anyMatch(cell -> cell.value().equals(Long.toString(9L << 30)));
    assertThat(
            IntStream.range(1, plot.size()).mapToLong(i -> plot.get(i - 1).at() - plot.get(i).at()))
        .allMatch(gapMs -> gapMs < 1_800_000);
  }

  @Test
  void theTablesGiveAContainersSeriesAsAMetric(@TempDir Path directory) {
    try (Database database = Database.sqlite(directory.resolve("db"))) {
      TimelineTables tables = new TimelineTables(database);
      StoredEntity container = new StoredEntity(1, "YARN_CONTAINER", "c", 0, null, null, List.of());
      tables.write(
          List.of(
              container.with(
                  List.of(sample(1, 30), Cell.of(Cell.Kind.AGGREGATION, "MEMORY", "SUM")))));
      tables.write(List.of(container.with(List.of(sample(1, 30), sample(2, 10)))));

      assertThat(tables.withCells(container, Set.of(Cell.Kind.METRIC), ALL).cells())
          .extracting(cell -> cell.name() + " " + cell.value())
          .containsExactly("MEMORY 10", "MEMORY 30", "MEMORY_MEAN 20.00", "MEMORY_PEAK 30");
      assertThat(tables.contributions(1))
          .containsExactly(new TimelineTables.Contribution("MEMORY", "SUM", START + 2000, "10"));
    }
  }

  private static Cell sample(int second, long value) {
    return new Cell(Cell.Kind.METRIC, "MEMORY", START + 1000L * second, "", Long.toString(value));
  }
}
