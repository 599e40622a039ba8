package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Endpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;

/** What one user sees of an idle cluster with one real worker. */
record Latency(Path directory, Figures figures) {
  private static final int FEW_JOBS = 5;
  private static final int SUBMISSIONS = 60;
  private static final int ASKS = 600;
  private static final long POLL_MS = 5;

  void measure(Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory)) {
      // Room for every container that is asked for, since none of them is started.
      servers.set("yarn.nodemanager.resource.memory-mb", String.valueOf(2 * ASKS * 1024));
      servers.set("yarn.nodemanager.resource.cpu-vcores", String.valueOf(2 * ASKS));
      long start = System.nanoTime();
      servers.startUp();
      figures.add("Cold start to ready, s", contender, (System.nanoTime() - start) / 1e9);
      servers.addStockWorker();
      Applications applications = new Applications(servers.client());
      List<Double> launches = new ArrayList<>();
      for (int job = 1; job <= SUBMISSIONS; job++) {
        launches.add(launchMs(servers, applications));
        if (job == FEW_JOBS) {
          figures.add("RSS of manager and worker after five jobs, MB", contender, servers.rssMb());
        }
      }
      figures.add(
          "Submit to the master's process running, ms", contender, medianOnceWarm(launches));
      figures.add(
          "Ask to grant, ms",
          contender,
          medianOnceWarm(grantsMs(servers, applications, ASKS, POLL_MS)));
    }
  }

  /** On servers that have just started. */
  void measureCold(Contender contender, Figures into) throws Exception {
    try (Servers servers = new Servers(contender, directory)) {
      servers.set("yarn.nodemanager.resource.memory-mb", "65536");
      servers.set("yarn.nodemanager.resource.cpu-vcores", "64");
      servers.useTokens();
      servers.startUp();
      servers.addStockWorker();
      into.add(
          "Ask to grant, the first 25, ms",
          contender,
          Figures.median(grantsMs(servers, new Applications(servers.client()), 25, 300)));
    }
  }

  /** The process itself reads the clock. */
  private static double launchMs(Servers servers, Applications applications) throws Exception {
    Path started = Files.createTempFile(servers.cluster.root(), "started", "");
    ApplicationSubmissionContext context =
        applications.create(List.of("echo $EPOCHREALTIME > " + started));
    Instant submitted = Instant.now();
    applications.submit(context);
    Cluster.patiently()
        .pollDelay(Duration.ofMillis(100))
        .until(() -> applications.report(context.getApplicationId()).getFinishTime() > 0);
    return 1000 * Double.parseDouble(Files.readString(started).strip().replace(',', '.'))
        - ChronoUnit.MICROS.between(Instant.EPOCH, submitted) / 1000.0;
  }

  private static List<Double> grantsMs(
      Servers servers, Applications applications, int asks, long pauseMs) throws Exception {
    ApplicationMasterProtocol master =
        register(servers, applications.unmanaged(1, List.of("default")).get(0));
    List<Double> times = new ArrayList<>();
    int responseId = 0;
    for (int i = 0; i < asks; i++) {
      Thread.sleep(pauseMs);
      List<ResourceRequest> ask =
          List.of(
              ResourceRequest.newInstance(
                  Priority.newInstance(1), "*", Resource.newInstance(1024, 1), 1));
      long start = System.nanoTime();
      while (master
          .allocate(AllocateRequest.newInstance(responseId++, 0, ask, List.of(), null))
          .getAllocatedContainers()
          .isEmpty()) {
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Cluster.PATIENCE);
        ask = List.of();
        Thread.sleep(POLL_MS);
      }
      times.add((System.nanoTime() - start) / 1e6);
    }
    return times;
  }

  static ApplicationMasterProtocol register(Servers servers, Token<?> token) throws Exception {
    UserGroupInformation user = UserGroupInformation.createRemoteUser("master");
    SecurityUtil.setTokenService(token, servers.address(Endpoint.MASTER));
    user.addToken(token);
    ApplicationMasterProtocol master =
        user.doAs(
            (PrivilegedExceptionAction<ApplicationMasterProtocol>)
                () -> ClientRMProxy.createRMProxy(servers.conf, ApplicationMasterProtocol.class));
    master.registerApplicationMaster(
        RegisterApplicationMasterRequest.newInstance("localhost", 0, ""));
    return master;
  }

  private static double medianOnceWarm(List<Double> times) {
    return Figures.median(times.subList(times.size() / 2, times.size()));
  }
}
