package dev.bobbin.failover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Run by scripts/test-partitions, which makes the namespaces and starts this in the router's. */
public final class PartitionTrial {
  private static final int DATABASE = Site.MANAGERS;

  private final Site site;
  private final Workload workload;

  private PartitionTrial(Site site) throws Exception {
    this.site = site;
    workload = new Workload(site.start());
  }

  /** Arguments: an empty directory, and the start of the namespaces' names. */
  public static void main(String[] arguments) throws Exception {
    List<Host> hosts =
        IntStream.range(0, Site.MANAGERS + 1)
            .mapToObj(
                i -> new Host(address(i), List.of("ip", "netns", "exec", arguments[1] + (i + 1))))
            .toList();
    Site.Layout layout =
        new Site.Layout(hosts.subList(0, Site.MANAGERS), hosts.get(DATABASE), "10.77.1.1");
    try (Site site = new Site(Path.of(arguments[0]), layout, Map.of())) {
      PartitionTrial trial = new PartitionTrial(site);
      trial.cutOff("the other managers", true, false);
      trial.cutOff("the database", false, true);
      trial.cutOff("both", true, true);
      trial.workload.finish();
    }
  }

  /**
   * The scheduler's manager loses every packet to and from those. Clients and workers still reach
   * it.
   */
  private void cutOff(String from, boolean managers, boolean database) throws Exception {
    int victim = site.scheduler();
    Map<String, Long> others = new HashMap<>(site.incarnations());
    others.remove(site.web(victim));
    int[] peers =
        IntStream.rangeClosed(0, DATABASE)
            .filter(peer -> peer == DATABASE ? database : managers && peer != victim)
            .toArray();

    long start = System.nanoTime();
    blackHoles("add", victim, peers);
    Cluster.patiently().until(() -> !site.incarnations().containsKey(site.web(victim)));
    double evicted = secondsSince(start);
    workload.awaitTakeoverFrom(victim);
    double working = secondsSince(start);
    Cluster.patiently().ignoreExceptions().until(() -> site.status(victim, "/readyz") == 503);
    assertThat(site.serviceStates().get(victim))
        .as("the manager that is cut off")
        .isEqualTo("standby");

    start = System.nanoTime();
    blackHoles("del", victim, peers);
    site.awaitWhole();
    double whole = secondsSince(start);
    workload.awaitProgress();
    assertThat(site.incarnations()).as("the majority stayed").containsAllEntriesOf(others);
    System.err.printf(
        "Cut from %s: evicted after %.1f s, new work done after %.1f s, rejoined %.1f s after the repair.%n",
        from, evicted, working, whole);
  }

  private void blackHoles(String verb, int victim, int[] peers) throws Exception {
    for (int peer : peers) {
      for (int[] way : new int[][] {{victim, peer}, {peer, victim}}) {
        site.cluster
            .start(
                List.of(
                    "ip",
                    "rule",
                    verb,
                    "from",
                    address(way[0]),
                    "to",
                    address(way[1]),
                    "blackhole"),
                Map.of())
            .finish()
            .assertSuccess();
      }
    }
  }

  private static String address(int host) {
    return "10.77.%d.2".formatted(host + 1);
  }

  private static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }
}
