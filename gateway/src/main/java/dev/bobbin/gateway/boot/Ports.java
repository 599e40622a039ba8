package dev.bobbin.gateway.boot;

import com.google.common.io.Closer;
import dev.bobbin.gateway.api.AppsApi;
import dev.bobbin.gateway.api.ClusterApi;
import dev.bobbin.gateway.api.ExecApi;
import dev.bobbin.gateway.api.HealthApi;
import dev.bobbin.gateway.api.HistoryApi;
import dev.bobbin.gateway.api.JobsApi;
import dev.bobbin.gateway.api.LogsApi;
import dev.bobbin.gateway.api.OpenApi;
import dev.bobbin.gateway.api.ReplayApi;
import dev.bobbin.gateway.api.SessionsApi;
import dev.bobbin.gateway.api.TokensApi;
import dev.bobbin.gateway.api.WhatIfApi;
import dev.bobbin.gateway.auth.rights.Endpoints;
import dev.bobbin.gateway.auth.rights.Guard;
import dev.bobbin.gateway.auth.tokens.Signer;
import dev.bobbin.gateway.core.Upkeep;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.metrics.MetricsApi;
import dev.bobbin.gateway.rpc.AdminService;
import dev.bobbin.gateway.rpc.AppCalls;
import dev.bobbin.gateway.rpc.AttributeCalls;
import dev.bobbin.gateway.rpc.ClusterCalls;
import dev.bobbin.gateway.rpc.DelegationCalls;
import dev.bobbin.gateway.rpc.HaService;
import dev.bobbin.gateway.rpc.MasterService;
import dev.bobbin.gateway.rpc.NodeSettingCalls;
import dev.bobbin.gateway.rpc.RpcGuard;
import dev.bobbin.gateway.rpc.RpcUsers;
import dev.bobbin.gateway.rpc.SignalCalls;
import dev.bobbin.gateway.rpc.TrackerService;
import dev.bobbin.gateway.rpc.workers.WorkerCalls;
import dev.bobbin.gateway.service.admin.Delegations;
import dev.bobbin.gateway.service.admin.NodeSettings;
import dev.bobbin.gateway.service.admin.QueueStore;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.gateway.ui.Pages;
import dev.bobbin.gateway.ui.UiProxy;
import dev.bobbin.gateway.yarnrest.AppSettingsRest;
import dev.bobbin.gateway.yarnrest.AppsRest;
import dev.bobbin.gateway.yarnrest.ClusterRest;
import dev.bobbin.gateway.yarnrest.ContainersRest;
import dev.bobbin.gateway.yarnrest.DelegationRest;
import dev.bobbin.gateway.yarnrest.LabelsRest;
import dev.bobbin.gateway.yarnrest.SchedulerConfRest;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.RpcMethods;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.monitor.Beans;
import io.javalin.Javalin;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;

/** Opens a manager's ports, and says what answers on each. */
final class Ports {
  private static final int ADMIN_THREADS = 2;

  private final Services s;
  private final Guard guard;
  private final RpcUsers callers;
  private final AppCounts counts;
  private final NodeSettings nodeSettings;
  private final Delegations delegations;
  private final SignalCalls signals;
  private final Closer parts;
  private final List<String> rpcMethods = new ArrayList<>();

  Ports(Services services, Closer parts) {
    this.s = services;
    this.parts = parts;
    guard = new Guard(s.authorizer, s.actors, s.appTable, s.audit);
    callers = new RpcUsers(s.settings, s.userTokens, s.tokens.workers().keys(), s.apps);
    counts = new AppCounts(s.appTable);
    nodeSettings = new NodeSettings(s.actors, s.scheduler, s.audit);
    delegations = new Delegations(s.userTokens, s.audit);
    signals = new SignalCalls(s.apps, new WorkerCalls(s.settings.hadoop(), s.tokens), s.audit);
  }

