package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Causes;
import dev.bobbin.worker.localize.ResourceCache;
import dev.bobbin.worker.process.ProcessTable;
import dev.bobbin.worker.process.Supervisor;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.Outcome;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One container, from localization to its outcome. It runs on a thread of its own, and carries on
 * from whatever point an earlier worker had reached.
 */
final class ContainerRun {
  private static final Logger LOG = LoggerFactory.getLogger(ContainerRun.class);

  /** An adopted process is not this JVM's child, so nothing announces its end. */
  private static final long ADOPTED_POLL_MILLIS = 50;

  private final Machine machine;
  private final ContainerTokenIdentifier grant;
  private final Supervisor supervisor;
  private final MemoryLimit memory;
  private final Map<String, ResourceCache.Lease> leases = new LinkedHashMap<>();

  /** Completed when the container is stopped, or the worker closes. */
  private final CompletableFuture<Boolean> interruption = new CompletableFuture<>();

  private volatile StoredContainer stored;
  private volatile boolean detached;

  ContainerRun(Machine machine, StoredContainer stored) throws IOException {
    this.machine = machine;
    this.stored = stored;
    grant = ContainerTokens.parse(Bytes.decode(stored.grant()));
    supervisor = machine.supervisors().of(stored.mark(), machine.store().processRecord(stored));
    memory = new MemoryLimit(grant.getContainerID(), grant.getResource().getMemorySize());
    if (stored.stop() != null) {
      interruption.complete(true);
    }
  }

  StoredContainer stored() {
    return stored;
  }

  ContainerView report() {
    return new ContainerView(grant, stored.outcome());
  }

  boolean hasEnded() {
    return stored.outcome() != null;
  }

  /** Holds an adopted container's files in the cache. Call before anything can trim the cache. */
  void retainResources() throws IOException {
    if (!hasEnded() && supervisor.wasStarted()) {
      launch()
          .resources()
          .forEach(
              (name, source) ->
                  machine.cache().retain(source).ifPresent(lease -> leases.put(name, lease)));
    }
  }

  /** Returns when the container has ended and no process of it is left, or the worker closes. */
  void run() {
    Outcome failure = null;
    try {
      if (!supervisor.wasStarted() && !rebooted() && !interruption.isDone()) {
        localizeAndRun();
      }
      while (!interruption.isDone() && supervisor.isRunning()) {
        interruption
            .copy()
            .completeOnTimeout(false, ADOPTED_POLL_MILLIS, TimeUnit.MILLISECONDS)
            .join();
      }
    } catch (IOException | RuntimeException e) {
      failure =
          new Outcome(
              ContainerExitStatus.INVALID,
              "Cannot start %s in %s. %s"
                  .formatted(stored.id(), stored.workDir(), Causes.describe(e)));
    }
    if (detached && stored.stop() == null) {
      return;
    }
    supervisor.killAll();
    end(failure != null ? failure : outcome());
    leases.values().forEach(ResourceCache.Lease::release);
    machine.services().endContainer(grant);
  }

  /** The first reason stands, and a container that has already exited keeps its own exit code. */
  synchronized void stop(Outcome reason) {
    if (!hasEnded() && stored.stop() == null && supervisor.exitCode().isEmpty()) {
      save(stored.stopping(reason));
      interruption.complete(true);
    }
  }

  /** Leaves the container as it is, for the next worker. */
  void detach() {
    detached = true;
    interruption.complete(true);
  }

  boolean signal(String name) throws IOException {
    return supervisor.signal(name);
  }

  UsageSample measure(ProcessTable table, boolean limitMemory) {
    Collection<ProcessTable.Row> processes = supervisor.processes(table);
    Map<Long, Long> resident =
        processes.stream()
            .collect(Collectors.toMap(ProcessTable.Row::pid, ProcessTable.Row::residentBytes));
    if (limitMemory) {
      memory.check(resident).ifPresent(this::stop);
    }
    return new UsageSample(
        grant.getContainerID(),
        grant.getApplicationSubmitter(),
        System.currentTimeMillis(),
        resident.values().stream().mapToLong(Long::longValue).sum(),
        processes.stream().mapToLong(ProcessTable.Row::cpuTicks).sum());
  }

