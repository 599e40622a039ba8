package dev.bobbin.gateway.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.demand.Allocation;
import dev.bobbin.gateway.api.AppReplies.LogFiles;
import dev.bobbin.gateway.api.AppReplies.LogHosts;
import dev.bobbin.gateway.api.AppReplies.Viewer;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.auth.tokens.Tickets;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.core.Threads;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.http.WebUsers;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.gateway.service.logs.Aggregation;
import dev.bobbin.gateway.service.logs.LogPlace;
import dev.bobbin.gateway.service.logs.LogSearch;
import dev.bobbin.gateway.service.logs.LogSearch.Answer;
import dev.bobbin.gateway.service.logs.LogSearch.Found;
import dev.bobbin.gateway.service.logs.LogServers;
import dev.bobbin.history.LogEnds;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Transport;
import dev.bobbin.wire.logs.LogRange;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadGatewayResponse;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Serves an application's logs from wherever they are, and names what is missing. */
public final class LogsApi implements Consumer<RoutesConfig>, AutoCloseable {
  private static final int THREADS = 64;
  private static final int MAX_REMEMBERED_FILES = 100_000;

  private final Apps apps;
  private final SchedulerClient scheduler;
  private final Aggregation aggregation;
  private final Duration retention;

  private final ExecutorService workerCalls = Threads.pool("log-listing", THREADS);

  /** Saves a search of every node for each file that is read. */
  private final Cache<String, LogPlace> places =
      CacheBuilder.newBuilder()
          .maximumSize(MAX_REMEMBERED_FILES)
          .expireAfterAccess(Duration.ofMinutes(1))
          .build();

  private final Authorizer authorizer;
  private final Tickets tickets;
  private final Transport transport;

  public LogsApi(
      Settings settings,
      Authorizer authorizer,
      Tickets tickets,
      Apps apps,
      SchedulerClient scheduler,
      Aggregation aggregation) {
    this.apps = apps;
    this.authorizer = authorizer;
    this.tickets = tickets;
    transport = Transport.of(settings).toWorkers();
    this.scheduler = scheduler;
    this.aggregation = aggregation;
    retention = settings.get(CommonKeys.LOG_RETENTION);
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/apps/{app}/logs", this::servers);
    routes.get(
        "/api/v1/apps/{app}/viewers/{user}",
        context ->
            context.json(new Viewer(authorizer.mayView(context.pathParam("user"), app(context)))));
    routes.get("/api/v1/apps/{app}/log-files", this::list);
    routes.get("/api/v1/apps/{app}/log-files/{container}/{file}", this::send);
  }

  @Override
  public void close() {
    workerCalls.shutdownNow();
  }

  /** The end of each of a container's files, as far as they can be had. */
  Map<String, String> ends(Context context, AppView app, Allocation container) {
    Map<String, String> ends = new TreeMap<>();
    String id = container.id().toString();
    try {
      Found found = search(app, context, Map.of(container.grant().node(), 1)).found().get(id);
      for (String file :
          found == null
              ? List.<String>of()
              : found.places().keySet().stream().sorted().limit(LogEnds.FILES).toList()) {
        reader(context)
            .read(
                requireNonNull(requireNonNull(found).places().get(file)),
                id,
                file,
                new LogRange(-LogEnds.BYTES, LogEnds.BYTES),
                (bytes, length) ->
                    ends.put(file, new String(bytes.readNBytes((int) length), UTF_8)));
      }
    } catch (YarnException | IOException unreachable) {
      // The diagnostics have the end of stderr.
    }
    return ends;
  }

  /**
   * On which ports the containers on these nodes listen, by container, as far as their workers
   * answer.
   */
  Map<String, List<Integer>> ports(Context context, AppView app, Set<String> nodes)
      throws YarnException, IOException {
    LogReader reader = reader(context);
    Map<String, List<Integer>> ports = new HashMap<>();
    scheduler.presentNodes().stream()
        .filter(node -> node.usable() && nodes.contains(node.info().id().toString()))
        .map(
            node ->
                CompletableFuture.supplyAsync(
                    () -> reader.ports(node.info(), app.id()), workerCalls))
        .toList()
        .forEach(answer -> ports.putAll(answer.join()));
    return ports;
  }

