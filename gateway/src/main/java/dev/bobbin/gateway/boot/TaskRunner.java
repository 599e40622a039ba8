package dev.bobbin.gateway.boot;

import static dev.bobbin.protocol.Address.to;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.util.concurrent.MoreExecutors;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Prober;
import dev.bobbin.gateway.core.Publisher;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.core.Threads;
import dev.bobbin.gateway.rpc.workers.MasterLauncher;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.protocol.AppCommand.Published;
import dev.bobbin.protocol.NodeCommand.WakeNode;
import dev.bobbin.protocol.Task;
import dev.bobbin.protocol.Task.CallNodes;
import dev.bobbin.protocol.Task.ForgetNode;
import dev.bobbin.protocol.Task.LaunchMaster;
import dev.bobbin.protocol.Task.ProbeNode;
import dev.bobbin.protocol.Task.PublishApp;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the actors' I/O. A task that fails is dropped, since its actor repeats it until it is done.
 */
final class TaskRunner implements Consumer<Task>, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);
  private static final int LAUNCH_THREADS = 32;

  /** A worker that hangs holds no more threads than this. */
  private static final int LAUNCHES_PER_NODE = 4;

  private record Peers(Actors actors, SchedulerClient scheduler, MasterLauncher launcher) {}

  final Publisher publisher;
  private final NodeTable nodes;
  private final CompletableFuture<Peers> peers = new CompletableFuture<>();
  private final ExecutorService tableWriter = Threads.pool("tables", 1);
  private final ExecutorService launchers = Threads.pool("launcher", LAUNCH_THREADS);
  private final LoadingCache<String, Executor> lanes =
      CacheBuilder.newBuilder()
          .weakValues()
          .build(CacheLoader.from(() -> MoreExecutors.newSequentialExecutor(launchers)));
  private final Prober prober = new Prober();
  private final Set<ContainerKey> launching = ConcurrentHashMap.newKeySet();

  private final AtomicBoolean callingNodes = new AtomicBoolean();

  TaskRunner(AppTable apps, NodeTable nodes) {
    publisher =
        new Publisher(
            apps, view -> peers.join().actors().tell(to(view.id()), new Published(view.version())));
    this.nodes = nodes;
  }

  /** The actors start first, so tasks may already be waiting for this. */
  void connect(Actors actors, SchedulerClient scheduler, MasterLauncher launcher) {
    peers.complete(new Peers(actors, scheduler, launcher));
  }

  @Override
  public void accept(Task task) {
    if (task instanceof LaunchMaster launch && launching.add(launch.container().id())) {
      int lane = launch.container().id().attempt().app().number() % LAUNCHES_PER_NODE;
      run(
          lanes.getUnchecked(launch.container().grant().node() + "/" + lane),
          with -> {
            try {
              with.launcher().launch(launch.container());
            } finally {
              launching.remove(launch.container().id());
            }
          });
    } else if (task instanceof PublishApp publish) {
      publisher.publishSoon(publish.view());
    } else if (task instanceof CallNodes && !callingNodes.getAndSet(true)) {
      run(
          tableWriter,
          with -> {
            callingNodes.set(false);
            List<NodeId> all = nodes.all();
            with.scheduler().nodesCalled(all);
            all.forEach(node -> with.actors().tell(to(node), new WakeNode()));
          });
    } else if (task instanceof ProbeNode probe) {
      prober.probe(probe.node(), answer -> peers.join().actors().tell(to(probe.node()), answer));
    } else if (task instanceof ForgetNode forget) {
      run(tableWriter, with -> nodes.forget(forget.node(), forget.leftAt()));
    }
  }

  @Override
  public void close() {
    peers.cancel(false);
    publisher.close();
    tableWriter.shutdownNow();
    launchers.shutdownNow();
    prober.close();
  }

  private void run(Executor executor, Consumer<Peers> work) {
    executor.execute(
        () -> {
          try {
            work.accept(peers.join());
          } catch (StorageException e) {
            LOG.warn("{}", e.getMessage());
          } catch (CancellationException stopping) {
            LOG.debug("Dropped a task: the manager did not start.");
          }
        });
  }
}
