package dev.bobbin.worker;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.ImageVariables;
import dev.bobbin.wire.Kerberos;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.ServiceAcls;
import dev.bobbin.wire.Transport;
import dev.bobbin.wire.logs.RemoteLogs;
import dev.bobbin.wire.monitor.Beans;
import dev.bobbin.worker.auxiliary.AuxServices;
import dev.bobbin.worker.auxiliary.LocalPaths;
import dev.bobbin.worker.cgroup.Cgroups;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.container.DiskLimits;
import dev.bobbin.worker.container.LaunchScript;
import dev.bobbin.worker.container.LimitPolicy;
import dev.bobbin.worker.container.Machine;
import dev.bobbin.worker.container.UsageSample;
import dev.bobbin.worker.exec.Sessions;
import dev.bobbin.worker.image.ImagePolicy;
import dev.bobbin.worker.image.Images;
import dev.bobbin.worker.localize.ResourceCache;
import dev.bobbin.worker.logs.LocalLogs;
import dev.bobbin.worker.logs.LogAggregator;
import dev.bobbin.worker.logs.LogRetention;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.node.FreshTokens;
import dev.bobbin.worker.node.GpuFence;
import dev.bobbin.worker.node.HealthScript;
import dev.bobbin.worker.node.News;
import dev.bobbin.worker.node.NodeHealth;
import dev.bobbin.worker.node.NodeOffer;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.os.Accounts;
import dev.bobbin.worker.os.FileTrees;
import dev.bobbin.worker.process.Supervisors;
import dev.bobbin.worker.rpc.ContainerService;
import dev.bobbin.worker.rpc.Keys;
import dev.bobbin.worker.store.StoredApp;
import dev.bobbin.worker.store.WorkerStore;
import dev.bobbin.worker.tls.ShuffleCertificate;
import dev.bobbin.worker.tracker.ManagerConnection;
import dev.bobbin.worker.tracker.Tracker;
import dev.bobbin.worker.tracker.UsagePublisher;
import dev.bobbin.worker.web.LogRoutes;
import dev.bobbin.worker.web.NodeRest;
import dev.bobbin.worker.web.WebPort;
import dev.bobbin.worker.web.WorkerFigures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;

/** Runs containers for a manager. */
public final class Worker implements AutoCloseable {
  public static final String TOKEN_FILE_NAME = ManagerConnection.TOKEN_FILE_NAME;
  private static final int RPC_THREADS = 8;

  /** How to close each part that has started, latest first. */
  private final Deque<Runnable> closers = new ConcurrentLinkedDeque<>();

  private final CompletionStage<String> stopped;

