package dev.bobbin.gateway.boot;

import com.google.common.io.Closer;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.gateway.auth.tokens.WorkersToken;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.core.Upkeep;
import dev.bobbin.gateway.core.Waker;
import dev.bobbin.gateway.rpc.LocalReports;
import dev.bobbin.gateway.service.admin.AccessRefresh;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.gateway.service.admin.QueueWatch;
import dev.bobbin.gateway.service.apps.Renewals;
import dev.bobbin.gateway.service.history.UseHistory;
import dev.bobbin.history.UsageTotals;
import dev.bobbin.model.NodePhase;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Retention;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import io.javalin.Javalin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.LoggerFactory;

/** One manager: the database, the actors, and the ports in front of them. */
public final class Manager implements AutoCloseable {

  private static final Duration KEY_CHECK_INTERVAL = Duration.ofMillis(500);
  private static final Duration LONGEST_PURGE_INTERVAL = Duration.ofMinutes(10);
  private static final long WORKER_POLL_MS = 10;

  private final Closer parts;
  private final SchedulerClient scheduler;
  private final AppTable appTable;
  private final Javalin web;
  private final Ports ports;

  private Manager(Services services, Closer parts) throws IOException, YarnException {
    this.parts = parts;
    scheduler = services.scheduler;
    appTable = services.appTable;
    Upkeep chores = new Upkeep();
    parts.register(chores::close);
    schedule(chores, services);
    ports = new Ports(services, parts);
    web = ports.openWeb(chores);
    ports.openForWorkers();
    ports.openForMasters();
    ports.openForAdministrators();
    // No submission may meet the queues of the last run.
    applyQueues(services.cluster, services.admin, services.queues);
    chores.every(
        QueueWatch.INTERVAL,
        "follow the queue file",
        () -> services.queueWatch.follow(services.admin, services.cluster.isOldest()));
    ports.openForClients();
  }

  /** Returns when every port serves. */
  public static Manager start(Settings settings, DataDir data) {
    Closer parts = Closer.create();
    try {
      return new Manager(new Services(settings, data, parts), parts);
    } catch (IOException | YarnException | RuntimeException e) {
      close(parts);
      if (e instanceof RuntimeException fault && !(e instanceof StorageException)) {
        throw fault;
      }
      throw new SetupException(
          "Cannot start the manager in %s: %s"
              .formatted(
                  data.root(), e instanceof StorageException ? e.getMessage() : Causes.describe(e)),
          e);
    }
  }

  /** Whether no application has work left. */
  public boolean isIdle() {
    return !appTable.hasLive();
  }

  /** Blocks until some worker can take containers. */
  public void awaitWorker() {
    try {
      while (scheduler.nodes().stream()
          .noneMatch(
              node ->
                  node.usable()
                      || (node.registeredAt() > 0 && node.phase() != NodePhase.RUNNING))) {
        Thread.sleep(WORKER_POLL_MS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (YarnException | IOException e) {
      throw new SetupException(Causes.describe(e), e);
    }
  }

  @Override
  public void close() {
    close(parts);
  }

  /** Every RPC method that has a handler. */
  public List<String> rpcMethods() {
    return ports.rpcMethods();
  }

  /** Every HTTP route, as its method and path. */
  public List<String> routes() {
    return web.unsafe.internalRouter.allHttpHandlers().stream()
        .map(route -> route.endpoint.method.name() + " " + route.endpoint.path)
        .toList();
  }

  private static void schedule(Upkeep chores, Services services) {
    ActorCluster cluster = services.cluster;
    chores.every(
        Waker.CHECK_INTERVAL,
        "wake the applications and nodes",
        new Waker(
                cluster, services.scheduler, services.appTable, services.nodeTable, services.clock)
            ::run);
    chores.every(KEY_CHECK_INTERVAL, "roll the signing keys", services.tokens::rollKeysIfDue);
    chores.every(
        AccessRefresh.CHECK_INTERVAL, "read the rights again", services.accessRefresh::follow);
    chores.every(LONGEST_PURGE_INTERVAL, "remove dead tokens", services.userTokens::removeDead);
    chores.every(
        LONGEST_PURGE_INTERVAL, "remove expired sessions", services.sessions::removeExpired);
    chores.every(
        WorkersToken.CHECK_INTERVAL, "read the workers' key", services.workersToken::follow);
    chores.every(
        Renewals.CHECK_INTERVAL,
        "renew the applications' tokens",
        () -> {
          if (cluster.isUp() && cluster.isOldest()) {
            services.renewals.catchUp();
          }
        });
    services
        .replacements
        .interval()
        .ifPresent(
            interval ->
                chores.every(
                    interval,
                    "replace the applications' tokens",
                    () -> services.replacements.follow(cluster.isUp() && cluster.isOldest())));
    // Soon after the start too, or a manager that restarts within each interval would never do it.
    services
        .aggregateRetention
        .interval()
        .ifPresent(
            interval ->
                chores.every(
                    purgeInterval(interval),
                    interval,
                    "delete old aggregated logs",
                    () -> {
                      if (cluster.isUp() && cluster.isOldest()) {
                        services.aggregateRetention.delete(LocalReports.of(services.appTable));
                      }
                    }));
    chores.every(UseHistory.INTERVAL, "sample the cluster's use", services.useHistory::run);
    chores.every(
        purgeInterval(services.own.timelineRetention()),
        "remove old timeline data",
        services.timeline::purge);
    Retention retention = new Retention(services.database, services.firstEpoch);
    Duration kept = services.own.historyRetention();
    UsageTotals totals = new UsageTotals(services.database, services.appTable);
    chores.every(
        Collections.min(List.of(kept, UsageTotals.INTERVAL)),
        "add up the applications' use",
        () -> {
          if (cluster.isUp() && cluster.isOldest()) {
            totals.catchUp();
          }
        });
    chores.every(
        purgeInterval(kept),
        "remove old history",
        () -> {
          if (cluster.isUp() && cluster.isOldest()) {
            retention.removeBefore(System.currentTimeMillis() - kept.toMillis());
          }
        });
  }

  private static Duration purgeInterval(Duration retention) {
    return Collections.min(List.of(retention, LONGEST_PURGE_INTERVAL));
  }

  private static void close(Closer parts) {
    try {
      parts.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Waits however long joining takes: the other managers, or the database, may be on their way
   * back.
   */
  private static void applyQueues(ActorCluster cluster, Admin admin, QueueFile queues)
      throws YarnException, IOException {
    while (true) {
      cluster.awaitUp();
      try {
        admin.applyAtStart(queues, cluster.isOldest());
        return;
      } catch (StandbyException e) {
        LoggerFactory.getLogger(Manager.class).warn("{}", e.getMessage());
      }
    }
  }
}
