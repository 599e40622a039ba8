package dev.bobbin.gateway.boot;

import com.google.common.io.Closer;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.cluster.ClusterCertificate;
import dev.bobbin.cluster.Databases;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.entity.SteadyClock;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.auth.tokens.ClientPorts;
import dev.bobbin.gateway.auth.tokens.Sessions;
import dev.bobbin.gateway.auth.tokens.TokenFiles;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.gateway.auth.tokens.WorkersToken;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Asks;
import dev.bobbin.gateway.core.Racks;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.metrics.Meters;
import dev.bobbin.gateway.rpc.workers.MasterLauncher;
import dev.bobbin.gateway.service.admin.AccessRefresh;
import dev.bobbin.gateway.service.admin.Admin;
import dev.bobbin.gateway.service.admin.HostLists;
import dev.bobbin.gateway.service.admin.QueueWatch;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.apps.Renewals;
import dev.bobbin.gateway.service.apps.Replacements;
import dev.bobbin.gateway.service.apps.Submissions;
import dev.bobbin.gateway.service.history.UseHistory;
import dev.bobbin.gateway.service.logs.AggregateRetention;
import dev.bobbin.gateway.service.logs.Aggregation;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.gateway.timeline.Timeline;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.ResourceKinds;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Kerberos;
import dev.bobbin.wire.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongSupplier;

/**
 * What a manager's ports have in common: the database, the actors, and the services on them. Only
 * the code that starts a manager sees this.
 */
final class Services {
  final Settings settings;
  final ManagerSettings own;

  final QueueWatch queueWatch;
  final QueueFile queues;
  final Racks racks;
  final HostLists hosts;
  final LongSupplier clock = new SteadyClock();
  final Meters meters = new Meters();
  final Database database;
  final DatabaseAddress databaseAddress;
  final long firstEpoch;
  final AppTable appTable;
  final NodeTable nodeTable;
  final Tokens tokens;
  final UserTokens userTokens;
  final WorkersToken workersToken;
  final Sessions sessions;
  final Renewals renewals;
  final Replacements replacements;
  final AggregateRetention aggregateRetention;
  final AccessRefresh accessRefresh;
  final ActorCluster cluster;
  final Actors actors;
  final SchedulerClient scheduler;
  final Authorizer authorizer;
  final Asks asks;
  final AuditLog audit;
  final Apps apps;
  final Submissions submissions;
  final Aggregation aggregation;
  final AppReports reports;
  final Admin admin;
  final Timeline timeline;
  final UseHistory useHistory;

  /** Registers with {@code parts} whatever must be closed. */
  Services(Settings settings, DataDir data, Closer parts) throws IOException {
    // Bad settings stop the start before anything is stored.
    this.settings = settings;
    own = ManagerSettings.from(settings);

    queueWatch = new QueueWatch(settings);
    queues = QueueFile.load(settings);
    racks = new Racks(settings);
    hosts = new HostLists(settings);
    aggregateRetention = new AggregateRetention(settings);
    ResourceKinds.register(settings);
    Kerberos.logIn(settings, Endpoint.CLIENT);

    PrivateFiles.directory(data.manager());
    database = Databases.open(settings, data);
    parts.register(database::close);
    databaseAddress = Databases.address(settings, data);
    Path certificate = ClusterCertificate.find(settings, data.manager());
    ClusterTable ids = new ClusterTable(database, clock.getAsLong());
    firstEpoch = ids.firstEpoch();
    appTable = new AppTable(database, firstEpoch);
    nodeTable = new NodeTable(database);
    tokens = new Tokens(new KeyTable(database), own, firstEpoch, clock, ClientPorts.of(settings));
    sessions = new Sessions(database, tokens.tickets(), clock);
    userTokens = new UserTokens(settings, database, tokens, clock);
    TokenFiles.writeForUser(
        data.clientToken(), userTokens.forOwner(System.getProperty("user.name")), settings);
    workersToken = new WorkersToken(tokens, data.workerToken());

    TaskRunner tasks = new TaskRunner(appTable, nodeTable);
    parts.register(tasks::close);
    cluster = ActorCluster.start(settings, own, certificate, database, tasks, clock, meters::probe);
    parts.register(cluster::close);
    actors = new Actors(cluster, database);
    parts.register(actors::close);
    scheduler = new SchedulerClient(actors);
    tasks.connect(actors, scheduler, new MasterLauncher(settings.hadoop(), actors, tokens));

    authorizer = new Authorizer(settings, scheduler);
    asks = new Asks(racks);
    audit = new AuditLog(settings, data);
    apps = new Apps(actors, scheduler, authorizer, appTable, tasks.publisher, own, audit);
    aggregation = new Aggregation(settings, database);
    renewals = new Renewals(settings, database, appTable, userTokens, aggregation);
    parts.register(renewals::close);
    replacements = new Replacements(settings, database, appTable, renewals);
    submissions =
        new Submissions(
            renewals, own, actors, scheduler, authorizer, asks, ids, tasks.publisher, audit);
    accessRefresh = new AccessRefresh(settings, authorizer, ids, audit);
    reports = new AppReports(settings, tokens, authorizer, aggregation);
    admin = new Admin(settings, own.drainTimeout(), actors, scheduler, hosts, audit);
    timeline =
        new Timeline(database, appTable, own, actors, apps, authorizer, Transport.of(settings));
    parts.register(timeline::close);
    useHistory = new UseHistory(scheduler);
  }
}
