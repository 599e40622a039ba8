package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.Exec;
import dev.bobbin.worker.image.ImageRequest;
import dev.bobbin.worker.image.Images;
import dev.bobbin.worker.localize.ResourceCache;
import dev.bobbin.worker.node.DiskCalls.SilentDiskException;
import dev.bobbin.worker.node.Gpus;
import dev.bobbin.worker.os.Account;
import dev.bobbin.worker.process.ProcessTable;
import dev.bobbin.worker.process.Supervisor;
import dev.bobbin.worker.store.Bytes;
import dev.bobbin.worker.store.ContainerEnd;
import dev.bobbin.worker.store.StoredContainer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.ContainerTokenIdentifierProto;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One container, from localization to its outcome. It runs on a thread of its own, and carries on
 * from whatever point an earlier worker had reached.
 */
final class ContainerRun {
  private static final Logger LOG = LoggerFactory.getLogger(ContainerRun.class);

  /** An adopted process is not this JVM's child, so nothing announces its end. */
  private static final Duration POLL = Duration.ofMillis(50);

  private final Machine machine;
  private final Supervisor supervisor;
  private final ContainerLimits limits;
  private final Map<String, ResourceCache.Lease> leases = new LinkedHashMap<>();

  /** Completed when the container is stopped, or the worker closes. */
  private final CompletableFuture<Boolean> interruption = new CompletableFuture<>();

  /** Its image, if it has one. */
  private ResourceCache.@Nullable Lease image;

  private volatile ContainerTokenIdentifier grant;
  private volatile StoredContainer stored;
  private volatile boolean detached;
  private volatile long localizingMs;
  private boolean tried;
  private @Nullable ContainerEnd failure;

  ContainerRun(Machine machine, StoredContainer stored) throws IOException {
    this.machine = machine;
    this.stored = stored;
    grant = ContainerTokens.parse(Bytes.decode(stored.grant()));
    supervisor = machine.supervisors().of(stored, machine.store().processRecord(stored));
    limits = new ContainerLimits(machine.limits(), supervisor, grant);
    if (stored.stop() != null) {
      interruption.complete(true);
    }
  }

  StoredContainer stored() {
    return stored;
  }

