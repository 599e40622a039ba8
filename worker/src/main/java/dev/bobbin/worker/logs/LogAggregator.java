package dev.bobbin.worker.logs;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.Striped;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.TokenBytes;
import dev.bobbin.wire.logs.RemoteLogs;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.node.Chores;
import dev.bobbin.worker.node.DiskCalls;
import dev.bobbin.worker.node.FreshTokens;
import dev.bobbin.worker.store.WorkerStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.LogAggregationReport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aggregates each application's logs when it ends, trying until that works, and keeps the manager
 * informed. The store marks the application until the manager knows of the success, so that a
 * restart loses nothing. With aggregation off, it does nothing.
 */
public final class LogAggregator implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogAggregator.class);
  private static final int THREADS = 4;
  private static final long FIRST_RETRY_MS = 500;
  private static final long LONGEST_RETRY_MS = 60_000;
  private static final long SHUTDOWN_WAIT_S = 120;

  private final @Nullable Uploader uploader;
  private final WorkerStore store;
  private final Containers containers;
  private final Runnable onNews;
  private final FreshTokens freshTokens;
  private final LocalLogs source;
  private final Optional<Duration> rollingInterval;
  private final ScheduledThreadPoolExecutor threads =
      new ScheduledThreadPoolExecutor(
          THREADS, Chores.daemons("log-upload"), new ThreadPoolExecutor.DiscardPolicy());

  /** One upload of an application at a time, since all write the same draft. */
  private final Striped<Lock> turns = Striped.lazyWeakLock(1024);

  private final Map<ApplicationId, LogAggregationReport> unreported = new HashMap<>();
  private Set<ApplicationId> announced = Set.of();

  public LogAggregator(
      Settings settings,
      WorkerStore store,
      Containers containers,
      DiskCalls calls,
      FreshTokens freshTokens,
      Runnable onNews) {
    this.freshTokens = freshTokens;
    source = new LocalLogs(calls);
    rollingInterval = Rolling.interval(settings);
    uploader =
        RemoteLogs.of(settings).map(remote -> new Uploader(settings, source, remote)).orElse(null);
    this.store = store;
    this.containers = containers;
    this.onNews = onNews;
  }

  /** Takes up what an earlier worker left undone. Its containers must have been adopted. */
  public void start(Chores chores) throws IOException {
    for (ApplicationId app : store.awaitingUpload()) {
      if (uploader == null) {
        store.markUploaded(app);
      } else {
        schedule(app, 0);
      }
    }
    if (uploader != null) {
      Rolling rolling = new Rolling(source, uploader, containers);
      rollingInterval.ifPresent(
          interval ->
              chores.repeat(
                  "roll logs",
                  interval,
                  () -> containers.applications().forEach(app -> roll(rolling, app))));
      containers.beforeForgetting(
          app -> {
            try {
              store.markForUpload(app);
            } finally {
              schedule(app, 0);
            }
          });
    }
  }

  /** For the next heartbeat. Call it after reading the containers' states that go with it. */
  public List<LogAggregationReport> news() {
    if (uploader == null) {
      return List.of();
    }
    Set<ApplicationId> here = Set.copyOf(containers.applications());
    synchronized (this) {
      here.stream()
          .filter(app -> !announced.contains(app))
          .forEach(
              app ->
                  unreported.putIfAbsent(
                      app,
                      LogAggregationReport.newInstance(app, LogAggregationStatus.NOT_START, "")));
      announced = here;
      return List.copyOf(unreported.values());
    }
  }

  /** The manager has stored these. */
  public synchronized void acknowledge(List<LogAggregationReport> reports) throws IOException {
    for (LogAggregationReport report : reports) {
      if (unreported.remove(report.getApplicationId(), report)
          && report.getLogAggregationStatus() == LogAggregationStatus.SUCCEEDED) {
        store.markUploaded(report.getApplicationId());
      }
    }
  }

  /** For a worker that leaves the cluster: one try for every application, ended or not. */
  public void uploadAll() throws IOException, InterruptedException {
    if (uploader == null) {
      return;
    }
    Map<ApplicationId, Callable<Boolean>> uploads = new HashMap<>();
    containers.applications().forEach(app -> uploads.put(app, () -> upload(app, false)));
    store.awaitingUpload().forEach(app -> uploads.put(app, () -> upload(app, true)));
    threads.invokeAll(uploads.values(), SHUTDOWN_WAIT_S, TimeUnit.SECONDS);
  }

  @Override
  public void close() {
    threads.shutdownNow();
    MoreExecutors.shutdownAndAwaitTermination(threads, Duration.ofSeconds(5));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The upload catches its own failures.
  private void schedule(ApplicationId app, long delayMs) {
    threads.schedule(
        () -> {
          if (!upload(app, true)) {
            schedule(app, Math.min(LONGEST_RETRY_MS, Math.max(FIRST_RETRY_MS, 2 * delayMs)));
          }
        },
        delayMs,
        TimeUnit.MILLISECONDS);
  }

  private boolean upload(ApplicationId app, boolean afterEnd) {
    Lock turn = turns.get(app);
    turn.lock();
    try {
      requireNonNull(uploader).upload(containers.findAll(app), tokensOf(app), afterEnd);
      report(app, LogAggregationStatus.SUCCEEDED, "");
      return true;
    } catch (IOException | RuntimeException e) {
      if (!threads.isShutdown()) {
        LOG.warn(
            "Cannot aggregate the logs of {}, and will try again: {}", app, Causes.describe(e));
        report(app, LogAggregationStatus.RUNNING_WITH_FAILURE, Causes.describe(e));
      }
      return false;
    } finally {
      turn.unlock();
    }
  }

  private void roll(Rolling rolling, ApplicationId app) {
    Lock turn = turns.get(app);
    turn.lock();
    try {
      // Its last upload may have come first, and no file must be in both.
      if (containers.applications().contains(app) && !store.awaitingUpload().contains(app)) {
        rolling.roll(app, tokensOf(app));
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn(
          "Cannot upload the rolled logs of {}, which wait for the next time: {}",
          app,
          Causes.describe(e));
    } finally {
      turn.unlock();
    }
  }

  private Credentials tokensOf(ApplicationId app) throws IOException {
    byte[] own = store.uploadTokens(app);
    return freshTokens.over(
        app, own.length == 0 ? new Credentials() : TokenBytes.credentials(ByteBuffer.wrap(own)));
  }

  private synchronized void report(ApplicationId app, LogAggregationStatus status, String message) {
    unreported.put(app, LogAggregationReport.newInstance(app, status, message));
    onNews.run();
  }
}
