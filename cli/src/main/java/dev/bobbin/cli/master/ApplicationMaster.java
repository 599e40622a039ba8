package dev.bobbin.cli.master;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.time.Pace;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.AMRMClientUtils;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** Runs a job's tasks. What it prints on stdout, {@code bobbin run} shows to the user. */
public final class ApplicationMaster {
  private static final Priority PRIORITY = Priority.newInstance(1);

  private final Configuration conf;
  private final Job job;
  private final byte[] taskTokens;
  private final Tasks tasks;
  private final Launcher launcher;
  private final ApplicationMasterProtocol manager;
  private final Text tokenService;

  /** Released, and not yet reported as ended. A manager that restarts must hear of them again. */
  private final Set<ContainerId> released = new HashSet<>();

  private final List<ContainerId> toRelease = new ArrayList<>();

  /** They start once the manager has journaled which task each is for. */
  private final Map<Container, Integer> toStart = new LinkedHashMap<>();

  private boolean demandChanged;
  private int responseId;

  public ApplicationMaster(Configuration conf, Job job) throws IOException {
    Credentials passedOn = new Credentials();
    UserGroupInformation.getCurrentUser().getTokens().stream()
        .filter(token -> !token.getKind().equals(AMRMTokenIdentifier.KIND_NAME))
        .forEach(token -> passedOn.addToken(token.getService(), token));
    taskTokens = TokenBytes.bytes(passedOn);
    this.conf = conf;
    this.job = job;
    tasks = new Tasks(job.count(), job.retries(), System.out::println);
    launcher = new Launcher(conf);
    tokenService = ClientRMProxy.getAMRMTokenService(conf);
    manager = ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class);
  }

  public void run() throws IOException, YarnException, InterruptedException {
    ContainerId self = ContainerId.fromString(System.getenv("CONTAINER_ID"));
    if (self.getApplicationAttemptId().getAttemptId() > 1) {
      System.out.println(
          "An earlier master was lost or did not start, so every task runs from the beginning.");
    }
    register();
    Pace pace = new Pace();
    while (true) {
      try {
        boolean active = !tasks.allEnded() && heartbeat();
        if (tasks.allEnded() && unregister()) {
          return;
        }
        if (toStart.isEmpty()) {
          pace.pause(active);
        }
      } catch (ApplicationMasterNotRegisteredException e) {
        register();
      } catch (InvalidResourceRequestException e) {
        // The job came before any worker did, and is too large for those that have come since.
        tasks.abandon(Causes.describe(e));
        demandChanged = false;
      }
    }
  }

  private void register() throws IOException, YarnException {
    try {
      manager.registerApplicationMaster(
          RegisterApplicationMasterRequest.newInstance(System.getenv("NM_HOST"), -1, ""));
    } catch (InvalidApplicationMasterRequestException e) {
      // The call was repeated, because a manager that had journaled it died before it answered.
      if (!String.valueOf(e.getMessage())
          .contains(AMRMClientUtils.APP_ALREADY_REGISTERED_MESSAGE)) {
        throw e;
      }
    }
    responseId = 0;
    demandChanged = true;
    toRelease.addAll(released);
  }

  /** Returns whether anything happened. */
  private boolean heartbeat() throws IOException, YarnException {
    for (Launcher.Failure failure : launcher.takeFailures()) {
      tasks.launchFailed(failure.container().toString(), failure.error());
      release(failure.container());
    }
    Map<Long, Integer> assigned = new HashMap<>();
    toStart.forEach((container, index) -> assigned.put(container.getId().getContainerId(), index));
    AllocateResponse reply =
        manager.allocate(
            TaskNotes.attach(
                AllocateRequest.newInstance(
                    responseId,
                    tasks.progress(),
                    demandChanged ? asks() : List.of(),
                    List.copyOf(toRelease),
                    null),
                assigned));
    toStart.forEach(
        (container, index) ->
            launcher.launch(container, () -> TaskScript.launchContext(job, index, taskTokens)));
    toStart.clear();
    responseId = reply.getResponseId();
    demandChanged = false;
    toRelease.clear();
    if (reply.getAMRMToken() != null) {
      replaceToken(reply.getAMRMToken());
    }
    launcher.addTokens(reply.getNMTokens());
    reply.getAllocatedContainers().forEach(this::granted);
    reply.getCompletedContainersStatuses().forEach(this::ended);
    return !assigned.isEmpty()
        || !reply.getAllocatedContainers().isEmpty()
        || !reply.getCompletedContainersStatuses().isEmpty();
  }

  /** Counts are absolute, and the manager counts down as it grants. */
  private List<ResourceRequest> asks() {
    Resource size = Resource.newInstance(job.memoryMb(), job.vcores());
    return job.where().rows(PRIORITY, size, tasks.waiting());
  }

  private void granted(Container container) {
    demandChanged |= job.where().mayOverAsk();
    tasks
        .assign(container.getId().toString())
        .ifPresentOrElse(index -> toStart.put(container, index), () -> release(container.getId()));
  }

  private void ended(ContainerStatus status) {
    String container = status.getContainerId().toString();
    int waiting = tasks.waiting();
    // A grant that ended before it got here has used up demand too.
    boolean neverSeen = !released.remove(status.getContainerId()) && !tasks.isRunning(container);
    tasks.ended(container, status.getExitStatus(), requireNonNullElse(status.getDiagnostics(), ""));
    demandChanged |= neverSeen || tasks.waiting() != waiting;
  }

  private void release(ContainerId container) {
    released.add(container);
    toRelease.add(container);
  }

  /** As the job's user, whose name the container's account may not have. */
  private void removeStaging() throws IOException {
    UserGroupInformation user = UserGroupInformation.createRemoteUser(System.getenv("USER"));
    user.addCredentials(UserGroupInformation.getCurrentUser().getCredentials());
    user.doAs((PrivilegedAction<Optional<String>>) () -> job.removeStaging(conf))
        .ifPresent(System.out::println);
  }

  private boolean unregister() throws IOException, YarnException {
    // First, because the file system's tokens end with the application.
    removeStaging();
    FinalApplicationStatus outcome =
        tasks.allSucceeded() ? FinalApplicationStatus.SUCCEEDED : FinalApplicationStatus.FAILED;
    return manager
        .finishApplicationMaster(
            FinishApplicationMasterRequest.newInstance(outcome, tasks.summary(), ""))
        .getIsUnregistered();
  }

  /** The new token replaces the old under its empty service, and then gets the manager's. */
  private void replaceToken(org.apache.hadoop.yarn.api.records.Token rolled) throws IOException {
    Token<AMRMTokenIdentifier> token = ConverterUtils.convertFromYarn(rolled, (Text) null);
    UserGroupInformation.getCurrentUser().addToken(token);
    token.setService(tokenService);
  }
}
