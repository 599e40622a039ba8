package dev.bobbin.worker.container;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LogDiskTest {
  private static final long GB = 1L << 30;
  private static final Path LARGE = Path.of("large");
  private static final Path SMALL = Path.of("small");
  private static final Map<Path, Long> SIZES = Map.of(LARGE, 500 * GB, SMALL, GB / 2);

  @Test
  void noLogIsTooLargeForARoomyDisk() {
    assertThat(new LogDisk("sda", 1000 * GB, 11 * GB).culprit(SIZES, Map.of())).isEmpty();
  }

  @Test
  void largestWriterPaysForAShortDisk() {
    assertThat(new LogDisk("sda", 1000 * GB, 9 * GB).culprit(SIZES, Map.of())).contains(LARGE);
  }

  @Test
  void quietAndSmallLogsAreSparedEvenOnAFullDisk() {
    assertThat(new LogDisk("sda", 1000 * GB, 0).culprit(SIZES, Map.of(LARGE, 500 * GB))).isEmpty();
  }
}
