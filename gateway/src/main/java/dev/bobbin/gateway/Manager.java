package dev.bobbin.gateway;

import com.google.common.io.Closer;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.cluster.ClusterCertificate;
import dev.bobbin.cluster.Databases;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.cluster.QueueFile;
import dev.bobbin.entity.SteadyClock;
import dev.bobbin.gateway.admin.Admin;
import dev.bobbin.gateway.admin.HostLists;
import dev.bobbin.gateway.apps.AppCounts;
import dev.bobbin.gateway.apps.Apps;
import dev.bobbin.gateway.apps.MasterLauncher;
import dev.bobbin.gateway.apps.Submissions;
import dev.bobbin.gateway.audit.AuditLog;
import dev.bobbin.gateway.logs.Aggregation;
import dev.bobbin.gateway.logs.LogsApi;
import dev.bobbin.gateway.metrics.Meters;
import dev.bobbin.gateway.metrics.MetricsApi;
import dev.bobbin.gateway.pages.PageData;
import dev.bobbin.gateway.pages.Pages;
import dev.bobbin.gateway.pages.UiProxy;
import dev.bobbin.gateway.pages.UseHistory;
import dev.bobbin.gateway.replay.ReplayApi;
import dev.bobbin.gateway.rest.AppsRest;
import dev.bobbin.gateway.rest.ClusterRest;
import dev.bobbin.gateway.rpc.AdminService;
import dev.bobbin.gateway.rpc.AppCalls;
import dev.bobbin.gateway.rpc.AppReports;
import dev.bobbin.gateway.rpc.ClusterCalls;
import dev.bobbin.gateway.rpc.HaService;
import dev.bobbin.gateway.rpc.MasterService;
import dev.bobbin.gateway.rpc.TrackerService;
import dev.bobbin.gateway.timeline.Timeline;
import dev.bobbin.gateway.tokens.TokenFiles;
import dev.bobbin.gateway.tokens.Tokens;
import dev.bobbin.gateway.web.BobbinApi;
import dev.bobbin.gateway.web.HealthApi;
import dev.bobbin.gateway.web.OpenApi;
import dev.bobbin.gateway.web.WebServer;
import dev.bobbin.gateway.web.WebUsers;
import dev.bobbin.node.NodePhase;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.persistence.Retention;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.scheduler.ClusterView;
import dev.bobbin.scheduler.SchedulerCommand.DescribeCluster;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.ResourceKinds;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.RpcServers;
import io.javalin.Javalin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.slf4j.LoggerFactory;

/** One manager: the database, the actors, and the ports in front of them. */
public final class Manager implements AutoCloseable {

  private static final Duration KEY_CHECK_INTERVAL = Duration.ofMillis(500);
  private static final long WORKER_POLL_MS = 10;

  private final Closer parts;
  private final Actors actors;
  private final AppTable appTable;
  private final Javalin web;

