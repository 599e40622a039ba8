package dev.bobbin.gateway;

import com.google.common.io.Closer;
import dev.bobbin.gateway.apps.AppCounts;
import dev.bobbin.gateway.logs.LogsApi;
import dev.bobbin.gateway.metrics.MetricsApi;
import dev.bobbin.gateway.pages.PageData;
import dev.bobbin.gateway.pages.Pages;
import dev.bobbin.gateway.pages.UiProxy;
import dev.bobbin.gateway.replay.ReplayApi;
import dev.bobbin.gateway.rest.AppsRest;
import dev.bobbin.gateway.rest.ClusterRest;
import dev.bobbin.gateway.rpc.AdminService;
import dev.bobbin.gateway.rpc.AppCalls;
import dev.bobbin.gateway.rpc.ClusterCalls;
import dev.bobbin.gateway.rpc.HaService;
import dev.bobbin.gateway.rpc.MasterService;
import dev.bobbin.gateway.rpc.TrackerService;
import dev.bobbin.gateway.tokens.Signer;
import dev.bobbin.gateway.web.BobbinApi;
import dev.bobbin.gateway.web.HealthApi;
import dev.bobbin.gateway.web.OpenApi;
import dev.bobbin.gateway.web.WebServer;
import dev.bobbin.gateway.web.WebUsers;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.RpcServers;
import io.javalin.Javalin;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.token.TokenIdentifier;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.ResourceTracker;

/** Opens a manager's ports, and says what answers on each. */
final class Ports {
  private static final int ADMIN_THREADS = 2;
  private static final String WORKERS_ONLY =
      "This port is for workers, and needs their token. Point bobbin.worker.token-file at a copy of client/worker-token from the manager's data directory.";

  private final Services s;
  private final Closer parts;

  Ports(Services services, Closer parts) {
    this.s = services;
    this.parts = parts;
  }

  Javalin openWeb() {
    LogsApi logs = new LogsApi(s.settings, s.apps, s.admin, s.aggregation);
    parts.register(logs::close);
    AppCounts counts = new AppCounts(s.appTable);
    MetricsApi metrics = new MetricsApi(s.meters, s.actors, counts);
    parts.register(metrics::close);
    WebUsers users = new WebUsers(s.auth, s.tokens);
    Pages pages = new Pages(users, s.tokens.tickets());
    Javalin web =
        WebServer.start(
            s.settings,
            users,
            List.of(
                new BobbinApi(s.actors, s.apps, s.admin),
                pages,
                new PageData(s.actors, s.apps, s.access, s.useHistory),
                new UiProxy(s.settings, s.apps, users, s.tokens.tickets(), pages),
                new ReplayApi(s.database, s.appTable, s.access),
                new HealthApi(s.cluster, s.database, s.actors, s.access),
                logs,
                metrics,
                s.audit,
                new OpenApi(),
                new ClusterRest(s.firstEpoch, s.cluster::isUp, s.actors, counts),
                new AppsRest(s.actors, s.apps, s.submissions, s.reports),
                s.timeline.api()));
    parts.register(web::stop);
    return web;
  }

  void openForWorkers() {
    open(
        Endpoint.TRACKER,
        ResourceTracker.class,
        new TrackerService(
            s.own.policy(),
            s.firstEpoch,
            s.actors,
            s.tokens,
            s.racks,
            s.hosts,
            s.nodeTable,
            s.aggregation),
        s.tokens.workers(),
        s.auth.isSimple() ? this::admitUser : RpcServers.Gate.needingToken(WORKERS_ONLY));
  }

  void openForMasters() {
    open(
        Endpoint.MASTER,
        ApplicationMasterProtocol.class,
        new MasterService(s.own.policy(), s.actors, s.tokens, s.asks),
        s.tokens.masters(),
        RpcServers.Gate.needingToken(MasterService.HOW_TO_GET_A_TOKEN));
  }

  void openForAdministrators() {
    Server server =
        open(
            Endpoint.ADMIN,
            ResourceManagerAdministrationProtocol.class,
            new AdminService(s.admin, s.access),
            s.tokens.users(),
            this::admitUser);
    new HaService(s.cluster::isUp).addTo(server, s.settings.hadoop(), this::admitUser);
  }

  void openForClients() {
    open(
        Endpoint.CLIENT,
        ApplicationClientProtocol.class,
        List.of(
            new AppCalls(s.own.policy(), s.actors, s.access, s.apps, s.submissions, s.reports),
            new ClusterCalls(s.actors, s.access, s.apps, s.reports)),
        s.tokens.users(),
        this::admitUser);
  }

  private void admitUser(java.lang.reflect.Method method, Object[] arguments)
      throws AccessControlException {
    if (RpcServers.callerToken(TokenIdentifier.class).isEmpty()) {
      Optional<String> refusal = s.auth.refusalWithoutToken(Server.getRemoteIp());
      if (refusal.isPresent()) {
        throw new AccessControlException(refusal.get());
      }
    }
  }

  private Server open(
      Endpoint endpoint,
      Class<?> protocol,
      Object handler,
      Signer<?> secrets,
      RpcServers.Gate gate) {
    Server server =
        RpcServers.start(
            s.settings,
            endpoint,
            protocol,
            handler,
            secrets,
            gate,
            endpoint == Endpoint.ADMIN ? ADMIN_THREADS : s.own.handlerThreads(),
            s.meters);
    parts.register(server::stop);
    return server;
  }
}
