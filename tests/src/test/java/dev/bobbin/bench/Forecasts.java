package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Job;
import dev.bobbin.cluster.Databases;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Result;
import dev.bobbin.history.RecordedMonth;
import dev.bobbin.history.UsageReport;
import dev.bobbin.persistence.Database;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.simulation.RecordedDay;
import dev.bobbin.whatif.Forecast;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;

/** What-ifs against real runs, and on a whole day. */
record Forecasts(Path directory, Figures figures) {
  private static final int JOBS = 240;
  private static final int NODES = 24;
  private static final int FEWER_NODES = 18;
  private static final Map<String, Integer> QUEUES = Map.of("etl", 80, "adhoc", 20);
  private static final Map<String, Integer> OTHER_QUEUES = Map.of("etl", 30, "adhoc", 70);
  private static final ResourceProto NODE =
      ResourceProto.newBuilder().setMemory(16_384).setVirtualCores(16).build();

  /** Records a contended run, predicts two others from it, and then runs those. */
  void measureErrors() throws Exception {
    List<Forecast> predicted =
        run(
            NODES,
            QUEUES,
            List.of(
                List.of("--share", "etl=" + OTHER_QUEUES.get("etl")),
                List.of("--nodes", String.valueOf(FEWER_NODES))));
    Forecast.Group same = predicted.get(0).all();
    figures.add(
        "Forecast: recorded total time, s", Contender.BOBBIN, same.recorded().totalMs() / 1000.0);
    figures.add(
        "Forecast: recorded mean wait, s", Contender.BOBBIN, same.recorded().meanWaitMs() / 1000.0);
    error("unchanged, total time", same.unchanged().totalMs(), same.recorded().totalMs());
    error("unchanged, mean wait", same.unchanged().meanWaitMs(), same.recorded().meanWaitMs());
    compare("other queues", predicted.get(0), run(NODES, OTHER_QUEUES, List.of(List.of())).get(0));
    compare("fewer nodes", predicted.get(1), run(FEWER_NODES, QUEUES, List.of(List.of())).get(0));
  }

  /** The command, from its start to its answer, on the trace at its own pace. */
  void measureSpeed(Path trace, int limit) throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory)) {
      List<Job> jobs = Job.ofTrace(trace).stream().limit(limit).toList();
      List<Long> seconds =
          Files.readAllLines(trace).stream()
              .map(line -> Long.parseLong(line.split("\t", -1)[1]))
              .toList();
      Files.createDirectories(servers.cluster.data().manager());
      try (Database database = Database.sqlite(Databases.sqliteFile(servers.cluster.data()))) {
        new RecordedDay(database).write(jobs, seconds);
      }
      long start = System.nanoTime();
      Child command =
          servers.cluster.startBobbin(
              "whatif", "--since", "2020-01-01", "--nodes", "-20%", "--json");
      Cluster.patiently()
          .atMost(Duration.ofHours(1))
          .pollInterval(Duration.ofMillis(200))
          .until(() -> !command.isAlive());
      double took = (System.nanoTime() - start) / 1e9;
      Forecast.Group all = read(command.finish()).all();
      assertThat(all.applications()).isEqualTo(jobs.size());
      assertThat(all.unchanged().neverEnd() + all.changed().neverEnd()).isZero();
      figures.add("Rerun of %d jobs: time, s".formatted(jobs.size()), Contender.BOBBIN, took);
      figures.add(
          "Rerun of %d jobs: times real time".formatted(jobs.size()),
          Contender.BOBBIN,
          all.recorded().totalMs() / 1000.0 / took);
    }
  }

  /** A month of a million applications, through a manager that has just started. */
  void measureUsage() throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory)) {
      Files.createDirectories(servers.cluster.data().manager());
      RecordedMonth month = new RecordedMonth(System.currentTimeMillis());
      try (Database database = Database.sqlite(Databases.sqliteFile(servers.cluster.data()))) {
        month.write(database);
      }
      servers.set(
          ManagerKeys.HISTORY_RETENTION.key(), String.valueOf(Duration.ofDays(40).toSeconds()));
      servers.set(
          ManagerKeys.TIMELINE_RETENTION.key(), String.valueOf(Duration.ofDays(40).toSeconds()));
      servers.startManager();
      for (String period : List.of("", "&since=%d&until=%d".formatted(month.since, month.until))) {
        for (String by : List.of("user", "queue", "name", "tag")) {
          for (int round = 0; round < 3; round++) {
            long start = System.nanoTime();
            UsageReport report =
                new ObjectMapper()
                    .readValue(servers.get("/api/v1/usage?by=" + by + period), UsageReport.class);
            assertThat(report.total().applications()).isGreaterThan(RecordedMonth.APPS * 9 / 10);
            figures.add(
                "Usage by %s%s, ms".formatted(by, period.isEmpty() ? "" : ", from noon to noon"),
                Contender.BOBBIN,
                (System.nanoTime() - start) / 1e6);
          }
        }
      }
    }
  }

  private List<Forecast> run(int nodes, Map<String, Integer> queues, List<List<String>> questions)
      throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory)) {
      servers.racks(nodes);
      servers.queues(queues);
      // The generator's masters cannot recover from the loss of a container.
      servers.set(ManagerKeys.PREEMPTION.key(), "false");
      servers.startManager();
      try (Generator generator = servers.generator(true)) {
        generator.addNodes(Collections.nCopies(nodes, NODE));
        generator.endTasksByTheClock();
        generator.startJobs(jobs());
        generator.finishJobs(Duration.ofMinutes(10));
        generator.run(Duration.ofSeconds(2));
      }
      List<Forecast> answers = new ArrayList<>();
      for (List<String> question : questions) {
        answers.add(
            read(
                servers.cluster.bobbin(
                    Stream.concat(Stream.of("whatif", "--json"), question.stream())
                        .toArray(String[]::new))));
      }
      return answers;
    }
  }

  private static SortedMap<Long, Job> jobs() {
    Random random = new Random(Integer.getInteger("bench.seed", 15));
    SortedMap<Long, Job> jobs = new TreeMap<>();
    for (long at = 0; jobs.size() < JOBS; at += 1 + (long) (200 * random.nextExponential())) {
      jobs.put(
          at,
          new Job(
              "user" + random.nextInt(8),
              random.nextBoolean() ? "etl" : "adhoc",
              1 + (int) (10 * random.nextExponential()),
              random.nextInt(4),
              1 + random.nextInt(2),
              0,
              random.nextInt(1, 6),
              true));
    }
    return jobs;
  }

  private void compare(String change, Forecast predicted, Forecast real) {
    for (int i = 0; i < real.queues().size(); i++) {
      Forecast.Group queue = predicted.queues().get(i);
      long realMs = real.queues().get(i).recorded().meanTimeMs();
      figures.add(
          "Forecast: %s, mean time in %s as a multiple of the first run's"
              .formatted(change, queue.queue()),
          Contender.BOBBIN,
          (double) realMs / queue.recorded().meanTimeMs());
      error(
          "%s, mean time in %s".formatted(change, queue.queue()),
          queue.changed().meanTimeMs(),
          realMs);
    }
  }

  private void error(String what, long simulated, long real) {
    figures.add(
        "Forecast: error, %s, %%".formatted(what),
        Contender.BOBBIN,
        100.0 * (simulated - real) / real);
  }

  private static Forecast read(Result command) throws IOException {
    return new ObjectMapper().treeToValue(command.json(), Forecast.class);
  }
}
