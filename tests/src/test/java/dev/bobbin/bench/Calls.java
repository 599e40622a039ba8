package dev.bobbin.bench;

import com.google.common.collect.Iterables;
import dev.bobbin.bench.load.Generator;
import dev.bobbin.bench.load.Load;
import dev.bobbin.cluster.Databases;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Distribution;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodeLabelsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNodesToLabelsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueUserAclsInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationTimeoutsRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.util.Times;

/** Times what users call, on a full cluster with applications that wait and a history. */
record Calls(Path directory, Figures figures) {
  private static final int MAX_CALLS = 200;
  private static final Duration PER_CALL = Duration.ofMillis(700);

  /** What a stock manager keeps by default. */
  private static final int KEPT_BY_STOCK = 1000;

  void measure(String name, int nodes, int live, int ended, Contender contender) throws Exception {
    try (Servers servers = new Servers(contender, directory)) {
      servers.racks(nodes);
      servers.startManager();
      Applications applications = new Applications(servers.client());
      int real = Math.min(ended, KEPT_BY_STOCK);

      AtomicInteger left = new AtomicInteger(real - 1);
      Applications.inThreads(
          8,
          () -> {
            while (left.getAndDecrement() > 0) {
              submitAndKill(applications);
            }
            return null;
          });
      ApplicationId over = submitAndKill(applications);
      if (contender == Contender.BOBBIN && ended > real) {
        copyRow(servers, Convert.app(over), ended - real);
      }

      try (Generator generator =
          Throughput.connect(servers, new Load(nodes, 5, nodes, Load.Kind.FULL))) {
        generator.satisfy(0);
        generator.during(() -> Lists.submit(servers, live - 5));
        Map<String, Callable<?>> calls = generator.during(() -> calls(servers, applications, over));
        for (Map.Entry<String, Callable<?>> call : calls.entrySet()) {
          figures.add(
              "%s: %s, ms".formatted(name, call.getKey()),
              contender,
              generator.during(() -> timeWarm(call.getValue())));
        }
      }
    }
  }