  private Worker(Settings settings, DataDir data, Path containerConfDir, Path hadoopLibDir) {
    try {
      stopped = assemble(settings, data, containerConfDir, hadoopLibDir).stopped();
    } catch (IOException | UncheckedIOException e) {
      close();
      throw new SetupException(
          "Cannot start the worker in %s: %s".formatted(data.worker(), Causes.describe(e)), e);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /**
   * Adopts the containers of an earlier worker, and returns once registered. It waits as long as no
   * manager answers.
   *
   * @param containerConfDir what containers get as HADOOP_CONF_DIR
   * @param hadoopLibDir what containers get as BOBBIN_HADOOP_LIB
   */
  public static Worker start(
      Settings settings, DataDir data, Path containerConfDir, Path hadoopLibDir) {
    return new Worker(settings, data, containerConfDir, hadoopLibDir);
  }

  /**
   * Throws what a start with these settings would, as far as that shows without changing anything.
   */
  public static void check(Settings settings, DataDir data) {
    Path home = data.worker();
    new LaunchScript(settings, NodeOffer.of(settings), Map.of(), home, home);
    new Disks(settings, home);
    new ImagePolicy(settings);
    LimitPolicy.of(settings);
    HealthScript.configured(settings);
    AuxServices.check(settings);
    RemoteLogs.of(settings);
    new ServiceAcls(settings);
  }

  /**
   * Completes with the reason if the manager orders a shutdown, once the containers are stopped.
   */
  public CompletionStage<String> stopped() {
    return stopped;
  }

  /** Containers keep running, and the next worker on this data directory adopts them. */
  @Override
  public synchronized void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  private Tracker assemble(Settings settings, DataDir data, Path confDir, Path hadoopLibDir)
      throws IOException {
    Kerberos.logIn(settings, Endpoint.WORKER);
    Path home = PrivateFiles.directory(data.worker());
    Images images = new Images(settings);
    NodeOffer offer = NodeOffer.of(settings);
    NodeOffer node = images.canRun() ? offer.with(ImageVariables.ATTRIBUTE, "true") : offer;
    Disks disks = new Disks(settings, home);
    Supervisors supervisors = new Supervisors(settings, home);
    WorkerStore store = new WorkerStore(home.resolve("state"));
    List<StoredApp> apps = store.apps();
    Chores chores = new Chores();
    closers.push(chores::close);
    NodeHealth health = new NodeHealth(settings, disks, chores);
    ResourceCache cache =
        new ResourceCache(
            settings,
            disks,
            supervisors.bootId(),
            apps.stream().map(StoredApp::id).collect(Collectors.toSet()));
    closers.push(cache::close);

    Optional<SSLContext> shuffleTls =
        ShuffleCertificate.issue(settings, node.id().getHost(), confDir);
    Accounts accounts =
        new Accounts(settings, Account.OWN, () -> disks.existing(List.of(confDir, hadoopLibDir)));
    if (accounts.switches()) {
      FileTrees.letPass(home);
      FileTrees.publish(FileTrees.passage(confDir));
    }
    AuxServices services =
        new AuxServices(settings, disks, home.resolve("services"), apps, shuffleTls, accounts);
    closers.push(services::close);
    LaunchScript script = new LaunchScript(settings, node, System.getenv(), confDir, hadoopLibDir);
    News news = new News();
    FreshTokens freshTokens = new FreshTokens();
    Containers containers =
        new Containers(
            new Machine(
                store,
                disks,
                cache,
                services,
                supervisors,
                script,
                accounts,
                Cgroups.find(settings, Path.of("/proc/self")),
                node.gpus(),
                new GpuFence(settings, node.gpus()),
                images,
                LimitPolicy.of(settings),
                freshTokens),
            news::announce);
    closers.push(containers::close);
    containers.adopt(apps);
    Duration sampling = settings.get(WorkerKeys.SAMPLING);

    UsagePublisher usage = new UsagePublisher(Transport.of(settings));
    WorkerFigures figures = new WorkerFigures(node, health, disks, containers);
    closers.push(figures::close);
    chores.repeat("register the beans", Beans.INTERVAL, Beans.INTERVAL, figures.beans()::register);
    chores.repeat(
        "measure containers",
        sampling,
        () -> {
          List<UsageSample> samples = containers.measure();
          usage.add(samples);
          figures.add(samples);
        });
    chores.repeat("publish containers' usage", sampling, usage::send);
    chores.repeat("trim the cache", disks.checkInterval(), cache::trim);
    chores.repeat(
        "free deleted map output", Duration.ofMinutes(1), new LocalPaths(disks)::unpinDeleted);
    chores.repeat("archive containers", disks.checkInterval(), containers::archiveOverdue);
    LogAggregator aggregator =
        new LogAggregator(settings, store, containers, disks.calls(), freshTokens, news::announce);
    closers.push(aggregator::close);
    aggregator.start(chores);
    DiskLimits.schedule(settings, disks, containers, chores);
    LogRetention.schedule(settings, store, disks, chores);

    Keys keys = new Keys(store, containers::lastNodeKey);
    Server rpc =
        RpcServers.start(
            settings,
            Endpoint.WORKER,
            new ContainerService(node.id(), keys, containers, services, news).methods(),
            keys,
            new ServiceAcls(settings)
                .after(
                    RpcServers.Gate.needingToken(ContainerService.NEEDS_A_TOKEN),
                    ContainerManagementProtocol.class),
            RPC_THREADS);
    closers.push(rpc::stop);
    ManagerConnection manager = new ManagerConnection(settings, data);
    LocalLogs logs = new LocalLogs(disks.calls());
    Sessions sessions = new Sessions(containers);
    closers.push(sessions::close);
    chores.repeat("end forgotten sessions", Duration.ofSeconds(5), sessions::sweep);
    closers.push(
        new WebPort(
                settings,
                manager::bearerToken,
                sessions,
                List.of(
                    new LogRoutes(containers, logs),
                    new NodeRest(settings, node, health, containers, logs),
                    figures))
            ::close);
    Tracker tracker =
        new Tracker(manager, node, health, keys, containers, usage, aggregator, freshTokens, news);
    closers.push(tracker::close);
    tracker.start();
    return tracker;
  }
}
