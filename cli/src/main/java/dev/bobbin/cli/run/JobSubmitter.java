package dev.bobbin.cli.run;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.master.Job;
import dev.bobbin.cli.text.Shell;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.ImageVariables;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.wire.logs.RemoteLogs;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.util.YarnClientUtils;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.Records;

/** An application id, for a job that fits the cluster. */
public final class JobSubmitter {
  private static final long MASTER_MEMORY_MB = 512;

  /** A job ends when so many of its masters have failed within the window. */
  private static final int MASTERS = 5;

  private static final Duration MASTERS_WINDOW = Duration.ofMinutes(10);

  /** The worker's own installation has the master, so nothing is uploaded. */
  private static final String MASTER_COMMAND =
      """
      BOBBIN_OPTS='-Xms16m -Xmx256m' exec "${BOBBIN_HOME:?this node is not a Bobbin worker}/bin/bobbin" master \\
        >"${LOG_DIRS%%,*}/stdout" 2>"${LOG_DIRS%%,*}/stderr"
      """;

  private final Connection connection;

  private final ApplicationId id;

  private JobSubmitter(Connection connection, ApplicationId id) {
    this.connection = connection;
    this.id = id;
  }

  public static JobSubmitter prepare(Connection connection, Job job) {
    GetNewApplicationResponse reply =
        connection.call(m -> m.getNewApplication(GetNewApplicationRequest.newInstance()));
    List<NodeReport> nodes =
        connection.nodes().stream().filter(node -> !node.getNodeState().isInactiveState()).toList();
    // With no worker yet, the job waits for one, whose size nobody knows.
    if (!nodes.isEmpty()) {
      requireFit(job, reply.getMaximumResourceCapability(), "");
    }
    // On one node, a task that fits only without its master would wait for ever.
    if (nodes.size() == 1) {
      requireFit(
          job,
          besideTheMaster(nodes.get(0).getCapability(), connection.conf()),
          " beside the application's master");
    }
    return new JobSubmitter(connection, reply.getApplicationId());
  }

  public ApplicationId id() {
    return id;
  }

  public void submit(Job job, Heading heading) throws IOException {
    ContainerLaunchContext master =
        ContainerLaunchContext.newInstance(
            Map.of(),
            Map.of(ImageVariables.RUNTIME, "default"),
            List.of(Shell.forLaunchContext(MASTER_COMMAND)),
            Map.of(),
            job.asCredentials(fileSystemTokens(job)),
            Map.of());
    ApplicationSubmissionContext context = Records.newRecord(ApplicationSubmissionContext.class);
    context.setApplicationId(id);
    context.setApplicationName(heading.name());
    context.setApplicationType(TaskNotes.APPLICATION_TYPE);
    context.setApplicationTags(heading.tags());
    context.setQueue(heading.queue());
    context.setNodeLabelExpression(heading.label());
    context.setPriority(
        heading.priority() == null ? null : Priority.newInstance(heading.priority()));
    context.setAMContainerSpec(master);
    context.setResource(Resource.newInstance(MASTER_MEMORY_MB, 1));
    context.setMaxAppAttempts(MASTERS);
    context.setAttemptFailuresValidityInterval(MASTERS_WINDOW.toMillis());
    context.setKeepContainersAcrossApplicationAttempts(true);
    connection.call(m -> m.submitApplication(SubmitApplicationRequest.newInstance(context)));
    ApplicationReport report = connection.report(id);
    if (report.getYarnApplicationState() == YarnApplicationState.FAILED) {
      throw new SetupException(id + " failed: " + report.getDiagnostics().strip());
    }
  }

  /** Under Kerberos, what workers need to fetch the job's files and to upload its logs. */
  private Credentials fileSystemTokens(Job job) throws IOException {
    Credentials tokens = new Credentials();
    if (UserGroupInformation.isSecurityEnabled()) {
      Configuration conf = connection.conf();
      Set<URI> places = new HashSet<>(job.inputs().stream().map(Job.Input::source).toList());
      RemoteLogs.of(connection.settings()).ifPresent(logs -> places.add(logs.root()));
      for (URI place : places) {
        new org.apache.hadoop.fs.Path(place)
            .getFileSystem(conf)
            .addDelegationTokens(YarnClientUtils.getRmPrincipal(conf), tokens);
      }
    }
    return tokens;
  }

  private static Resource besideTheMaster(Resource node, Configuration conf) {
    long step = Math.max(1, conf.getLong(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, 1));
    long masterMb = (MASTER_MEMORY_MB + step - 1) / step * step;
    long freeMb = Math.max(0, node.getMemorySize() - masterMb) / step * step;
    return Resource.newInstance(freeMb, node.getVirtualCores() - 1);
  }

  private static void requireFit(Job job, Resource most, String where) {
    if (job.memoryMb() > most.getMemorySize()) {
      throw tooLarge("--memory", job.memoryMb() + " MB", most.getMemorySize() + " MB" + where);
    }
    if (job.vcores() > most.getVirtualCores()) {
      throw tooLarge("--vcores", String.valueOf(job.vcores()), most.getVirtualCores() + where);
    }
  }

  private static SetupException tooLarge(String option, String asked, String most) {
    return new SetupException(
        "%s is %s, but no node can give a container more than %s. Ask for less, or add a larger worker."
            .formatted(option, asked, most));
  }
}
