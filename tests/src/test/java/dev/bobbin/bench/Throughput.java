package dev.bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import java.nio.file.Path;
import java.time.Duration;

/** Runs the generator against a manager, and notes what the manager did and used. */
record Throughput(Path directory, Figures figures) {
  static final Duration WARM_UP = Duration.ofSeconds(30);
  static final Duration WINDOW = Duration.ofSeconds(15);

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
        Generator generator = startOnThree(servers, postgres, load)) {
      // Three JVMs that are still interpreting cannot take the whole load on the cores of one.
      generator.rampUp(load, 60);
      note(name, servers, generator);
    }
  }

  /**
   * From the kill of the scheduler's manager until every master has been granted one more
   * container.
   */
  void failOver(String name, Load load) throws Exception {
    try (Postgres postgres = new Postgres(Host.LOOPBACK);
        Servers servers = new Servers(Contender.BOBBIN, directory);
        Generator generator = startOnThree(servers, postgres, load)) {
      generator.rampUp(load, 20);
      generator.satisfy(0);
      generator.run(WINDOW);
      JsonNode members =
          new ObjectMapper().readTree(servers.get("/api/v1/cluster")).path("members");
      String web =
          Streams.stream(members)
              .filter(member -> member.path("scheduler").asBoolean())
              .findFirst()
              .orElseThrow()
              .path("web")
              .asText();
      servers.processes.stream()
          .filter(manager -> manager.out().contains(web))
          .findFirst()
          .orElseThrow()
          .kill();
      figures.add(name + ", s", Contender.BOBBIN, generator.satisfy(1).seconds());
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
    return connect(servers, load);
  }

  private static Generator startOnThree(Servers servers, Postgres postgres, Load load)
      throws Exception {
    servers.prepare(load);
    servers.startThreeManagers(postgres);
    Generator generator = connect(servers, load);
    generator.openPorts();
    return generator;
  }

  static Generator connect(Servers servers, Load load) throws Exception {
    Generator generator = servers.generator(false);
    generator.addNodes(load.nodes());
    generator.addMasters(
        load,
        () -> new Applications(servers.client()).unmanaged(load.applications(), load.queues()));
    return generator;
  }

  private static String rate(String name) {
    return name + ": containers/s";
  }
}
