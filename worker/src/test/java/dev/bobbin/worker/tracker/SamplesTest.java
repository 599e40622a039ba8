package dev.bobbin.worker.tracker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.wire.UseReport;
import dev.bobbin.worker.container.UsageSample;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.junit.jupiter.api.Test;

class SamplesTest {
  private static final ContainerId CONTAINER =
      ContainerId.fromString("container_1700000000000_0001_01_000002");

  private final Samples samples = new Samples("ann");

  @Test
  void aBriefContainerHasOnlyASummary() {
    samples.add(new UsageSample(CONTAINER, "ann", 1000, 4096, 0));
    samples.add(new UsageSample(CONTAINER, "ann", 2000, 12_288, 50));
    samples.add(new UsageSample(CONTAINER, "ann", 3000, 8192, 200));
    samples.missed++;

    assertThat(samples.isDue()).isFalse();
    assertThat(UseReport.in(samples.summarize(ContainerStatusProto.getDefaultInstance(), 7)))
        .containsExactly(12, 8, 150, 100, 7);
  }

  @Test
  void everySampleOfALongOneGoesOutOnceAndEverLessOften() {
    List<Integer> writes = new ArrayList<>();
    for (int second = 1; second <= 1001; second++) {
      samples.add(new UsageSample(CONTAINER, "ann", 1000L * second, 4096, 0));
      samples.missed = second == 1001 ? 1 : 0;
      if (samples.isDue()) {
        writes.add(samples.unsent().size());
        samples.sent(samples.unsent());
      }
    }

    assertThat(writes)
        .startsWith(5, 5)
        .contains(60)
        .allMatch(size -> size <= 60)
        .hasSizeLessThan(40);
    assertThat(writes.stream().mapToInt(size -> size).sum()).isEqualTo(1001);
    assertThat(UseReport.in(samples.summarize(ContainerStatusProto.getDefaultInstance(), 0)))
        .containsExactly(4, 4, 0, 0, 0);
  }
}
