package dev.bobbin.failover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;

/** Run by scripts/bench-failover. */
public final class FailoverBench {
  private static final Duration BUSY = Duration.ofSeconds(60);

  /** Lets a restarted manager take its share of the shards, and finish compiling. */
  private static final Duration SETTLE = Duration.ofSeconds(8);

  private final Site site;
  private final YarnClient yarn;

  private FailoverBench(Site site) throws IOException {
    this.site = site;
    yarn = site.cluster.yarn();
  }

  /** Arguments: an empty directory, and the number of rounds. */
  public static void main(String[] arguments) throws Exception {
    // The managers get the launcher's own JVM flags.
    try (Site site =
        new Site(Path.of(arguments[0]), Site.Layout.LOOPBACK, Map.of("BOBBIN_OPTS", ""))) {
      FailoverBench bench = new FailoverBench(site.start());
      bench.failOver(Integer.parseInt(arguments[1]));
      bench.keepBusy();
    }
  }

  private void failOver(int rounds) throws Exception {
    List<Long> times = new ArrayList<>();
    for (int round = 1; round <= rounds; round++) {
      for (int i = 0; i < 10; i++) {
        startApplication();
      }
      Thread.sleep(SETTLE.toMillis());
      long calmAt = System.currentTimeMillis();
      long calm = startApplication() - calmAt;
      int victim = site.scheduler();

      long killedAt = System.currentTimeMillis();
      site.managers.get(victim).kill();
      long ms = startApplication() - killedAt;

      times.add(ms);
      System.err.printf(
          "Round %d: %d ms after the kill of rm%d, %d ms without a kill, load average %.1f%n",
          round, ms, victim + 1, calm, load());
      site.restartManager(victim);
    }
    Collections.sort(times);
    System.err.printf(
        "Median %d ms, least %d ms, most %d ms%n",
        (times.get((rounds - 1) / 2) + times.get(rounds / 2)) / 2,
        times.get(0),
        times.get(rounds - 1));
  }

  private void keepBusy() throws Exception {
    Map<String, Long> before = site.incarnations();
    int loops = 4 * Runtime.getRuntime().availableProcessors();
    for (int i = 0; i < loops; i++) {
      site.cluster.start(List.of("sh", "-c", "while :; do :; done"), Map.of());
    }
    int applications = 0;
    for (long start = System.nanoTime();
        System.nanoTime() - start < BUSY.toNanos();
        applications++) {
      startApplication();
    }
    assertThat(site.incarnations()).as("the members, after a busy minute").isEqualTo(before);
    System.err.printf(
        "No manager was evicted in %d s of %d busy loops and %d applications, load average %.1f%n",
        BUSY.toSeconds(), loops, applications, load());
  }

  /** Submits an application, and gives the time that its process read from the clock. */
  private long startApplication() throws Exception {
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    Path started = site.cluster.root().resolve(context.getApplicationId().toString());
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(
            Map.of(), Map.of(), List.of("date +%s%3N > " + started), null, null, null));
    context.setResource(Resource.newInstance(1024, 1));
    context.setMaxAppAttempts(1);
    yarn.submitApplication(context);
    Cluster.patiently().until(() -> started.toFile().length() > 0);
    return Long.parseLong(Files.readString(started).strip());
  }

  private static double load() {
    return ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage();
  }
}