  Javalin openWeb(Upkeep chores) {
    LogsApi logs =
        new LogsApi(
            s.settings, s.authorizer, s.tokens.tickets(), s.apps, s.scheduler, s.aggregation);
    parts.register(logs::close);
    MetricsApi metrics = new MetricsApi(s.meters, s.scheduler, counts);
    parts.register(metrics::close);
    chores.every(Beans.INTERVAL, Beans.INTERVAL, "register the beans", metrics.beans()::register);
    WebUsers users = new WebUsers(s.settings, s.tokens, s.userTokens, s.sessions);
    Pages pages = new Pages(users);
    Javalin web =
        WebServer.start(
            s.settings,
            users,
            new WebGuard(guard, users, pages),
            List.of(
                new TokensApi(s.userTokens, s.workersToken, s.audit),
                new ClusterApi(s.scheduler, s.admin, s.useHistory),
                pages,
                new SessionsApi(s.sessions),
                new AppsApi(s.apps, s.authorizer, s.tokens.tickets()),
                new UiProxy(s.settings, s.apps),
                new ReplayApi(s.database),
                new HistoryApi(s.database, s.appTable, s.apps, s.authorizer, logs),
                new WhatIfApi(s.databaseAddress, s.apps, s.authorizer),
                new JobsApi(s.database, s.apps, s.actors, logs),
                new ExecApi(s.settings, s.apps, s.scheduler, s.tokens.tickets(), s.audit),
                new HealthApi(s.cluster, s.database, s.scheduler),
                logs,
                metrics,
                new OpenApi(),
                new ClusterRest(
                    s.firstEpoch,
                    s.cluster::isUp,
                    s.scheduler,
                    counts,
                    s.authorizer,
                    s.own.policy()),
                new SchedulerConfRest(new QueueStore(s.settings, s.scheduler, s.audit)),
                new LabelsRest(s.scheduler, nodeSettings),
                new ContainersRest(s.apps, s.reports, signals::signal),
                new DelegationRest(delegations),
                new AppSettingsRest(s.apps, s.reports),
                new AppsRest(s.scheduler, s.apps, s.submissions, s.reports),
                s.timeline.api()));
    parts.register(web::stop);
    return web;
  }

  void openForWorkers() {
    open(
        Endpoint.TRACKER,
        new TrackerService(
                s.own.policy(),
                s.firstEpoch,
                s.actors,
                s.tokens,
                s.racks,
                s.hosts,
                s.nodeTable,
                s.aggregation,
                s.replacements)
            .methods(),
        s.tokens.workers(),
        callers::worker);
  }

  void openForMasters() {
    open(
        Endpoint.MASTER,
        new MasterService(s.own.policy(), s.actors, s.tokens, s.asks, s.database).methods(),
        s.tokens.masters(),
        callers::master);
  }

  void openForAdministrators() {
    Server server =
        open(
            Endpoint.ADMIN,
            new NodeSettingCalls(nodeSettings)
                .addTo(
                    new AdminService(s.admin, s.scheduler, s.authorizer, s.accessRefresh)
                        .methods()),
            s.tokens.users(),
            callers::user);
    RpcMethods<HAServiceProtocol> ha = new HaService(s.cluster::isUp).methods();
    HaService.addTo(server, s.settings.hadoop(), ha.behind(gate(ha, callers::user)));
  }

  void openForClients() {
    RpcMethods<ApplicationClientProtocol> rpc = new RpcMethods<>(ApplicationClientProtocol.class);
    new AppCalls(s.own.policy(), s.scheduler, s.apps, s.submissions, s.reports).addTo(rpc);
    new ClusterCalls(counts, s.scheduler, s.authorizer, s.apps, s.reports).addTo(rpc);
    new DelegationCalls(callers, delegations).addTo(rpc);
    signals.addTo(rpc);
    new AttributeCalls(s.scheduler).addTo(rpc);
    open(Endpoint.CLIENT, rpc, s.tokens.users(), callers::user);
  }

  /** Each as {@link Endpoints} names it. */
  List<String> rpcMethods() {
    return List.copyOf(rpcMethods);
  }

  private Server open(
      Endpoint endpoint, RpcMethods<?> methods, Signer<?> secrets, RpcGuard.Callers who) {
    int threads = endpoint == Endpoint.ADMIN ? ADMIN_THREADS : s.own.handlerThreads();
    Server server =
        RpcServers.start(
            s.settings, endpoint, methods, secrets, gate(methods, who), threads, s.meters);
    parts.register(server::stop);
    return server;
  }

  private RpcServers.Gate gate(RpcMethods<?> methods, RpcGuard.Callers who) {
    methods
        .supported()
        .forEach(method -> rpcMethods.add(Endpoints.nameOf(methods.protocol(), method)));
    return s.authorizer
        .serviceAcls()
        .after(new RpcGuard(guard, methods.protocol(), who), methods.protocol());
  }
}
