package dev.bobbin.cli.master;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.time.Pace;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.TaskNotes;
import dev.bobbin.wire.TokenBytes;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.AllocateRequestPBImpl;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.impl.pb.ProtoUtils;
import org.apache.hadoop.yarn.client.AMRMClientUtils;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos.AllocateRequestProto;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** Runs a job's tasks. What it prints on stdout, {@code bobbin run} shows to the user. */
public final class ApplicationMaster {

  private final Configuration conf;
  private final Job job;
  private final byte[] taskTokens;
  private final Work tasks;
  private final Launcher launcher;
  private final ApplicationMasterProtocol manager;
  private final Text tokenService;

  /** Released, and not yet reported as ended. A manager that restarts must hear of them again. */
  private final Set<ContainerId> released = new HashSet<>();

  private final List<ContainerId> toRelease = new ArrayList<>();

  /** They start once the manager has journaled which task each is for. */
  private final Map<Container, Integer> toStart = new LinkedHashMap<>();

  /** How many containers the manager takes to be wanted. */
  private int asked;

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
    LongSupplier clock = () -> System.nanoTime() / 1_000_000;
    tasks =
        switch (job.kind()) {
          case BATCH -> new Tasks(job.tasks(), job.retries(), System.out::println, clock);
          case SERVICE -> new Tasks(job.tasks(), Tries.WITHOUT_END, System.out::println, clock);
          case GANG -> new Ranks(job.count(), job.retries(), System.out::println, clock);
        };
    launcher = new Launcher(conf);
    tokenService = ClientRMProxy.getAMRMTokenService(conf);
    manager = ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class);
  }

  public void run() throws IOException, YarnException, InterruptedException {
    ContainerId self = ContainerId.fromString(System.getenv("CONTAINER_ID"));
    Optional<RegisterApplicationMasterResponse> reply = register();
    if (self.getApplicationAttemptId().getAttemptId() > 1) {
      resume(
          reply.orElseThrow(
              () ->
                  new IOException("The manager's reply to this master's registration was lost.")));
    }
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

  private Optional<RegisterApplicationMasterResponse> register() throws IOException, YarnException {
    responseId = 0;
    demandChanged = true;
    toRelease.addAll(released);
    try {
      return Optional.of(
          manager.registerApplicationMaster(
              RegisterApplicationMasterRequest.newInstance(System.getenv("NM_HOST"), -1, "")));
    } catch (InvalidApplicationMasterRequestException e) {
      // The call was repeated, because a manager that had journaled it died before it answered.
      if (!String.valueOf(e.getMessage())
          .contains(AMRMClientUtils.APP_ALREADY_REGISTERED_MESSAGE)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private void resume(RegisterApplicationMasterResponse reply) throws IOException {
    List<Container> inherited = reply.getContainersFromPreviousAttempts();
    tasks.resume(
        TaskNotes.in(reply)
            .orElseThrow(() -> new IOException("The manager does not say which tasks have run.")),
        inherited.stream()
            .map(container -> container.getId().toString())
            .collect(Collectors.toSet()));
    launcher.addTokens(reply.getNMTokensFromPreviousAttempts());
    for (Container container : inherited) {
      if (tasks.isRunning(container.getId().toString())) {
        launcher.confirm(container);
      } else {
        release(container.getId());
      }
    }
  }

  /** Returns whether anything happened. */
  private boolean heartbeat() throws IOException, YarnException {
    for (Launcher.Failure failure : launcher.takeFailures()) {
      tasks.launchFailed(failure.container().toString(), failure.error());
      release(failure.container());
    }
    tasks.takeUnwanted().forEach(container -> release(ContainerId.fromString(container)));
    Map<Long, Integer> assigned = new HashMap<>();
    toStart.forEach((container, index) -> assigned.put(container.getId().getContainerId(), index));
    AllocateRequestProto.Builder call =
        AllocateRequestProto.newBuilder().setResponseId(responseId).setProgress(tasks.progress());
    toRelease.forEach(container -> call.addRelease(ProtoUtils.convertToProtoFormat(container)));
    // Counts are absolute, and the manager counts down as it grants.
    int wanted = tasks.wanted();
    if (demandChanged || wanted != asked) {
      job.where().ask(call, job.size(), wanted);
    }
    AllocateResponse reply =
        manager.allocate(TaskNotes.attach(new AllocateRequestPBImpl(call.build()), assigned));
    asked = wanted;
    start();
    responseId = reply.getResponseId();
    demandChanged = false;
    toRelease.clear();
    if (reply.getAMRMToken() != null) {
      replaceToken(reply.getAMRMToken());
    }
    launcher.addTokens(reply.getNMTokens());
    granted(reply.getAllocatedContainers());
    reply.getCompletedContainersStatuses().forEach(this::ended);
    return !assigned.isEmpty()
        || !reply.getAllocatedContainers().isEmpty()
        || !reply.getCompletedContainersStatuses().isEmpty();
  }

  private void start() {
    if (job.kind() == Job.Kind.GANG && !toStart.isEmpty()) {
      startRanks(List.copyOf(toStart.keySet()));
    } else {
      Map<String, String> extra =
          job.kind() == Job.Kind.SERVICE ? Map.of(TaskNotes.PORT_VARIABLE, "") : Map.of();
      toStart.forEach((container, index) -> launch(container, index, extra));
    }
    toStart.clear();
  }

  /** Only the first rank's worker can say which port is free there. */
  private void startRanks(List<Container> ranks) {
    Rendezvous place =
        new Rendezvous(ranks.stream().map(rank -> rank.getNodeId().getHost()).toList());
    Map<String, String> first = new HashMap<>(place.variables(0, "$" + TaskNotes.PORT_VARIABLE));
    first.put(TaskNotes.PORT_VARIABLE, "");
    launcher.launch(
        ranks.get(0),
        () -> TaskScript.launchContext(job, 0, first, taskTokens),
        port ->
            IntStream.range(1, ranks.size())
                .forEach(rank -> launch(ranks.get(rank), rank, place.variables(rank, port))));
  }

  private void launch(Container container, int index, Map<String, String> extra) {
    launcher.launch(container, () -> TaskScript.launchContext(job, index, extra, taskTokens), null);
  }

  private void granted(List<Container> containers) {
    if (containers.isEmpty()) {
      return;
    }
    asked -= containers.size();
    demandChanged |= job.where().mayOverAsk();
    // Neighbouring ranks talk most, so they share a node.
    List<Container> inOrder =
        job.kind() == Job.Kind.GANG
            ? containers.stream().sorted(Comparator.comparing(Container::getNodeId)).toList()
            : containers;
    Map<String, Integer> assigned =
        tasks.assign(inOrder.stream().map(container -> container.getId().toString()).toList());
    for (Container container : inOrder) {
      Integer index = assigned.get(container.getId().toString());
      if (index == null) {
        release(container.getId());
      } else {
        toStart.put(container, index);
      }
    }
  }

  private void ended(ContainerStatus status) {
    String container = status.getContainerId().toString();
    // A grant that ended before it got here has used up demand too.
    demandChanged |= !released.remove(status.getContainerId()) && !tasks.isRunning(container);
    tasks.ended(container, status.getExitStatus(), requireNonNullElse(status.getDiagnostics(), ""));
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
    // First, because the file system's tokens end with the application. A rerun needs a failed
    // job's files.
    if (tasks.allSucceeded()) {
      removeStaging();
    }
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