  private void servers(Context context) throws YarnException, IOException {
    AppView app = app(context);
    LogHosts answer = new LogHosts(app.retired(), new TreeSet<>(), new TreeSet<>());
    LogServers.byNode(apps.nodes(app).keySet(), scheduler.presentNodes())
        .forEach(
            (node, workers) -> {
              workers.forEach(worker -> answer.servers().add(worker.httpAddress()));
              if (workers.isEmpty()) {
                answer.unreachableHosts().add(node.host());
              }
            });
    context.json(answer);
  }

  private void list(Context context) throws YarnException, IOException {
    // The state is read before the sizes, so those of an ended application are final.
    AppView app = app(context);
    LogSearch search = search(app, context, apps.nodes(app));
    context.json(
        new LogFiles(
            app.retired(),
            search.gaps(),
            search.worthRetrying(),
            search.found().values().stream().map(Found::logs).toList()));
  }

  private void send(Context context) throws YarnException, IOException {
    AppView app = app(context);
    String container = container(context, app);
    String file = context.pathParam("file");
    LogRange range = LogRange.of(context);
    LogPlace known = places.getIfPresent(container + "/" + file);
    if (known != null
        && reader(context).trySend(context, known, container, file, range).isEmpty()) {
      return;
    }
    LogSearch search = search(app, context, apps.nodes(app));
    Found found = search.found().get(container);
    if (found == null) {
      throw new HttpResponseException(
          search.worthRetrying() || search.unreadable() ? 502 : 404,
          "Found no logs of %s. %s".formatted(container, String.join(" ", search.gaps())).strip());
    }
    Optional<IOException> failure =
        reader(context)
            .trySend(
                context,
                requireNonNull(found.places().get(found.logs().file(file).name())),
                container,
                file,
                range);
    if (failure.isPresent()) {
      throw new BadGatewayResponse(
          "Cannot read %s of %s: %s".formatted(file, container, Causes.describe(failure.get())));
    }
  }

  private LogSearch search(AppView app, Context context, Map<NodeId, Integer> nodes)
      throws YarnException, IOException {
    LogReader reader = reader(context);
    Map<NodeId, List<NodeInfo>> workers =
        LogServers.byNode(nodes.keySet(), scheduler.presentNodes());
    Map<NodeId, CompletableFuture<Answer>> answers = new HashMap<>();
    workers.values().stream()
        .flatMap(List::stream)
        .forEach(
            worker ->
                answers.computeIfAbsent(
                    worker.id(),
                    unused ->
                        CompletableFuture.supplyAsync(
                            () -> reader.list(worker, app.id()), workerCalls)));
    LogSearch search = new LogSearch(app, nodes, aggregation, retention);
    workers.forEach(
        (node, own) ->
            search.add(
                node,
                own.stream()
                    .map(worker -> requireNonNull(answers.get(worker.id())).join())
                    .toList()));
    search
        .found()
        .forEach(
            (id, found) ->
                found.places().forEach((file, place) -> places.put(id + "/" + file, place)));
    return search;
  }

  /** A worker must not get hold of the caller's own token. */
  private LogReader reader(Context context) {
    String app = Parameters.app(context).toString();
    return new LogReader(
        transport, tickets.issue(Tickets.Purpose.LOGS, app, WebUsers.identity(context)));
  }

  private AppView app(Context context) throws YarnException, IOException {
    return apps.find(Parameters.app(context));
  }

  private static String container(Context context, AppView app) {
    ContainerKey key = Parameters.container(context);
    if (!key.attempt().app().equals(app.id())) {
      throw new NotFoundResponse("%s is not a container of %s.".formatted(key, app.id()));
    }
    return key.toString();
  }
}
