package dev.bobbin.bench;

import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.harness.Cluster;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;

/** Submissions to a full cluster, and lists of the applications that then wait. */
record Lists(Path directory, Figures figures) {
  private static final int WAITING = 5000;
  private static final int THREADS = 8;
  private static final int LISTS = 40;

  void measure(Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory)) {
      servers.startManager();
      try (Generator generator =
          Throughput.connect(servers, new Load(1000, 10, 1000, Load.Kind.FULL))) {
        generator.satisfy(0);
        figures.add(
            "Submissions/s from 8 threads, the first 5,000",
            contender,
            generator.during(() -> submit(servers, WAITING)));
        GetApplicationsRequest waiting =
            GetApplicationsRequest.newInstance(EnumSet.of(YarnApplicationState.ACCEPTED));
        Callable<Integer> list =
            () -> servers.client().getApplications(waiting).getApplicationList().size();
        generator.during(() -> Cluster.patiently().until(list, count -> count == WAITING));
        generator.during(() -> Calls.medianMs(LISTS, list));
        generator.sinceLast();
        figures.add(
            "Listing 5,000 waiting applications, ms",
            contender,
            generator.during(() -> Calls.medianMs(LISTS, list)));
        figures.add(
            "Slowest other call during those listings, ms",
            contender,
            (double) generator.sinceLast().slowestCallMs());
        generator.during(() -> submit(servers, 3 * WAITING));
        figures.add(
            "Submissions/s from 8 threads, after 20,000",
            contender,
            generator.during(() -> submit(servers, WAITING)));
      }
    }
  }

  /** Gives the rate. Each takes an id first, as a client does. */
  static double submit(Servers servers, int count) throws Exception {
    Applications applications = new Applications(servers.client());
    AtomicInteger left = new AtomicInteger(count);
    long start = System.nanoTime();
    Applications.inThreads(
        THREADS,
        () -> {
          while (left.getAndDecrement() > 0) {
            applications.submit(applications.create(List.of("true")));
          }
          return null;
        });
    return count * 1e9 / (System.nanoTime() - start);
  }
}
