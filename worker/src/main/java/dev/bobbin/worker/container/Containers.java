package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.util.concurrent.MoreExecutors;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.Exec;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.Gpus;
import dev.bobbin.worker.process.ListeningPorts;
import dev.bobbin.worker.process.ProcessTable;
import dev.bobbin.worker.process.Supervisor;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredApp;
import dev.bobbin.worker.store.StoredContainer;
import dev.bobbin.worker.store.StoredKey;
import dev.bobbin.worker.store.WorkerStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.SignalContainerCommand;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The containers on this worker. */
public final class Containers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Containers.class);

  /** Hears that an application has ended. If it fails, it hears so again after a restart. */
  public interface Ending {
    void of(ApplicationId app) throws IOException;
  }

  private final Machine machine;
  private final WorkerStore store;
  private final Runnable onEnd;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Chores.daemons("container"));

  /** Until the manager acknowledges their end. */
  private final Map<ContainerId, ContainerRun> runs = new LinkedHashMap<>();

  /** Acknowledged, but the disk has yet to take their records. */
  private final Map<ContainerId, StoredContainer> unarchived = new ConcurrentHashMap<>();

  private final LiveApps apps;
  private final Turnover turnover = new Turnover();

  /** {@code onEnd} is called whenever a container has ended. */
  public Containers(Machine machine, Runnable onEnd) {
    this.machine = machine;
    this.store = machine.store();
    this.onEnd = onEnd;
    apps = new LiveApps(machine, threads);
  }

  public void beforeForgetting(Ending listener) {
    apps.beforeForgetting(listener);
  }

  /** Takes over what an earlier worker left. */
  public synchronized void adopt(List<StoredApp> running) throws IOException {
    apps.adopt(running);
    for (StoredContainer stored : store.containers()) {
      try {
        ContainerRun run = new ContainerRun(machine, stored);
        run.retainResources();
        runs.put(stored.containerId(), run);
      } catch (IOException | IllegalArgumentException e) {
        LOG.warn("Cannot adopt {}, whose record is damaged: {}", stored.id(), Causes.describe(e));
        Supervisor supervisor = machine.supervisors().of(stored, store.processRecord(stored));
        supervisor.killAll();
        supervisor.cgroup().remove();
      }
    }
    for (ContainerRun run : runs.values()) {
      if (!run.hasEnded()) {
        begin(run);
      }
    }
  }

  /**
   * Returns once the container is stored, and localization and launch follow. If the worker cannot
   * even store it, it has ended by then. Throws only for a fault in the request.
   */
  public void start(
      ContainerTokenIdentifier grant,
      ContainerLaunchContext context,
      int callerAttempt,
      StoredKey callerKey)
      throws IOException, YarnException {
    try {
      admit(grant, context, callerAttempt, callerKey);
    } catch (IOException e) {
      StartCheck check = new StartCheck(machine, grant);
      endUnstarted(
          grant,
          check
              .ofGpus(Gpus.grantedBy(grant))
              .or(() -> check.fault(List.of()))
              .orElseGet(() -> check.plain(Causes.describe(e))));
    }
  }

  /** False, and nothing changes, if an earlier call has started it or the manager took it back. */
  public boolean endRefused(ContainerTokenIdentifier grant, YarnException refusal)
      throws IOException {
    return endUnstarted(grant, new StartCheck(machine, grant).plain(Causes.describe(refusal)));
  }

  private synchronized void admit(
      ContainerTokenIdentifier grant,
      ContainerLaunchContext context,
      int callerAttempt,
      StoredKey callerKey)
      throws IOException, YarnException {
    ContainerId id = grant.getContainerID();
    if (hasHad(id)) {
      throw new YarnException("%s has already been started on this worker.".formatted(id));
    }
    if (store.isRefused(id)) {
      throw new YarnException(
          "The manager has taken back %s. Ask for another container.".formatted(id));
    }
    Admission admission = new Admission(machine, grant);
    Launch launch = admission.check(context);
    List<Integer> gpus =
        machine
            .gpus()
            .choose(
                grant,
                live().stream()
                    .flatMap(run -> run.stored().gpus().stream())
                    .collect(Collectors.toSet()));
    apps.prepare(grant, launch, callerAttempt, callerKey);
    StoredContainer stored = admission.accepted(context, gpus);
    ContainerRun run = new ContainerRun(machine, stored);
    store.saveNew(stored);
    runs.put(id, run);
    begin(run);
  }

  private synchronized boolean endUnstarted(ContainerTokenIdentifier grant, ContainerEnd outcome)
      throws IOException {
    ContainerId id = grant.getContainerID();
    StoredContainer stored = new Admission(machine, grant).neverStarted(outcome);
    try {
      if (hasHad(id) || store.isRefused(id)) {
        return false;
      }
      store.saveNew(stored);
    } catch (IOException e) {
      LOG.warn("The end of {} is reported, but not recorded: {}", id, Causes.describe(e));
    }
    runs.put(id, new ContainerRun(machine, stored));
    turnover.countEnd(outcome);
    onEnd.run();
    return true;
  }

  private synchronized boolean hasHad(ContainerId id) throws IOException {
    return runs.containsKey(id) || unarchived.containsKey(id) || store.isArchived(id);
  }

  /** False if this worker has never had the container. */
  public boolean stop(ContainerId id, ContainerEnd reason) throws IOException {
    run(id).ifPresent(run -> run.stop(reason));
    return hasHad(id);
  }

  /** Takes a container's newer token. False if the container is not here. */
  public boolean resize(ContainerTokenIdentifier grant) throws IOException {
    Optional<ContainerRun> run = run(grant.getContainerID());
    if (run.isPresent()) {
      run.get().resize(grant);
    }
    return run.isPresent();
  }

  /** Stops the container or, if it has not come yet, makes sure that it never starts. */
  public synchronized void takeBack(ContainerId id) {
    try {
      if (!stop(
          id,
          new ContainerEnd(
              ContainerExitStatus.KILLED_BY_RESOURCEMANAGER,
              "Container killed by the ResourceManager."))) {
        store.refuse(id);
      }
    } catch (IOException e) {
      LOG.warn("Cannot record that {} was taken back: {}", id, Causes.describe(e));
    }
  }

  /** Stops every container, and waits for that. */
  public void stopAll(ContainerEnd reason) throws InterruptedException {
    live().forEach(run -> run.stop(reason));
    synchronized (this) {
      while (!live().isEmpty()) {
        wait();
      }
    }
  }

  /** Does nothing if the container has no process. */
  public void signal(ContainerId id, SignalContainerCommand command) throws IOException {
    Optional<ContainerRun> run = run(id);
    if (run.isPresent()) {
      run.get()
          .signal(
              switch (command) {
                case OUTPUT_THREAD_DUMP -> "QUIT";
                case GRACEFUL_SHUTDOWN -> "TERM";
                case FORCEFUL_SHUTDOWN -> "KILL";
              });
    }
  }

  /** Starts a further command in a running container. */
  public Process enter(ContainerId id, Exec.Start start) throws IOException {
    return run(id)
        .orElseThrow(() -> new IOException("%s is not running.".formatted(id)))
        .enter(start);
  }

  /** The TCP ports on which each of the application's containers listens. */
  public Map<String, List<Integer>> ports(ApplicationId app) throws IOException {
    ProcessTable table = ProcessTable.read();
    ListeningPorts ports = new ListeningPorts();
    Map<String, List<Integer>> found = new TreeMap<>();
    for (ContainerRun run : live()) {
      if (run.stored().applicationId().equals(app)) {
        found.put(run.stored().id(), ports.of(run.processes(table)));
      }
    }
    return found;
  }

  /** The manager knows of this container's end. */
  public void acknowledge(ContainerId id) {
    Optional<ContainerRun> ended = run(id).filter(ContainerRun::hasEnded);
    if (ended.isEmpty()) {
      return;
    }
    synchronized (this) {
      unarchived.put(id, ended.get().stored());
      runs.remove(id);
    }
    archive(ended.get().stored());
  }

  /** Tries again to store what the disk would not take. */
  public void archiveOverdue() {
    unarchived.values().forEach(this::archive);
  }

  private void archive(StoredContainer container) {
    try {
      store.archive(container);
      unarchived.remove(container.containerId());
    } catch (IOException e) {
      LOG.debug("Cannot archive {}: {}", container.id(), Causes.describe(e));
    }
  }

  /** Stops the application's containers, then deletes all that it had here but its logs. */
  public synchronized void endApplication(ApplicationId id) {
    // Under this lock, so that no container is halfway through its admission.
    apps.end(id);
  }

  /** Samples every container that has processes, and stops those over their memory. */
  public List<UsageSample> measure() {
    Supplier<ProcessTable> table = Suppliers.memoize(ProcessTable::read);
    return live().stream()
        .map(run -> run.measure(table))
        .filter(sample -> sample.residentBytes() > 0)
        .toList();
  }

  /** Every container that is running, or whose end the manager has not acknowledged. */
  public synchronized List<ContainerView> reports() {
    return runs.values().stream().map(ContainerRun::report).toList();
  }

  public List<ApplicationId> applications() {
    return List.copyOf(owners().keySet());
  }

  /** The user of each of the {@link #applications}. */
  public SortedMap<ApplicationId, String> owners() {
    return apps.owners();
  }

  public Turnover turnover() {
    return turnover;
  }

  public Optional<StoredKey> lastNodeKey(ApplicationAttemptId attempt) {
    return apps.lastNodeKey(attempt);
  }

  /** Finds ended containers too, as long as their logs are kept. */
  public Optional<StoredContainer> find(ContainerId id) throws IOException {
    Optional<StoredContainer> held =
        run(id).map(ContainerRun::stored).or(() -> Optional.ofNullable(unarchived.get(id)));
    return held.isPresent() ? held : store.archived(id);
  }

  public List<StoredContainer> findAll(ApplicationId app) throws IOException {
    Map<ContainerId, StoredContainer> found = new TreeMap<>();
    synchronized (this) {
      Stream.concat(runs.values().stream().map(ContainerRun::stored), unarchived.values().stream())
          .filter(container -> container.applicationId().equals(app))
          .forEach(container -> found.put(container.containerId(), container));
    }
    // Read second, so that a container which is being archived is in one of the two.
    store.archived(app).forEach(container -> found.put(container.containerId(), container));
    return List.copyOf(found.values());
  }

  /** Containers keep running. */
  @Override
  public void close() {
    live().forEach(ContainerRun::detach);
    MoreExecutors.shutdownAndAwaitTermination(threads, Duration.ofSeconds(20));
  }

  private synchronized Optional<ContainerRun> run(ContainerId id) {
    return Optional.ofNullable(runs.get(id));
  }

  synchronized List<ContainerRun> live() {
    return runs.values().stream().filter(run -> !run.hasEnded()).toList();
  }

  private void begin(ContainerRun run) {
    apps.hold(run);
    turnover.countStart();
    threads.execute(
        () -> {
          run.run();
          if (run.hasEnded()) {
            turnover.countEnd(requireNonNull(run.stored().outcome()));
            onEnd.run();
            machine.disks().delete(Path.of(run.stored().workDir()));
            apps.released(run);
            synchronized (this) {
              notifyAll();
            }
          }
        });
  }
}
