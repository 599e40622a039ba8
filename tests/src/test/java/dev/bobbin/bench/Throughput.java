package dev.bobbin.bench;

import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import dev.bobbin.settings.Endpoint;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs the generator against a manager, and notes what the manager did and used. */
record Throughput(Path directory, Figures figures) {
  private static final Duration WARM_UP = Duration.ofSeconds(30);
  private static final Duration WINDOW = Duration.ofSeconds(15);

  /**
   * Alternates the contenders. Both stock set-ups run in the first round, and the faster after
   * that.
   */
  void compare(String name, Load load, int rounds) throws Exception {
    for (Contender contender :
        List.of(Contender.BOBBIN, Contender.STOCK_DEFAULTS, Contender.STOCK_SYNCHRONOUS)) {
      measure(name, load, contender);
    }
    Contender stock = figures.keepFasterStock(name, rate(name));
    for (int round = 1; round < rounds; round++) {
      measure(name, load, Contender.BOBBIN);
      measure(name, load, stock);
    }
  }

  void measure(String name, Load load, Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory);
        Generator generator = start(servers, load)) {
      note(name, servers, generator);
    }
  }

  /** The CPU is the managers' alone, without the database's. */
  void measureOnPostgres(String name, Load load) throws Exception {
    try (Postgres postgres = new Postgres(Host.LOOPBACK);
        Servers servers = new Servers(Contender.BOBBIN, directory);
        Generator generator = new Generator(load)) {
      servers.prepare(load);
      List<Integer> ports = servers.startThreeManagers(postgres);
      generator.connect(
          ports.stream()
              .map(port -> new InetSocketAddress(InetAddress.getLoopbackAddress(), port + 1))
              .toList(),
          ports.stream()
              .map(port -> new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
              .toList(),
          () -> new Applications(servers.client()).unmanaged(load.applications(), load.queues()));
      // Three JVMs that are still interpreting cannot take the whole load on the cores of one.
      generator.rampUp(60);
      note(name, servers, generator);
    }
  }

  /** Keeps the load on, and looks at the heap after each stretch. */
  void endure(String name, Load load, Duration stretch, int stretches) throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory);
        Generator generator = start(servers, load)) {
      for (int i = 1; i <= stretches; i++) {
        Generator.Window window = generator.run(stretch);
        figures.add(rate(name), Contender.BOBBIN, window.containers() / window.seconds());
        figures.add(name + ": slowest call, ms", Contender.BOBBIN, (double) window.slowestCallMs());
        figures.add(
            "%s: live heap after %d s, MB".formatted(name, i * stretch.toSeconds()),
            Contender.BOBBIN,
            generator.during(servers::liveHeapMb));
      }
    }
  }

  private void note(String name, Servers servers, Generator generator) throws Exception {
    generator.run(WARM_UP);
    long cpuBefore = servers.cpuMicros();
    Generator.Window window = generator.run(WINDOW);
    figures.add(rate(name), servers.contender, window.containers() / window.seconds());
    figures.add(
        name + ": CPU per container, µs",
        servers.contender,
        (double) (servers.cpuMicros() - cpuBefore) / Math.max(1, window.containers()));
    figures.add(name + ": RSS, MB", servers.contender, servers.rssMb());
    figures.add(name + ": slowest call, ms", servers.contender, (double) window.slowestCallMs());
    if (window.nodeLocal() > 0) {
      figures.add(name + ": node-local, %", servers.contender, 100 * window.nodeLocal());
    }
  }

  private static Generator start(Servers servers, Load load) throws Exception {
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