  private Launch launch() throws IOException {
    return Launch.decode(requireNonNull(stored.launch()), grant);
  }

  private void localizeAndRun() throws IOException {
    long began = System.nanoTime();
    Launch launch = launch();
    machine.services().startContainer(grant);
    UserGroupInformation user =
        UserGroupInformation.createRemoteUser(grant.getApplicationSubmitter());
    user.addCredentials(launch.credentials());
    launch
        .resources()
        .forEach((name, source) -> leases.put(name, machine.cache().acquire(source, user)));
    List<CompletableFuture<Path>> paths =
        leases.values().stream().map(ResourceCache.Lease::path).toList();
    CompletableFuture<?> localized =
        CompletableFuture.allOf(paths.toArray(CompletableFuture<?>[]::new));
    // One missing file need not wait for the other downloads.
    paths.forEach(
        path ->
            path.exceptionally(
                e -> {
                  localized.completeExceptionally(e);
                  return null;
                }));
    CompletableFuture.anyOf(localized, interruption).join();
    if (interruption.isDone()) {
      return;
    }
    Map<String, Path> links = new LinkedHashMap<>();
    leases.forEach((name, lease) -> links.put(name, lease.path().join()));
    Path script =
        WorkDirectory.prepare(
            machine,
            stored,
            grant.getApplicationSubmitter(),
            launch,
            links,
            counters(Duration.ofNanos(System.nanoTime() - began)));
    CompletableFuture.anyOf(supervisor.start(Path.of(stored.workDir()), script), interruption)
        .join();
    if (!interruption.isDone() && supervisor.pid().isEmpty()) {
      throw new IOException("Its supervisor failed: " + supervisor.complaint());
    }
  }

  /** Bytes fetched, bytes cached, files fetched, files cached and time, as MapReduce reads them. */
  private String counters(Duration time) {
    Map<Boolean, LongSummaryStatistics> cached =
        leases.values().stream()
            .collect(
                Collectors.partitioningBy(
                    ResourceCache.Lease::wasCached,
                    Collectors.summarizingLong(ResourceCache.Lease::bytes)));
    LongSummaryStatistics misses = requireNonNull(cached.get(false));
    LongSummaryStatistics hits = requireNonNull(cached.get(true));
    return LongStream.of(
            misses.getSum(), hits.getSum(), misses.getCount(), hits.getCount(), time.toMillis())
        .mapToObj(Long::toString)
        .collect(Collectors.joining(","));
  }

  private boolean rebooted() {
    return !stored.bootId().equals(machine.supervisors().bootId());
  }

  private Outcome outcome() {
    Outcome stop = stored.stop();
    if (stop != null) {
      return stop;
    }
    return supervisor
        .exitCode()
        .or(supervisor::ownExitCode)
        .map(code -> Diagnostics.ofExit(code, Path.of(stored.logDir())))
        .orElseGet(
            () ->
                new Outcome(
                    ContainerExitStatus.ABORTED,
                    rebooted()
                        ? "The container was lost when its machine restarted."
                        : "The container was lost: its supervisor was killed before it could record an exit code."));
  }

  private synchronized void end(Outcome outcome) {
    save(stored.ended(outcome));
    LOG.debug("{} ended with exit code {}.", stored.id(), outcome.exitCode());
  }

  /** A full disk must not keep a container from stopping, or the manager from hearing of it. */
  private void save(StoredContainer changed) {
    try {
      machine.store().save(changed);
    } catch (IOException e) {
      LOG.warn("{}", e.getMessage());
    }
    stored = changed;
  }
}
