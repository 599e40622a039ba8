package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.simulation.JobRun;
import dev.bobbin.simulation.RecordedCluster;
import dev.bobbin.simulation.RecordedJob;
import dev.bobbin.simulation.Rerun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Alibaba's GPU tasks on a few of its nodes, in virtual time. A task of several GPUs is a gang of
 * one-GPU containers.
 */
record GangLoad(Figures figures) {
  private static final String GPU = "yarn.io/gpu";
  private static final int NODES = 4;
  private static final int GPUS = 8 * NODES;
  private static final long LONGEST_SECONDS = 4 * 3600;
  private static final long SPEED = 10;
  private static final long START = 1_700_000_000_000L;

  private record Task(long createdAt, long seconds, int gpus, Resources size) {}

  void measure(Path nodeFile, Path taskFile) throws IOException {
    List<Resources> nodes =
        Gpus.rows(nodeFile).stream()
            .filter(row -> row.get("gpu").equals("8"))
            .limit(NODES)
            .map(row -> sizeOf(row, 1, 8))
            .toList();
    List<Task> tasks =
        Gpus.rows(taskFile).stream()
            .filter(row -> !row.get("scheduled_time").isEmpty() && number(row, "num_gpu") > 0)
            .map(
                row ->
                    new Task(
                        number(row, "creation_time"),
                        Math.max(
                            1,
                            Math.min(
                                    LONGEST_SECONDS,
                                    number(row, "deletion_time") - number(row, "scheduled_time"))
                                / SPEED),
                        (int) number(row, "num_gpu"),
                        sizeOf(row, number(row, "num_gpu"), 1)))
            .sorted(Comparator.comparingLong(Task::createdAt))
            .toList();
    RecordedCluster cluster =
        new RecordedCluster(
            Policy.DEFAULT,
            new TreeMap<>(
                Map.of(
                    0L,
                    Queues.of(
                        Queue.of(
                            Queue.ROOT,
                            Share.ALL,
                            List.of(Queue.of("root.default", Share.ALL, List.of())))))),
            IntStream.range(0, NODES)
                .mapToObj(
                    i ->
                        new RecordedCluster.NodeChange(
                            1,
                            new NodeInfo(
                                NodeId.parse("n" + i + ":1"), 2, "/r", nodes.get(i), "", ""),
                            true))
                .toList());
    long work = tasks.stream().mapToLong(task -> task.seconds() * task.gpus()).sum();
    for (boolean lending : List.of(false, true)) {
      // They come evenly, as fast as the GPUs could serve them without a gap.
      List<RecordedJob> jobs =
          IntStream.range(0, tasks.size())
              .mapToObj(
                  i -> job(i, tasks.get(i), START + 1000 * work / GPUS * i / tasks.size(), lending))
              .toList();
      Map<AppId, JobRun> runs = new Rerun(cluster, jobs, false).run(share -> {});
      assertThat(runs.values()).allMatch(run -> run.obstacle().isEmpty());
      String title = "Gangs, %s lending: ".formatted(lending ? "with" : "without");
      figures.add(
          title + "GPUs in use, %",
          Contender.BOBBIN,
          100_000.0
              * work
              / GPUS
              / (runs.values().stream().mapToLong(JobRun::endedAt).max().orElseThrow() - START));
      for (boolean gang : List.of(true, false)) {
        figures.add(
            title + "mean wait of %s, s".formatted(gang ? "gangs" : "single tasks"),
            Contender.BOBBIN,
            jobs.stream()
                    .filter(job -> job.terms().gang() == gang)
                    .mapToLong(job -> runs.get(job.id()).waitMs())
                    .average()
                    .orElseThrow()
                / 1000);
      }
    }
  }

  /** Room is lent only to work with a time limit. Users overstate theirs, here by half. */
  private static RecordedJob job(int index, Task task, long at, boolean limited) {
    float[] seconds = new float[task.gpus()];
    Arrays.fill(seconds, (float) task.seconds());
    return new RecordedJob(
        new AppId(START, index + 1),
        "user",
        new QueuePosition("root.default", 0),
        new Terms(task.gpus() > 1, limited ? 1500 * task.seconds() : 0, false),
        at,
        shape(Resources.of(1024, 1)),
        1500,
        100,
        0,
        List.of(shape(task.size())),
        List.of(new RecordedJob.Batch(new RecordedJob.Cue(0, 0, 0), 0, 0, seconds, List.of())),
        new RecordedJob.Cue(task.gpus(), task.gpus(), 100),
        0,
        List.of());
  }

  private static RecordedJob.Shape shape(Resources size) {
    return new RecordedJob.Shape(1, size, size, "", Ask.ANY, "", Placing.NONE);
  }

  private static Resources sizeOf(Map<String, String> row, long parts, long gpus) {
    return new Resources(
        Math.max(1024, number(row, "memory_mib") / parts),
        Math.max(1, number(row, "cpu_milli") / parts / 1000),
        Map.of(GPU, gpus));
  }

  private static long number(Map<String, String> row, String column) {
    return Long.parseLong(row.get(column));
  }
}
