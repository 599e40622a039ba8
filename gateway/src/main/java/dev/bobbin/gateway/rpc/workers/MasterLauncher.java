package dev.bobbin.gateway.rpc.workers;

import static dev.bobbin.protocol.Address.to;

import dev.bobbin.demand.Allocation;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.model.AttemptId;
import dev.bobbin.protocol.AppCommand.GetSubmission;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.LaunchAnswered;
import dev.bobbin.protocol.Submission;
import dev.bobbin.settings.Causes;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.SerializedException;
import org.apache.hadoop.yarn.api.records.impl.pb.TokenPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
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
      Submission submission = actors.ask(to(attempt.app()), new GetSubmission(), Submission.class);
      AppView app = actors.app(attempt.app());
      StartContainerRequest start =
          StartContainerRequest.newInstance(
              MasterContext.of(app, submission, attempt, tokens),
              new TokenPBImpl(
                  tokens
                      .forLaunches(submission.user(), submission.logPatterns())
                      .container(master)
                      .getContainerToken()));
      actors.tell(to(attempt), new LaunchAnswered(start(master, submission.user(), start)));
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
}