  ContainerView report() {
    return new ContainerView(grant, stored.outcome(), stored.master() ? localizingMs : 0);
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
      image = confinement().imageOfAdopted().flatMap(machine.cache()::retain).orElse(null);
    }
  }

  /** Returns when the container has ended and no process of it is left, or the worker closes. */
  void run() {
    for (boolean warned = false; ; warned = true) {
      try {
        advance();
        return;
      } catch (UncheckedIOException e) {
        // A guess could have the master run a finished task again.
        if (!warned) {
          LOG.warn(
              "Cannot read the state of {}, and will keep trying: {}",
              stored.id(),
              Causes.describe(e));
        }
        if (detached) {
          return;
        }
        Uninterruptibles.sleepUninterruptibly(POLL);
      }
    }
  }

  /** Can be called again after a failure to read. */
  private void advance() {
    if (!tried && !supervisor.wasStarted() && !rebooted() && !interruption.isDone()) {
      tried = true;
      try {
        localizeAndRun();
      } catch (IOException | RuntimeException | LinkageError e) {
        failure = inquest().ofFailedStart(Causes.describe(e), e instanceof SilentDiskException);
      }
    }
    while (!interruption.isDone() && supervisor.isRunning()) {
      awaitInterruption();
    }
    if (detached && stored.stop() == null) {
      return;
    }
    supervisor.killAll();
    ContainerEnd outcome = failure != null ? failure : inquest().ofEnd(tried, rebooted());
    if (image != null) {
      confinement().removeBundle();
    }
    supervisor.cgroup().remove();
    end(outcome);
    leases.values().forEach(ResourceCache.Lease::release);
    Optional.ofNullable(image).ifPresent(ResourceCache.Lease::release);
    machine.services().endContainer(grant);
  }

  /** The first reason stands, and a container that has already exited keeps its own exit code. */
  synchronized void stop(ContainerEnd reason) {
    if (!hasEnded() && stored.stop() == null && !hasExited()) {
      save(stored.stopping(reason));
      interruption.complete(true);
    }
  }

  /** Leaves the container as it is, for the next worker. */
  void detach() {
    detached = true;
    interruption.complete(true);
  }

  void signal(String name) throws IOException {
    try {
      supervisor.signal(name);
    } catch (UncheckedIOException e) {
      throw new IOException(Causes.describe(e));
    }
  }

  /** The same token again changes nothing, since a master may repeat its call. */
  synchronized void resize(ContainerTokenIdentifier newGrant) throws IOException {
    if (hasEnded()) {
      throw new IOException("Cannot resize %s: it has ended.".formatted(stored.id()));
    }
    if (newGrant.getVersion() < grant.getVersion()) {
      throw new IOException(
          "Cannot resize %s with a token of version %d: it has version %d."
              .formatted(stored.id(), newGrant.getVersion(), grant.getVersion()));
    }
    if (Gpus.grantedBy(newGrant) != stored.gpus().size()) {
      throw new IOException("Cannot change the GPUs of %s while it runs.".formatted(stored.id()));
    }
    if (newGrant.getVersion() > grant.getVersion()) {
      // The manager's order to shrink comes without the application's patterns for logs.
      ContainerTokenIdentifierProto.Builder kept = newGrant.getProto().toBuilder();
      if (grant.getProto().hasLogAggregationContext()) {
        kept.setLogAggregationContext(grant.getProto().getLogAggregationContext());
      }
      save(stored.resized(Bytes.encode(kept.build().toByteArray())));
      limits.resize(newGrant);
      grant = newGrant;
    }
  }

  /** Starts a further command in it. */
  Process enter(Exec.Start start) throws IOException {
    ProcessBuilder command = confinement().enter(machine.accounts().of(grant), start);
    synchronized (this) {
      if (hasEnded() || stored.stop() != null || !supervisor.isRunning()) {
        throw new IOException("%s is not running.".formatted(stored.id()));
      }
      return command.start();
    }
  }

  Set<ProcessTable.Row> processes(ProcessTable table) {
    return supervisor.processes(table);
  }

  /** Takes a sample, and stops the container if it is over its memory. */
  UsageSample measure(Supplier<ProcessTable> table) {
    UsageSample sample = limits.measure(table);
    limits.excess().ifPresent(this::stop);
    return sample;
  }

  /** A stop is never dropped for want of an answer. */
  private boolean hasExited() {
    try {
      return supervisor.exitCode().isPresent();
    } catch (UncheckedIOException e) {
      return supervisor.ownExitCode().isPresent();
    }
  }

  /**
   * A stage that depended on the interruption would stay in memory as long as the container runs.
   */
  private void awaitInterruption() {
    try {
      Uninterruptibles.getUninterruptibly(interruption, POLL);
    } catch (TimeoutException | ExecutionException e) {
      // It is time for another look.
    }
  }

  private Confinement confinement() {
    return new Confinement(machine, stored, supervisor);
  }

  private Inquest inquest() {
    return new Inquest(machine, stored, grant, supervisor, limits);
  }

  private Launch launch() throws IOException {
    return Launch.decode(stored, grant, machine.accounts());
  }

  private void localizeAndRun() throws IOException {
    long began = System.nanoTime();
    Launch launch = launch();
    Account account = machine.accounts().of(grant);
    Optional<ImageRequest> request = machine.images().requestIn(launch.environment());
    List<ImageRequest.Mount> mounts =
        request.isPresent() ? machine.images().mountsOf(request.get(), account) : List.of();
    machine.services().startContainer(grant);
    UserGroupInformation user =
        UserGroupInformation.createRemoteUser(grant.getApplicationSubmitter());
    user.addCredentials(machine.freshTokens().over(stored.applicationId(), launch.credentials()));
    launch
        .resources()
        .forEach(
            (name, source) -> leases.put(name, machine.cache().acquire(source, user, account)));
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
    try {
      CompletableFuture.anyOf(localized, interruption).join();
    } finally {
      localizingMs = Duration.ofNanos(System.nanoTime() - began).toMillis();
    }
    if (interruption.isDone()) {
      return;
    }
    Map<String, Path> links = new LinkedHashMap<>();
    leases.forEach((name, lease) -> links.put(name, lease.path().join()));
    Images.Copy copy = request.isPresent() ? fetch(request.get(), user, links) : null;
    localizingMs = Duration.ofNanos(System.nanoTime() - began).toMillis();
    if (interruption.isDone()) {
      return;
    }
    WorkDirectory.Laid laid =
        WorkDirectory.prepare(
            machine,
            stored,
            grant.getApplicationSubmitter(),
            account,
            launch,
            links,
            counters(Duration.ofNanos(System.nanoTime() - began)));
    limits.create();
    CompletableFuture<?> exit =
        copy == null
            ? confinement().startOnHost(account, laid)
            : confinement()
                .startInImage(
                    account,
                    laid,
                    copy,
                    requireNonNull(image).path().join(),
                    mounts,
                    links.values());
    machine.store().flush(stored);
    CompletableFuture.anyOf(exit, interruption).join();
  }

  /** Returns once {@link #image} is in the cache, or null if the container is stopped first. */
  private Images.@Nullable Copy fetch(
      ImageRequest request, UserGroupInformation user, Map<String, Path> resources) {
    CompletableFuture<Images.Found> search =
        machine
            .images()
            .find(
                request, stored.applicationId(), user, resources, confinement().scratch("-search"));
    CompletableFuture.anyOf(search, interruption).join();
    if (interruption.isDone()) {
      return null;
    }
    Images.Found found = search.join();
    image = machine.cache().acquire(found.copy(), user.getUserName(), found.fetch());
    CompletableFuture.anyOf(image.path(), interruption).join();
    return found.copy();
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

  private synchronized void end(ContainerEnd outcome) {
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
