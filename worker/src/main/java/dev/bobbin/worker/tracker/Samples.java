package dev.bobbin.worker.tracker;

import dev.bobbin.wire.UseReport;
import dev.bobbin.worker.container.UsageSample;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.LongSummaryStatistics;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerStatusProto;
import org.jspecify.annotations.Nullable;

/**
 * One container's samples that have not gone out. They go ever less often, and not at all if it
 * ends before the first are due. A summary of all rides on its last status.
 */
public final class Samples {
  /** In samples. */
  public static final int SHORTEST_GAP = 5;

  private static final int LONGEST_GAP = 60;

  /** Older ones are dropped if no collector takes them, which bounds memory. */
  private static final int MAX_UNSENT = 5 * LONGEST_GAP;

  /** {@code cpuPercent} is -1 for the first. */
  public record Point(long at, long residentBytes, long cpuPercent) {}

  final String user;
  private final Deque<Point> unsent = new ArrayDeque<>();
  private final LongSummaryStatistics kb = new LongSummaryStatistics();
  private final LongSummaryStatistics cpu = new LongSummaryStatistics();
  private @Nullable UsageSample last;
  private long taken;
  private long dueAfter = SHORTEST_GAP;

  /** Rounds of sampling that have passed without it. */
  int missed;

  public Samples(String user) {
    this.user = user;
  }

  public void add(UsageSample sample) {
    unsent.add(
        new Point(
            sample.at(),
            sample.residentBytes(),
            last == null
                ? -1
                : Math.max(0, sample.cpuTicks() - last.cpuTicks())
                    * 1000
                    / Math.max(1, sample.at() - last.at())));
    kb.accept(sample.residentBytes() >> 10);
    if (last != null) {
      cpu.accept(unsent.getLast().cpuPercent());
    }
    if (unsent.size() > MAX_UNSENT) {
      unsent.remove();
    }
    last = sample;
    taken++;
    missed = 0;
  }

  public boolean isDue() {
    return !unsent.isEmpty() && !isBrief() && (taken >= dueAfter || missed > 0);
  }

  public List<Point> unsent() {
    return List.copyOf(unsent);
  }

  public void sent(List<Point> points) {
    unsent.removeIf(point -> point.at() <= points.get(points.size() - 1).at());
    dueAfter = taken + Math.max(SHORTEST_GAP, Math.min(LONGEST_GAP, taken / 4));
  }

  /** Whether it is long over, and whatever was left has had time to go out. */
  boolean isStale() {
    return missed > LONGEST_GAP;
  }

  /** The status of a container that has ended, with its summary. */
  public ContainerStatusProto summarize(ContainerStatusProto status, long localizingMs) {
    return taken == 0 && localizingMs == 0
        ? status
        : UseReport.attach(
            status,
            Math.max(-1, kb.getMax()),
            mean(kb),
            Math.max(-1, cpu.getMax()),
            mean(cpu),
            localizingMs);
  }

  private static long mean(LongSummaryStatistics figures) {
    return figures.getCount() == 0 ? -1 : Math.round(figures.getAverage());
  }

  private boolean isBrief() {
    return taken < SHORTEST_GAP;
  }
}
