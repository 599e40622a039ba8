package dev.bobbin.gateway;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;

/**
 * A manager with several queues and users, and 16 GB without a label: h1 (2 GB) and h2 (4 GB) in
 * /r1, h3 (8 GB) in /r2, and localhost (2 GB), which alone can launch masters.
 */
final class SharedCluster implements AutoCloseable {
  static final String QUEUES =
      """
      user-limit-factor=-1
      root.queues=default,etl,small,private
      root.acl_submit_applications=\s
      root.default.capacity=50
      root.default.acl_submit_applications=*
      root.etl.capacity=25
      root.etl.acl_submit_applications= staff
      root.etl.acl_administer_queue=lead
      root.etl.default-application-priority=3
      root.etl.maximum-application-lifetime=3600
      root.small.capacity=12.5
      root.small.maximum-capacity=12.5
      root.small.accessible-node-labels=\s
      root.private.capacity=12.5
      root.private.state=STOPPED
      queue-mappings=g:staff:etl
      """;

  final TestManager manager;
  final YarnClient client;
  final FakeWorker local;
  final Path excluded;

  private final Path queueFile;

  SharedCluster(Path directory) throws Exception {
    queueFile =
        Files.createDirectories(directory.resolve("conf")).resolve("capacity-scheduler.xml");
    writeQueues(QUEUES);
    excluded = Files.writeString(directory.resolve("excluded"), "");
    manager =
        new TestManager(
            directory,
            "bobbin.auth",
            "simple",
            "yarn.resource-types",
            "gpu",
            "hadoop.user.group.static.mapping.overrides",
            "ann=staff;bob=;lead=;viewer=",
            "net.topology.table.file.name",
            Files.writeString(directory.resolve("racks"), "h1 /r1\nh2 /r1\nh3 /r2\n").toString(),
            "yarn.resourcemanager.nodes.exclude-path",
            excluded.toString(),
            "bobbin.scheduler.locality-wait-ms",
            "100",
            "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill",
            "2000");
    manager.worker("h1", 2);
    manager.worker("h2", 4);
    manager.worker("h3", 8);
    local = manager.worker("localhost", 2);
    client = manager.client();
  }

  /** Each line is a key after {@code yarn.scheduler.capacity.}, and its value. */
  void writeQueues(String lines) throws IOException {
    Files.writeString(
        queueFile,
        lines
            .lines()
            .map(
                line ->
                    "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value></property>\n"
                        .formatted((Object[]) line.split("=", 2)))
            .collect(Collectors.joining("", "<configuration>\n", "</configuration>\n")));
  }

  /** Runs the stock {@code yarn rmadmin}, and gives its exit code. */
  int rmadmin(String user, String... arguments) throws Exception {
    return manager.as(user, () -> ToolRunner.run(new RMAdminCLI(manager.conf()), arguments));
  }

  /** A submission whose master must run on localhost. */
  ApplicationSubmissionContext managed(YarnClient submitter) throws Exception {
    ApplicationSubmissionContext context = TestManager.managed(submitter, "default", 1);
    context.setAMContainerResourceRequests(List.of(strict("localhost", 1)));
    return context;
  }

  static ResourceRequest strict(String name, int count) {
    ResourceRequest row = RawMaster.row(name, count);
    row.setRelaxLocality(false);
    return row;
  }

  ApplicationReport report(ApplicationId app) throws Exception {
    return client.getApplicationReport(app);
  }

  void killAll() throws Exception {
    for (ApplicationReport app :
        client.getApplications(
            EnumSet.of(YarnApplicationState.ACCEPTED, YarnApplicationState.RUNNING))) {
      client.killApplication(app.getApplicationId());
    }
    await().until(() -> manager.json("/api/v1/queues").at("/queues/0/apps").asInt(-1) == 0);
  }

  @Override
  public void close() throws Exception {
    manager.close();
  }
}
