package dev.bobbin.bench;

import com.google.common.base.Throwables;
import dev.bobbin.bench.load.Load;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Run by scripts/bench. docs/performance.md gives the method. */
public final class Benchmark {
  private interface Section {
    void run() throws Exception;
  }

  private interface Trial {
    void measure(Contender contender) throws Exception;
  }

  private static final Load PLAIN = new Load(1000, 50, 50_000, Load.Kind.PLAIN);

  private final Figures figures = new Figures();
  private final Map<String, Section> sections = new HashMap<>();
  private final int rounds;

  private Benchmark(Path directory, int rounds) {
    this.rounds = rounds;
    Throughput throughput = new Throughput(directory, figures);
    sections.put("plain", () -> throughput.compare("1,000 nodes, 50 applications", PLAIN, rounds));
    sections.put(
        "nodes",
        () ->
            throughput.compare(
                "10,000 nodes, 50 applications",
                new Load(10_000, 50, 50_000, Load.Kind.PLAIN),
                rounds));
    sections.put(
        "applications",
        () ->
            throughput.compare(
                "1,000 nodes, 500 applications",
                new Load(1000, 500, 50_000, Load.Kind.PLAIN),
                rounds));
    sections.put(
        "backlog",
        () -> {
          for (int apps : List.of(50, 500)) {
            throughput.compare(
                "Backlog, %d applications".formatted(apps),
                new Load(1000, apps, 50_000, Load.Kind.BACKLOG),
                rounds);
          }
        });
    sections.put("latency", () -> alternate(new Latency(directory, figures)::measure));
    sections.put(
        "mix",
        () -> throughput.compare("Mix", new Load(1000, 200, 21_000, Load.Kind.MIXED), rounds));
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

  private void alternate(Trial trial) throws Exception {
    for (int round = 0; round < rounds; round++) {
      trial.measure(Contender.BOBBIN);
      trial.measure(Contender.STOCK_DEFAULTS);
    }
  }
}
