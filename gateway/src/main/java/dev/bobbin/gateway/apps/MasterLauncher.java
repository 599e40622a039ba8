package dev.bobbin.gateway.apps;

import dev.bobbin.app.AppCommand.DescribeApp;
import dev.bobbin.app.AppCommand.GetSubmission;
import dev.bobbin.app.AppView;
import dev.bobbin.app.Flow;
import dev.bobbin.app.Submission;
import dev.bobbin.attempt.AttemptCommand.LaunchAnswered;
import dev.bobbin.demand.Allocation;
import dev.bobbin.gateway.Actors;
import dev.bobbin.gateway.Convert;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.model.AttemptId;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.ApplicationConstants;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.SerializedException;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerLaunchContextPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a master's container on its worker. If nothing answers, the attempt will ask again. */
public final class MasterLauncher {
  private static final Logger LOG = LoggerFactory.getLogger(MasterLauncher.class);

  private final WorkerCalls workers;
  private final Actors actors;
  private final Tokens tokens;

  public MasterLauncher(Configuration base, Actors actors, Tokens tokens) {
    this.actors = actors;
    this.tokens = tokens;
    workers = new WorkerCalls(base, tokens);
  }

  public void launch(Allocation master) {
    AttemptId attempt = master.id().attempt();
    try {
      Submission submission = actors.ask(attempt.app(), new GetSubmission(), Submission.class);
      AppView app = actors.ask(attempt.app(), new DescribeApp(), AppView.class);
      StartContainerRequest start =
          StartContainerRequest.newInstance(
              context(app, submission, attempt),
              new TokenPBImpl(
                  tokens.forLaunches(submission.user()).container(master).getContainerToken()));
      actors.tell(attempt, new LaunchAnswered(start(master, submission.user(), start)));
    } catch (IOException | YarnException e) {
      LOG.warn(
          "Cannot launch {} on {} yet: {}", master.id(), master.grant().node(), Causes.describe(e));
    }
  }

  /** Gives the worker's refusal, or nothing. */
  private String start(Allocation master, String user, StartContainerRequest start)
      throws IOException, YarnException {
    return workers.call(
        master.grant().node(),
        master.id().attempt(),
        user,
        worker -> {
          ContainerId id = Convert.yarn(master.id());
          SerializedException refusal =
              worker
                  .startContainers(StartContainersRequest.newInstance(List.of(start)))
                  .getFailedRequests()
                  .get(id);
          // The worker refuses a second start, so find out whether an earlier try got through.
          boolean started =
              refusal == null
                  || !worker
                      .getContainerStatuses(GetContainerStatusesRequest.newInstance(List.of(id)))
                      .getContainerStatuses()
                      .isEmpty();
          return refusal == null || started ? "" : Causes.describe(refusal.deSerialize());
        });
  }

  private ContainerLaunchContext context(AppView app, Submission submission, AttemptId attempt)
      throws IOException {
    ContainerLaunchContext context =
        new ContainerLaunchContextPBImpl(
            ApplicationSubmissionContextProto.parseFrom(submission.context().bytes())
                .getAmContainerSpec());
    Map<String, String> environment = new HashMap<>(context.getEnvironment());
    environment.put(ApplicationConstants.APP_SUBMIT_TIME_ENV, String.valueOf(app.submittedAt()));
    environment.put(ApplicationConstants.APPLICATION_WEB_PROXY_BASE_ENV, "/proxy/" + app.id());
    Flow flow = Flow.of(app);
    environment.put(Flow.NAME_TAG, flow.name());
    environment.put(Flow.VERSION_TAG, flow.version());
    environment.put(Flow.RUN_TAG, String.valueOf(flow.run()));
    context.setEnvironment(environment);
    ByteBuffer submitted = context.getTokens();
    Credentials credentials =
        submitted == null || !submitted.hasRemaining()
            ? new Credentials()
            : TokenBytes.credentials(submitted);
    // A submitter that is itself a master passes on its own token, which the client would pick.
    Credentials own = new Credentials();
    credentials
        .getTokenMap()
        .forEach(
            (alias, token) -> {
              if (!AMRMTokenIdentifier.KIND_NAME.equals(token.getKind())) {
                own.addToken(alias, token);
              }
            });
    credentials.getSecretKeyMap().forEach(own::addSecretKey);
    own.addToken(new Text(), tokens.forMaster(attempt));
    context.setTokens(ByteBuffer.wrap(TokenBytes.bytes(own)));
    return context;
  }
}