  private Manager(Settings settings, DataDir data, Closer parts) throws IOException, YarnException {
    this.parts = parts;
    ManagerSettings own = ManagerSettings.from(settings);
    Auth auth = new Auth(settings);
    QueueFile queues = QueueFile.load(settings);
    Racks racks = new Racks(settings);
    HostLists hosts = new HostLists(settings);
    ResourceKinds.register(settings);
    LongSupplier clock = new SteadyClock();

    PrivateFiles.directory(data.manager());
    Database database = Databases.open(settings, data);
    parts.register(database::close);
    Path certificate = ClusterCertificate.find(settings, data.manager());
    ClusterTable ids = new ClusterTable(database, clock.getAsLong());
    appTable = new AppTable(database, ids.firstEpoch());
    NodeTable nodeTable = new NodeTable(database);
    Tokens tokens = new Tokens(new KeyTable(database), own, ids.firstEpoch(), clock);
    TokenFiles.writeForUser(data.clientToken(), tokens, settings, System.getProperty("user.name"));
    TokenFiles.writeForWorkers(data.workerToken(), tokens);

    Tasks tasks = new Tasks(appTable, nodeTable);
    parts.register(tasks::close);
    Meters meters = new Meters();
    ActorCluster cluster =
        ActorCluster.start(settings, own, certificate, database, tasks, clock, meters::probe);
    parts.register(cluster::close);
    actors = new Actors(cluster, database);
    tasks.connect(actors, new MasterLauncher(settings.hadoop(), actors, tokens));
    Chores chores = new Chores();
    parts.register(chores::close);
    chores.every(
        Waker.CHECK_INTERVAL,
        "wake the applications and nodes",
        new Waker(cluster, appTable, nodeTable, clock));
    chores.every(KEY_CHECK_INTERVAL, "roll the signing keys", tokens::rollKeysIfDue);

    Access access = new Access(own, settings.hadoop(), actors);
    Asks asks = new Asks(racks);
    AuditLog audit = new AuditLog(settings, data);
    Apps apps = new Apps(actors, access, appTable, own, audit);
    Submissions submissions = new Submissions(own, actors, access, asks, ids, appTable, audit);
    Aggregation aggregation = new Aggregation(settings, database);
    AppReports reports =
        new AppReports(Endpoint.WEB.address(settings), tokens, access, aggregation);
    Admin admin = new Admin(settings, own.drainTimeout(), actors, access, hosts, audit);
    Timeline timeline = new Timeline(database, appTable, own, auth, actors, apps, access, tokens);
    parts.register(timeline::close);
    chores.every(
        Duration.ofMillis(Math.min(own.timelineRetention().toMillis(), 60_000)),
        "remove old timeline data",
        timeline::purge);
    LogsApi logs = new LogsApi(settings, apps, admin, aggregation);
    parts.register(logs::close);
    AppCounts counts = new AppCounts(appTable);
    MetricsApi metrics = new MetricsApi(meters, actors, counts);
    parts.register(metrics::close);
    Retention retention = new Retention(database, ids.firstEpoch());
    chores.every(
        Duration.ofMillis(Math.min(own.historyRetention().toMillis(), 600_000)),
        "remove old history",
        () -> {
          if (cluster.isUp() && cluster.isOldest()) {
            retention.removeBefore(System.currentTimeMillis() - own.historyRetention().toMillis());
          }
        });
    WebUsers webUsers = new WebUsers(auth, tokens);
    Pages pages = new Pages(webUsers, tokens.tickets());
    UseHistory history = new UseHistory(actors);
    chores.every(UseHistory.INTERVAL, "sample the cluster's use", history);
    web =
        WebServer.start(
            settings,
            webUsers,
            List.of(
                new BobbinApi(actors, apps, admin),
                pages,
                new PageData(actors, apps, access, history),
                new UiProxy(settings, apps, webUsers, tokens.tickets(), pages),
                new ReplayApi(database, appTable, access),
                new HealthApi(cluster, database, actors, access),
                logs,
                metrics,
                audit,
                new OpenApi(),
                new ClusterRest(ids.firstEpoch(), cluster::isUp, actors, counts),
                new AppsRest(actors, apps, submissions, reports),
                timeline.api()));
    parts.register(web::stop);

    int threads = own.handlerThreads();
    RpcServers.Gate workersOnly =
        caller ->
            auth.refusalWithoutToken(caller)
                .map(
                    refusal ->
                        auth.isSimple()
                            ? refusal
                            : "This port is for workers, and needs their token. Point bobbin.worker.token-file at a copy of client/worker-token from the manager's data directory.");
    serve(
        RpcServers.start(
            settings,
            Endpoint.TRACKER,
            ResourceTracker.class,
            new TrackerService(
                own.policy(),
                ids.firstEpoch(),
                actors,
                tokens,
                racks,
                hosts,
                nodeTable,
                aggregation),
            tokens.workers(),
            workersOnly,
            threads,
            meters));
    serve(
        RpcServers.start(
            settings,
            Endpoint.MASTER,
            ApplicationMasterProtocol.class,
            new MasterService(own.policy(), actors, tokens, asks),
            tokens.masters(),
            caller -> Optional.of(MasterService.HOW_TO_GET_A_TOKEN),
            threads,
            meters));
    Server adminServer =
        RpcServers.start(
            settings,
            Endpoint.ADMIN,
            ResourceManagerAdministrationProtocol.class,
            new AdminService(admin, access),
            tokens.users(),
            auth::refusalWithoutToken,
            2,
            meters);
    serve(adminServer);
    new HaService(cluster::isUp).addTo(adminServer, settings.hadoop(), auth::refusalWithoutToken);
    // No submission may meet the queues of the last run.
    applyQueues(cluster, admin, queues);
    serve(
        RpcServers.start(
            settings,
            Endpoint.CLIENT,
            ApplicationClientProtocol.class,
            List.of(
                new AppCalls(own.policy(), actors, access, apps, submissions, reports),
                new ClusterCalls(actors, access, apps, reports)),
            tokens.users(),
            auth::refusalWithoutToken,
            threads,
            meters));
  }

  /** Returns when every port serves. */
  public static Manager start(Settings settings, DataDir data) {
    Closer parts = Closer.create();
    try {
      return new Manager(settings, data, parts);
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
      while (actors
          .askScheduler(new DescribeCluster(true, false), ClusterView.class)
          .nodes()
          .stream()
          .map(ClusterView.NodeLoad::view)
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

  /** Every HTTP route, as its method and path. */
  List<String> routes() {
    return web.unsafe.internalRouter.allHttpHandlers().stream()
        .map(route -> route.endpoint.method.name() + " " + route.endpoint.path)
        .toList();
  }

  private void serve(Server server) {
    parts.register(server::stop);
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
