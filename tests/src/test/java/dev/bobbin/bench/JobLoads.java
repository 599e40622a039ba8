package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Heartbeats;
import dev.bobbin.bench.load.Job;
import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Managers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;

/**
 * Loads of whole jobs: submitted, launched, run, reported and ended, while clients and a dashboard
 * read.
 */
record JobLoads(Path directory, Figures figures) {
  private static final List<String> DASHBOARD =
      List.of("metrics", "scheduler", "apps?states=ACCEPTED,RUNNING");
  private static final int POLLS_PER_NODE_LIST = 10;

  /** 200 at a time, of 600 tasks each, on 1,000 nodes. */
  void alike(String name, Contender contender) throws Exception {
    try (Servers servers = start(contender, 1000, Map.of("default", 100));
        Generator generator = servers.generator(true)) {
      generator.addNodes(1000);
      generator.startJobs(
          IntStream.iterate(0, i -> i + 1)
              .mapToObj(i -> new Job("user" + i % 10, "default", 600, 0, 1, 0))
              .iterator(),
          200);
      long containers = generator.run(Throughput.WARM_UP.plus(Throughput.WINDOW)).containers();
      long cpuBefore = servers.cpuMicros();
      Generator.Window window = generator.run(Throughput.WINDOW);
      note(name, contender, window, servers.cpuMicros() - cpuBefore);
      if (contender == Contender.BOBBIN) {
        figures.add(
            name + ": bytes stored per container",
            contender,
            (double) servers.storedBytes() / (containers + window.containers()));
      }
    }
  }

  /** 300 at a time on 3,000 nodes, from a cold start to the end of the last. */
  void day(String name, List<Job> jobs, Contender contender) throws Exception {
    ExecutorService dashboard = Executors.newSingleThreadExecutor();
    try (Servers servers = start(contender, 3000, Job.QUEUES);
        Generator generator = servers.generator(true)) {
      generator.addNodes(3000);
      long cpuBefore = servers.cpuMicros();
      Future<?> polling = dashboard.submit(() -> poll(servers));
      generator.startJobs(jobs.iterator(), 300);
      Generator.Window window = generator.finishJobs(Duration.ofHours(2));
      long cpuMicros = servers.cpuMicros() - cpuBefore;
      if (!polling.cancel(true)) {
        polling.get();
      }
      note(name, contender, window, cpuMicros);
      figures.add(name + ": time, s", contender, window.seconds());
      figures.add(name + ": node-local, %", contender, 100 * window.nodeLocal());
      if (contender == Contender.BOBBIN) {
        figures.add(
            name + ": bytes stored per container",
            contender,
            (double) servers.storedBytes() / window.containers());
      }
    } finally {
      dashboard.shutdownNow();
    }
  }

  /** Fails unless simulated nodes send every field that a real worker does. */
  void compareWithARealWorker() throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory);
        Heartbeats heartbeats = new Heartbeats(servers.address(Endpoint.TRACKER))) {
      servers.startManager();
      List<String> options = new ArrayList<>(List.of("--auth", "simple", "--data", "worker"));
      Managers.ENDPOINTS.forEach(
          endpoint ->
              options.add(
                  "-D%s=%s"
                      .formatted(
                          endpoint.key(),
                          endpoint == Endpoint.TRACKER
                              ? heartbeats.address()
                              : servers.conf.get(endpoint.key()))));
      servers.cluster.worker(options.toArray(String[]::new));
      Applications applications = new Applications(servers.client());
      ApplicationSubmissionContext job = applications.create(List.of("sleep 3"));
      applications.submit(job);
      Cluster.patiently()
          .until(() -> applications.report(job.getApplicationId()).getFinishTime() > 0);
      assertThat(Heartbeats.simulated()).containsExactlyElementsOf(heartbeats.recorded());
    }
  }

  private Servers start(Contender contender, int nodes, Map<String, Integer> queues)
      throws Exception {
    Servers servers = new Servers(contender, directory);
    servers.racks(nodes);
    servers.queues(queues);
    servers.startManager();
    return servers;
  }

  private void note(String name, Contender contender, Generator.Window window, long cpuMicros) {
    figures.add(name + ": containers/s", contender, window.containers() / window.seconds());
    figures.add(
        name + ": CPU per container, µs",
        contender,
        (double) cpuMicros / Math.max(1, window.containers()));
    figures.add(name + ": slowest allocate, ms", contender, (double) window.slowestAllocateMs());
  }

  private static Void poll(Servers servers) throws Exception {
    for (int round = 0; ; round++) {
      for (String path : DASHBOARD) {
        servers.get("/ws/v1/cluster/" + path);
      }
      if (round % POLLS_PER_NODE_LIST == 0) {
        servers.get("/ws/v1/cluster/nodes");
      }
      Thread.sleep(1000);
    }
  }
}
