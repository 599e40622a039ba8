package dev.bobbin.bench;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import dev.bobbin.bench.load.Job;
import dev.bobbin.bench.load.Load;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;

/** Run by scripts/bench. docs/performance.md gives the method. */
public final class Benchmark {
  private interface Section {
    void run() throws Exception;
  }

  private interface Trial {
    void measure(Contender contender) throws Exception;
  }

  private static final List<Contender> CONTENDERS =
      Splitter.on(',')
          .splitToStream(
              System.getProperty("bench.only", "bobbin,stock_defaults,stock_synchronous"))
          .map(name -> Contender.valueOf(name.toUpperCase(Locale.ROOT)))
          .toList();
  private static final String DAY = "FB-2010_samples_24_times_1hr_0.tsv";
  private static final Load PLAIN = new Load(1000, 50, 50_000, Load.Kind.PLAIN);

  private final Figures figures = new Figures();
  private final Map<String, Section> sections = new HashMap<>();
  private final int rounds;

  private Benchmark(Path directory, int rounds) {
    this.rounds = rounds;
    Throughput throughput = new Throughput(directory, figures);
    JobLoads jobs = new JobLoads(directory, figures);
    Calls calls = new Calls(directory, figures);
    Latency latency = new Latency(directory, figures);
    BiFunction<String, Load, Section> steady =
        (name, load) -> () -> compare(name, contender -> throughput.measure(name, load, contender));
    sections.put(
        "day",
        () -> {
          List<Job> trace = Job.ofTrace(workload(DAY, "SWIMProjectUCB/SWIM"));
          List<Job> some =
              trace.subList(
                  0, Math.min(trace.size(), Integer.getInteger("bench.jobs", trace.size())));
          String name = String.format(Locale.ROOT, "Day, %,d jobs", some.size());
          compare(name, contender -> jobs.day(name, some, contender));
        });
    Forecasts forecasts = new Forecasts(directory, figures);
    sections.put("forecast", forecasts::measureErrors);
    sections.put(
        "rerun",
        () ->
            forecasts.measureSpeed(
                workload(DAY, "SWIMProjectUCB/SWIM"),
                Integer.getInteger("bench.jobs", Integer.MAX_VALUE)));
    sections.put("usage", forecasts::measureUsage);
    sections.put("recording", jobs::compareWithARealWorker);
    sections.put("jobs", () -> compare("Jobs", contender -> jobs.alike("Jobs", contender)));
    sections.put("lists", () -> alternate(new Lists(directory, figures)::measure));
    sections.put(
        "gpus",
        () ->
            new Gpus(directory, figures)
                .measure(
                    workload("openb_node_list_all_node.csv", "alibaba/clusterdata"),
                    workload("openb_pod_list_default.csv", "alibaba/clusterdata")));
    sections.put(
        "gangs",
        () ->
            new GangLoad(figures)
                .measure(
                    workload("openb_node_list_all_node.csv", "alibaba/clusterdata"),
                    workload("openb_pod_list_default.csv", "alibaba/clusterdata")));
    sections.put("images", new ImageStarts(directory, figures)::measure);
    sections.put("samples", new TimelineLoad(directory, figures)::measureSamples);
    sections.put(
        "failover",
        () ->
            throughput.failOver(
                "Failover with 2,000 nodes and 60,000 containers",
                new Load(2000, 100, 60_000, Load.Kind.LASTING)));
    sections.put(
        "small", () -> alternate(contender -> calls.measure("Small", 10, 10, 10, contender)));
    sections.put(
        "large",
        () -> alternate(contender -> calls.measure("Large", 10_000, 10_000, 100_000, contender)));
    sections.put("plain", steady.apply("1,000 nodes, 50 applications", PLAIN));
    sections.put(
        "nodes",
        steady.apply(
            "10,000 nodes, 50 applications", new Load(10_000, 50, 50_000, Load.Kind.PLAIN)));
    sections.put(
        "applications",
        steady.apply(
            "1,000 nodes, 500 applications", new Load(1000, 500, 50_000, Load.Kind.PLAIN)));
    sections.put("backlog", steady.apply("Backlog", new Load(1000, 50, 50_000, Load.Kind.BACKLOG)));
    sections.put("mix", steady.apply("Mix", new Load(1000, 200, 21_000, Load.Kind.MIXED)));
    sections.put("latency", () -> alternate(latency::measure));
    // The first run only warms the client up.
    sections.put(
        "cold",
        () -> {
          latency.measureCold(Contender.BOBBIN, new Figures());
          alternate(contender -> latency.measureCold(contender, figures));
        });
    sections.put("spark", () -> alternate(new SparkJob(directory, figures)::measure));
    sections.put(
        "crowd",
        () ->
            throughput.measure(
                "1,000 nodes, 5,000 applications",
                new Load(1000, 5000, 50_000, Load.Kind.PLAIN),
                Contender.BOBBIN));
    sections.put(
        "postgres", () -> throughput.measureOnPostgres("Three managers on PostgreSQL", PLAIN));
    sections.put("timeline", new TimelineLoad(directory, figures)::measure);
    sections.put(
        "overload",
        () ->
            throughput.endure(
                "Overload",
                new Load(10_000, 50, 300_000, Load.Kind.PLAIN),
                Duration.ofSeconds(30),
                4));
    sections.put("soak", () -> throughput.endure("Soak", PLAIN, Duration.ofMinutes(4), 5));
  }

  /** Arguments: an empty directory, the number of rounds, and the sections. */
  public static void main(String[] arguments) {
    Benchmark benchmark = new Benchmark(Path.of(arguments[0]), Integer.parseInt(arguments[1]));
    try {
      for (String name : List.of(arguments).subList(2, arguments.length)) {
        benchmark.sections.get(name).run();
      }
    } catch (Exception | AssertionError e) {
      System.err.print(Throwables.getStackTraceAsString(e));
      System.exit(1);
    }
    System.err.print("\n" + benchmark.figures.table());
    // Hadoop's clients leave threads behind.
    System.exit(0);
  }

  /** The stock set-ups that are wanted all run in the first round, and the faster after that. */
  private void compare(String name, Trial trial) throws Exception {
    List<Contender> contenders = CONTENDERS;
    for (int round = 0; round < rounds; round++) {
      for (Contender contender : contenders) {
        trial.measure(contender);
      }
      if (contenders.size() == Contender.values().length) {
        contenders =
            List.of(Contender.BOBBIN, figures.keepFasterStock(name, name + ": containers/s"));
      }
    }
  }

  private void alternate(Trial trial) throws Exception {
    for (int round = 0; round < rounds; round++) {
      for (Contender contender : CONTENDERS.subList(0, Math.min(2, CONTENDERS.size()))) {
        trial.measure(contender);
      }
    }
  }

  private static Path workload(String file, String repository) throws IOException {
    Path path = Path.of(System.getProperty("bench.workloads", ""), file);
    if (!Files.isRegularFile(path)) {
      throw new IOException(
          "%s is missing. Get it from %s on GitHub, and name its directory with --workloads."
              .formatted(file, repository));
    }
    return path;
  }
}