  static double medianMs(int count, Callable<?> call) throws Exception {
    List<Double> times = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long start = System.nanoTime();
      call.call();
      times.add((System.nanoTime() - start) / 1e6);
    }
    return Figures.median(times);
  }

  /** A call that takes long is a process, or is made once more. */
  private static double timeWarm(Callable<?> call) throws Exception {
    double firstMs = medianMs(1, call);
    return firstMs > 4 * PER_CALL.toMillis()
        ? firstMs
        : medianMs(
            (int)
                Math.max(
                    1,
                    Math.min(
                        MAX_CALLS,
                        PER_CALL.toMillis()
                            / (firstMs > PER_CALL.toMillis() ? firstMs : medianMs(1, call)))),
            call);
  }

  private static Map<String, Callable<?>> calls(
      Servers servers, Applications applications, ApplicationId over) throws Exception {
    ApplicationClientProtocol rpc = servers.client();
    ApplicationAttemptId attempt =
        rpc.getApplications(
                GetApplicationsRequest.newInstance(EnumSet.of(YarnApplicationState.RUNNING)))
            .getApplicationList()
            .get(0)
            .getCurrentApplicationAttemptId();
    ApplicationId running = attempt.getApplicationId();
    ApplicationSubmissionContext waiting = applications.create(List.of("true"));
    applications.submit(waiting);
    ContainerId container =
        rpc.getContainers(GetContainersRequest.newInstance(attempt))
            .getContainerList()
            .get(0)
            .getContainerId();
    GetApplicationsRequest hundred = GetApplicationsRequest.newInstance();
    hundred.setLimit(100);
    AtomicInteger changes = new AtomicInteger();
    Map<String, Callable<?>> calls = new LinkedHashMap<>();
    calls.put(
        "getNewApplication", () -> rpc.getNewApplication(GetNewApplicationRequest.newInstance()));
    calls.put("submitApplication and forceKillApplication", () -> submitAndKill(applications));
    calls.put("getApplicationReport, running", () -> applications.report(running));
    calls.put(
        "getApplicationReport, waiting", () -> applications.report(waiting.getApplicationId()));
    calls.put("getApplicationReport, ended", () -> applications.report(over));
    calls.put(
        "getApplications",
        () -> rpc.getApplications(GetApplicationsRequest.newInstance()).getApplicationList());
    calls.put("getApplications, 100", () -> rpc.getApplications(hundred).getApplicationList());
    calls.put(
        "getApplicationAttempts",
        () -> rpc.getApplicationAttempts(GetApplicationAttemptsRequest.newInstance(running)));
    calls.put(
        "getApplicationAttemptReport",
        () ->
            rpc.getApplicationAttemptReport(
                GetApplicationAttemptReportRequest.newInstance(attempt)));
    calls.put(
        "getContainers",
        () -> rpc.getContainers(GetContainersRequest.newInstance(attempt)).getContainerList());
    calls.put(
        "getContainerReport",
        () -> rpc.getContainerReport(GetContainerReportRequest.newInstance(container)));
    calls.put(
        "updateApplicationTimeouts",
        () ->
            rpc.updateApplicationTimeouts(
                UpdateApplicationTimeoutsRequest.newInstance(
                    running,
                    Map.of(
                        ApplicationTimeoutType.LIFETIME,
                        Times.formatISO8601(
                            System.currentTimeMillis()
                                + 86_400_000
                                + changes.incrementAndGet())))));
    calls.put(
        "getClusterMetrics", () -> rpc.getClusterMetrics(GetClusterMetricsRequest.newInstance()));
    calls.put(
        "getClusterNodes",
        () -> rpc.getClusterNodes(GetClusterNodesRequest.newInstance()).getNodeReports());
    calls.put(
        "getQueueInfo",
        () -> rpc.getQueueInfo(GetQueueInfoRequest.newInstance("root", false, true, true)));
    calls.put(
        "getQueueUserAcls", () -> rpc.getQueueUserAcls(GetQueueUserAclsInfoRequest.newInstance()));
    calls.put(
        "getClusterNodeLabels",
        () -> rpc.getClusterNodeLabels(GetClusterNodeLabelsRequest.newInstance()));
    calls.put("getNodeToLabels", () -> rpc.getNodeToLabels(GetNodesToLabelsRequest.newInstance()));
    String node =
        rpc.getClusterNodes(GetClusterNodesRequest.newInstance())
            .getNodeReports()
            .get(0)
            .getNodeId()
            .toString();
    UnaryOperator<String> filled =
        text -> text.replace("APP", running.toString()).replace("NODE", node);
    for (String path :
        "info metrics scheduler nodes nodes/NODE apps apps?limit=100 apps/APP apps/APP/state apps/APP/appattempts"
            .split(" ", -1)) {
      calls.put("REST " + path, () -> servers.get("/ws/v1/cluster/" + filled.apply(path)));
    }
    for (String command : List.of("ApplicationCLI application -list", "NodeCLI -list")) {
      calls.put(
          "yarn " + command,
          () ->
              servers
                  .cluster
                  .startClient(
                      Distribution.HADOOP_CLASS_PATH,
                      ("org.apache.hadoop.yarn.client.cli." + command).split(" ", -1))
                  .finish()
                  .assertSuccess());
    }
    if (servers.contender == Contender.BOBBIN) {
      for (String path :
          "overview nodes queues apps apps?search=none apps/APP apps/APP/why cluster checkup"
              .split(" ", -1)) {
        calls.put("/api/v1/" + path, () -> servers.get("/api/v1/" + filled.apply(path)));
      }
      calls.put("/metrics", () -> servers.get("/metrics"));
      for (String command :
          List.of(
              "apps", "nodes", "queues", "status APP", "why APP", "replay APP", "timeline APP")) {
        calls.put(
            "bobbin " + command,
            () -> servers.cluster.bobbin(filled.apply(command).split(" ", -1)).assertSuccess());
      }
    }
    return calls;
  }

  private static ApplicationId submitAndKill(Applications applications) throws Exception {
    ApplicationSubmissionContext context = applications.create(List.of("true"));
    applications.submit(context);
    while (!applications
        .client()
        .forceKillApplication(KillApplicationRequest.newInstance(context.getApplicationId()))
        .getIsKillCompleted()) {
      Thread.sleep(1);
    }
    return context.getApplicationId();
  }

  /**
   * Lists and counts read only the table. {@link HistoryBenchmark} has journals of this size too.
   */
  private static void copyRow(Servers servers, AppId app, int copies) {
    try (Database database = Database.sqlite(Databases.sqliteFile(servers.cluster.data()))) {
      AppTable table = new AppTable(database, app.cluster());
      AppView one =
          Cluster.patiently().until(() -> table.find(app).orElseThrow(), AppView::retired);
      int next = ClusterTable.skipAppIds(database, copies).number();
      for (List<Integer> some :
          Iterables.partition(IntStream.range(next - copies, next).boxed().toList(), 5000)) {
        table.publish(
            some.stream()
                .map(
                    number ->
                        new AppView(
                            new AppId(app.cluster(), number),
                            one.version(),
                            one.submission(),
                            one.placement(),
                            one.submittedAt(),
                            0,
                            one.phase(),
                            1,
                            one.attempts(),
                            one.earlier(),
                            one.outcome(),
                            true,
                            false))
                .toList());
      }
    }
  }
}
