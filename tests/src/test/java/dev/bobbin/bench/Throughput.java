package dev.bobbin.bench;

import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.settings.Endpoint;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs the generator against a manager, and notes what the manager did and used. */
record Throughput(Path directory, Figures figures) {
  static final Duration WARM_UP = Duration.ofSeconds(25);
  static final Duration WINDOW = Duration.ofSeconds(15);

  /**
   * Alternates the contenders. Both stock set-ups run in the first round, and the faster after
   * that.
   */
  void compare(String name, Load load, int rounds) throws Exception {
    for (int round = 0; round < rounds; round++) {
      measure(name, load, Contender.BOBBIN);
      for (Contender stock :
          round == 0
              ? List.of(Contender.STOCK_DEFAULTS, Contender.STOCK_SYNCHRONOUS)
              : List.of(figures.fasterStock(rate(name)))) {
        measure(name, load, stock);
      }
    }
  }

  void measure(String name, Load load, Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory);
        Generator generator = start(servers, load)) {
      generator.run(WARM_UP);
      long cpuBefore = servers.cpuMicros();
      Generator.Window window = generator.run(WINDOW);
      figures.add(rate(name), contender, window.containers() / window.seconds());
      figures.add(
          name + ": CPU per container, µs",
          contender,
          (double) (servers.cpuMicros() - cpuBefore) / Math.max(1, window.containers()));
      figures.add(name + ": RSS, MB", contender, servers.rssMb());
      figures.add(name + ": slowest call, ms", contender, (double) window.slowestCallMs());
      if (load.mixed()) {
        figures.add(name + ": node-local, %", contender, 100 * window.nodeLocal());
      }
    }
  }

  static Generator start(Servers servers, Load load) throws Exception {
    servers.prepare(load);
    servers.startManager();
    Generator generator = new Generator(load);
    generator.connect(
        List.of(servers.address(Endpoint.TRACKER)),
        List.of(servers.address(Endpoint.MASTER)),
        () -> new Applications(servers.client()).unmanaged(load.applications(), load.queues()));
    return generator;
  }

  private static String rate(String name) {
    return name + ": containers/s";
  }
}
