package dev.bobbin.gateway.core;

import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.protocol.AppView;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes applications' rows in the read table, many to a commit, and tells them so. */
public final class Publisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

  /** A row that nobody waits for is often out of date again within this time. */
  private static final long GATHER_MS = 100;

  private final AppTable table;
  private final Consumer<AppView> published;
  private final Map<AppId, AppView> unpublished = new ConcurrentHashMap<>();
  private final AtomicBoolean planned = new AtomicBoolean();
  private final ScheduledExecutorService timer =
      new ScheduledThreadPoolExecutor(
          1, Threads.named("publisher"), new ThreadPoolExecutor.DiscardPolicy());
  private final Latest<Boolean> writes = new Latest<>(unused -> 0);

  public Publisher(AppTable table, Consumer<AppView> published) {
    this.table = table;
    this.published = published;
  }

  public void publishSoon(AppView view) {
    keep(view);
    if (planned.compareAndSet(false, true)) {
      var unused =
          timer.schedule(
              () -> {
                planned.set(false);
                try {
                  flush();
                } catch (YarnException | IOException e) {
                  LOG.warn("{}", e.getMessage());
                }
              },
              GATHER_MS,
              TimeUnit.MILLISECONDS);
    }
  }

  /** Returns once the view is in the table. */
  public void publish(AppView view) throws YarnException, IOException {
    keep(view);
    flush();
  }

  /** Returns once the table has all that this manager's applications have said so far. */
  public void flush() throws YarnException, IOException {
    writes.get(
        Actors.HOLD,
        unused -> {
          // They stay until they are written, so that one caller's failure cannot pass for
          // another's success.
          List<AppView> views = List.copyOf(unpublished.values());
          if (!views.isEmpty()) {
            Refusals.storingOrRetrying(() -> table.publish(views));
          }
          for (AppView view : views) {
            unpublished.computeIfPresent(
                view.id(), (id, latest) -> latest.version() > view.version() ? latest : null);
            published.accept(view);
          }
          return true;
        });
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void keep(AppView view) {
    unpublished.merge(
        view.id(), view, (kept, given) -> given.version() > kept.version() ? given : kept);
  }
}
