package dev.bobbin.worker.tracker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.SetupException;
import dev.bobbin.worker.container.ContainerView;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.logs.LogAggregator;
import dev.bobbin.worker.node.FreshTokens;
import dev.bobbin.worker.node.News;
import dev.bobbin.worker.node.NodeHealth;
import dev.bobbin.worker.node.NodeOffer;
import dev.bobbin.worker.rpc.Keys;
import dev.bobbin.worker.store.ContainerEnd;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.yarn.api.protocolrecords.SignalContainerRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.LogAggregationReport;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Registers with the manager, reports to it, and carries out its orders. */
public final class Tracker implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tracker.class);
  private static final long RETRY_MILLIS = 200;
  private static final long DEFAULT_INTERVAL_MILLIS = 1000;

  private final ManagerConnection manager;
  private final NodeOffer node;
  private final NodeHealth health;
  private final Keys keys;
  private final Containers containers;
  private final UsagePublisher usage;
  private final LogAggregator aggregator;
  private final News news;
  private final FreshTokens freshTokens;
  private final Thread thread = new Thread(this::run, "tracker");
  private final CompletableFuture<Boolean> firstRegistration = new CompletableFuture<>();
  private final CompletableFuture<String> stopped = new CompletableFuture<>();
  private volatile boolean closed;

  private boolean registered;
  private int responseId;
  private boolean waiting;
  private boolean refusalLogged;

  /** The manager keeps these until it has journaled them, or has this worker register again. */
  private Set<ContainerId> reportedEnds = Set.of();

  private Set<ContainerId> lastTakenBack = Set.of();

  public Tracker(
      ManagerConnection manager,
      NodeOffer node,
      NodeHealth health,
      Keys keys,
      Containers containers,
      UsagePublisher usage,
      LogAggregator aggregator,
      FreshTokens freshTokens,
      News news) {
    this.freshTokens = freshTokens;
    this.aggregator = aggregator;
    this.usage = usage;
    this.manager = manager;
    this.node = node;
    this.health = health;
    this.keys = keys;
    this.containers = containers;
    this.news = news;
  }

  /** Returns once registered, however long the manager takes to appear. */
  public void start() {
    thread.setDaemon(true);
    thread.start();
    try {
      firstRegistration.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SetupException("The worker was stopped while it waited for the manager.", e);
    } catch (ExecutionException e) {
      throw (SetupException) requireNonNull(e.getCause());
    }
  }

  public CompletionStage<String> stopped() {
    return stopped.minimalCompletionStage();
  }

  @Override
  public void close() {
    closed = true;
    news.announce();
    if (!Thread.currentThread().equals(thread)) {
      // An interrupt would also break off a write to the store, so it is the second resort.
      Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(1));
      thread.interrupt();
      Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(5));
    }
    manager.close();
  }

  private void run() {
    try {
      while (!closed) {
        long pauseMillis;
        news.take();
        try {
          pauseMillis = registered ? heartbeat() : register();
          if (waiting) {
            LOG.info("The manager at {} answers.", manager.address());
            waiting = false;
            refusalLogged = false;
          }
        } catch (IOException | YarnException | RuntimeException e) {
          failed(e);
          pauseMillis = RETRY_MILLIS;
        }
        news.pause(Duration.ofMillis(pauseMillis));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void failed(Exception failure) {
    boolean refused =
        Throwables.getCausalChain(failure).stream()
            .map(
                cause ->
                    cause instanceof RemoteException remote
                        ? remote.unwrapRemoteException()
                        : cause)
            .anyMatch(
                cause ->
                    cause instanceof InvalidToken
                        || cause instanceof AccessControlException
                        || cause instanceof javax.security.sasl.SaslException);
    // Once it has containers to look after, a worker outlasts any fault of the manager's.
    if (!firstRegistration.isDone() && (refused || failure instanceof SetupException)) {
      closed = true;
      firstRegistration.completeExceptionally(refused ? manager.refused(failure) : failure);
    } else if (refused && !refusalLogged) {
      // Also after another failure: this one does not pass by itself.
      LOG.warn("{}", manager.refused(failure).getMessage());
      refusalLogged = true;
      waiting = true;
    } else if (!waiting && !closed) {
      LOG.warn("Waiting for the manager at {}: {}", manager.address(), Causes.describe(failure));
      waiting = true;
    }
    manager.failOver();
  }

  private long register() throws IOException, YarnException, InterruptedException {
    List<ContainerView> reports = containers.reports();
    RegisterNodeManagerRequest request =
        RegisterNodeManagerRequest.newInstance(
            node.id(),
            node.httpPort(),
            node.resources(),
            YarnVersionInfo.getVersion(),
            reports.stream().map(ContainerView::registrationStatus).toList(),
            containers.applications(),
            node.labels());
    request.setNodeStatus(status(reports));
    request.setNodeAttributes(node.attributeRecords());
    RegisterNodeManagerResponse reply =
        keys.register(() -> manager.get().registerNodeManager(request));
    if (reply.getNodeAction() == NodeAction.SHUTDOWN) {
      shutDown(reply.getDiagnosticsMessage());
    } else {
      news.delivered();
      registered = true;
      usage.keepOnly(request.getRunningApplications());
      reportedEnds = Set.of();
      responseId = 0;
      firstRegistration.complete(true);
    }
    return 0;
  }

  /** Returns the time until the next one. */
  private long heartbeat() throws IOException, YarnException, InterruptedException {
    NodeHeartbeatResponse reply = sendHeartbeat();
    if (reply.getNodeAction() == NodeAction.SHUTDOWN) {
      shutDown(reply.getDiagnosticsMessage());
      return 0;
    }
    if (reply.getNodeAction() == NodeAction.RESYNC) {
      registered = false;
      // A manager that wants this straight after a registration must not be asked in a tight loop.
      return responseId == 0 ? RETRY_MILLIS : 0;
    }
    news.delivered();
    keys.roll(reply.getContainerTokenMasterKey(), reply.getNMTokenMasterKey());
    reply.getContainersToBeRemovedFromNM().forEach(containers::acknowledge);
    // In this order, for a container keeps the first reason that it is stopped for.
    reply.getApplicationsToCleanup().forEach(containers::endApplication);
    reply.getContainersToCleanup().forEach(containers::takeBack);
    usage.learn(
        requireNonNullElse(reply.getAppCollectors(), Map.of()), reply.getApplicationsToCleanup());
    responseId = reply.getResponseId();
    for (Container resized : reply.getContainersToUpdate()) {
      try {
        containers.resize(keys.verify(resized.getContainerToken()));
      } catch (IOException e) {
        LOG.debug("The manager's resize of {} has no effect: {}", resized.getId(), e.getMessage());
      }
    }
    for (SignalContainerRequest signal : reply.getContainersToSignalList()) {
      try {
        containers.signal(signal.getContainerId(), signal.getCommand());
      } catch (IOException e) {
        LOG.warn("Cannot signal {}: {}", signal.getContainerId(), Causes.describe(e));
      }
    }
    // The manager repeats an order while the container is dying. Only a new one is news.
    boolean acted = !lastTakenBack.containsAll(reply.getContainersToCleanup());
    lastTakenBack = Set.copyOf(reply.getContainersToCleanup());
    long interval = reply.getNextHeartBeatInterval();
    return acted ? 0 : interval > 0 ? interval : DEFAULT_INTERVAL_MILLIS;
  }

  private NodeHeartbeatResponse sendHeartbeat() throws IOException, YarnException {
    List<ContainerView> reports = containers.reports();
    NodeHeartbeatRequest request =
        NodeHeartbeatRequest.newInstance(
            status(
                reports.stream()
                    .filter(report -> !reportedEnds.contains(report.grant().getContainerID()))
                    .toList()),
            keys.newestContainerKey(),
            keys.newestNodeKey(),
            null);
    List<LogAggregationReport> uploads = aggregator.news();
    request.setLogAggregationReportsForApps(uploads);
    request.setTokenSequenceNo(freshTokens.version());
    NodeHeartbeatResponse reply = manager.get().nodeHeartbeat(request);
    freshTokens.learn(reply);
    aggregator.acknowledge(uploads);
    reportedEnds =
        reports.stream()
            .filter(report -> report.outcome() != null)
            .map(report -> report.grant().getContainerID())
            .collect(Collectors.toSet());
    return reply;
  }

  /** This worker will not be there when its applications end. */
  private void leaveLogsBehind() throws InterruptedException {
    try {
      aggregator.uploadAll();
      if (registered && !aggregator.news().isEmpty()) {
        sendHeartbeat();
      }
    } catch (IOException | YarnException e) {
      LOG.warn("Cannot tell the manager about the aggregated logs: {}", Causes.describe(e));
    }
  }

  private NodeStatus status(List<ContainerView> reports) {
    return NodeStatus.newInstance(
        node.id(),
        responseId,
        reports.stream().map(usage::summarize).toList(),
        List.of(),
        health.status(),
        null,
        null,
        List.of());
  }

  /** The manager has written the containers off, so they must not run on. */
  private void shutDown(@Nullable String diagnostics) throws InterruptedException {
    String reason =
        "The manager at %s told this worker to shut down: %s"
            .formatted(manager.address(), requireNonNullElse(diagnostics, "it gave no reason."));
    closed = true;
    containers.stopAll(new ContainerEnd(ContainerExitStatus.ABORTED, reason));
    leaveLogsBehind();
    firstRegistration.completeExceptionally(new SetupException(reason));
    stopped.complete(reason);
  }
}
