package dev.bobbin.bench.load;

import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocolPB;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationReportProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerIdProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ContainerLaunchContextProto;
import org.apache.hadoop.yarn.proto.YarnProtos.FinalApplicationStatusProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ResourceProto;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.ContainerTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.GetApplicationReportRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.GetApplicationReportResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.GetNewApplicationRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.GetNewApplicationResponseProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.StartContainerRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.SubmitApplicationRequestProto;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.SubmitApplicationResponseProto;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;

/**
 * Submits jobs in their order, one as another ends. Each job's client asks for its report every
 * second.
 */
final class JobStream {
  private static final long POLL_MS = 1000;
  private static final ResourceProto MASTER =
      ResourceProto.newBuilder().setMemory(2048).setVirtualCores(1).build();

  private final Site site;
  private final Iterator<Job> jobs;
  private final Map<String, List<RpcLine>> clients = new HashMap<>();
  private final Map<Integer, Job> unlaunched = new HashMap<>();
  private final boolean paced;
  private int submitted;
  private int live;

  /** If it is {@code paced}, the caller says when each is submitted. */
  JobStream(Site site, Iterator<Job> jobs, boolean paced) {
    this.paced = paced;
    this.site = site;
    this.jobs = jobs;
  }

  boolean isOver() {
    return live == 0 && !jobs.hasNext();
  }

  void submitNext() throws IOException {
    if (!jobs.hasNext()) {
      return;
    }
    Job job = jobs.next();
    live++;
    RpcLine client = clientOf(job.user());
    client.call(
        "getNewApplication",
        GetNewApplicationRequestProto.getDefaultInstance(),
        GetNewApplicationResponseProto.parser(),
        fresh -> {
          unlaunched.put(fresh.getApplicationId().getId(), job);
          ApplicationSubmissionContextProto.Builder context =
              ApplicationSubmissionContextProto.newBuilder()
                  .setApplicationId(fresh.getApplicationId())
                  .setApplicationName("job")
                  .setApplicationType("MAPREDUCE")
                  .setQueue(job.queue())
                  .setResource(MASTER)
                  .setMaxAppAttempts(1)
                  .setAmContainerSpec(
                      ContainerLaunchContextProto.newBuilder().addCommand("master"));
          client.call(
              "submitApplication",
              SubmitApplicationRequestProto.newBuilder()
                  .setApplicationSubmissionContext(context)
                  .build(),
              SubmitApplicationResponseProto.parser(),
              accepted -> poll(client, fresh.getApplicationId()));
        });
  }

  void launch(SimulatedNode node, StartContainerRequestProto request) throws IOException {
    ContainerIdProto container =
        ContainerTokenIdentifierProto.parseFrom(request.getContainerToken().getIdentifier())
            .getContainerId();
    int app = container.getAppAttemptId().getApplicationId().getId();
    Job job = unlaunched.remove(app);
    // A manager repeats a launch whose answer is late.
    if (job == null) {
      return;
    }
    Token<?> token =
        TokenBytes.credentials(
                request.getContainerLaunchContext().getTokens().asReadOnlyByteBuffer())
            .getAllTokens()
            .stream()
            .filter(one -> one.getKind().equals(AMRMTokenIdentifier.KIND_NAME))
            .findFirst()
            .orElseThrow();
    JobMaster master =
        new JobMaster(
            app,
            site,
            token,
            job,
            node.start(container, MASTER, SimulatedNode.FOR_EVER),
            () -> {
              live--;
              if (++site.tally().jobs % 1000 == 0) {
                System.err.printf(
                    "  %d jobs, %d containers%n", site.tally().jobs, site.tally().completed);
              }
              if (!paced) {
                submitNext();
              }
            });
    // No real master is up before its launcher has heard that it started.
    site.loop().at(Loop.now() + 100, () -> master.register(master::allocate));
  }

  private void poll(RpcLine client, ApplicationIdProto app) throws IOException {
    client.call(
        "getApplicationReport",
        GetApplicationReportRequestProto.newBuilder().setApplicationId(app).build(),
        GetApplicationReportResponseProto.parser(),
        response -> {
          ApplicationReportProto report = response.getApplicationReport();
          if (report.getFinalApplicationStatus() == FinalApplicationStatusProto.APP_UNDEFINED) {
            site.loop().at(Loop.now() + POLL_MS, () -> poll(client, app));
          } else if (report.getFinalApplicationStatus()
              != FinalApplicationStatusProto.APP_SUCCEEDED) {
            throw new IOException("A job did not succeed: " + report.getDiagnostics());
          }
        });
  }

  /** A few connections for each user, so that a user's jobs do not wait for each other here. */
  private RpcLine clientOf(String user) throws IOException {
    List<RpcLine> lines = clients.computeIfAbsent(user, unused -> new ArrayList<>());
    if (lines.size() < 4) {
      lines.add(
          new RpcLine(
              site.loop(),
              site.managers().clients(),
              submitted,
              ApplicationClientProtocolPB.class,
              user,
              null));
    }
    submitted++;
    Collections.rotate(lines, 1);
    return lines.get(0);
  }
}
