package dev.bobbin.bench;

import dev.bobbin.bench.load.Load;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Run by scripts/bench. docs/performance.md gives the method. */
public final class Benchmark {
  private interface Section {
    void run() throws Exception;
  }

  private static final Load PLAIN = new Load(1000, 50, 50_000, false);

  private Benchmark() {}

  /** Arguments: an empty directory, the number of rounds, and the sections. */
  public static void main(String[] arguments) throws Exception {
    Path directory = Path.of(arguments[0]);
    int rounds = Integer.parseInt(arguments[1]);
    Figures figures = new Figures();
    Throughput throughput = new Throughput(directory, figures);
    Map<String, Section> sections = new LinkedHashMap<>();
    sections.put("plain", () -> throughput.compare("1,000 nodes, 50 applications", PLAIN, rounds));
    sections.put("latency", () -> alternate(rounds, new Latency(directory, figures)::measure));
    for (String name : List.of(arguments).subList(2, arguments.length)) {
      sections.get(name).run();
    }
    System.exit(0);
  }

  private interface Trial {
    void measure(Contender contender) throws Exception;
  }

  private static void alternate(int rounds, Trial trial) throws Exception {
    for (int round = 0; round < rounds; round++) {
      trial.measure(Contender.BOBBIN);
      trial.measure(Contender.STOCK_DEFAULTS);
    }
  }
}
