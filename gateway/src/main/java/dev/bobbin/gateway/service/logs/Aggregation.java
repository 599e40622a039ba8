package dev.bobbin.gateway.service.logs;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.LogUploadTable;
import dev.bobbin.persistence.LogUploadTable.Upload;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.logs.RemoteLogs;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * How far the aggregation of each application's logs has come. A worker reports an application with
 * its first container, so the nodes to wait for are known before the application ends.
 */
public final class Aggregation {
  private final List<RemoteLogs> remote;
  private final boolean rolls;
  private final Duration timeout;
  private final LogUploadTable table;

  /** A list of thousands of ended applications must not cost a query for each, every time. */
  private final Cache<AppId, Boolean> succeeded =
      CacheBuilder.newBuilder().maximumSize(20_000).build();

  public Aggregation(Settings settings, Database database) {
    remote = RemoteLogs.all(settings);
    rolls = !settings.get(CommonKeys.ROLLING).isZero();
    timeout = settings.get(ManagerKeys.AGGREGATION_TIMEOUT);
    table = new LogUploadTable(database);
  }

  /** Stores the news in a heartbeat, whose answer acknowledges it. */
  public void record(List<Upload> news) throws StandbyException {
    if (!remote.isEmpty()) {
      Refusals.storingOrRetrying(() -> table.record(news));
    }
  }

  public LogAggregationStatus status(AppView app) throws YarnException, StandbyException {
    if (remote.isEmpty()) {
      return LogAggregationStatus.DISABLED;
    }
    if (succeeded.getIfPresent(app.id()) != null) {
      return LogAggregationStatus.SUCCEEDED;
    }
    Outcome outcome = app.outcome();
    if (outcome == null || app.attempts().stream().allMatch(attempt -> attempt.nodes().isEmpty())) {
      return LogAggregationStatus.NOT_START;
    }
    Set<LogAggregationStatus> open = EnumSet.noneOf(LogAggregationStatus.class);
    Refusals.storing(() -> table.of(app.id()))
        .forEach(upload -> open.add(LogAggregationStatus.valueOf(upload.status())));
    if (open.isEmpty() && app.retired()) {
      return LogAggregationStatus.NOT_START;
    }
    open.remove(LogAggregationStatus.SUCCEEDED);
    boolean late = System.currentTimeMillis() - outcome.at() > timeout.toMillis();
    if (open.isEmpty() && app.retired()) {
      succeeded.put(app.id(), true);
      return LogAggregationStatus.SUCCEEDED;
    }
    if (open.contains(LogAggregationStatus.FAILED)) {
      return LogAggregationStatus.FAILED;
    }
    if (open.contains(LogAggregationStatus.RUNNING_WITH_FAILURE)) {
      return LogAggregationStatus.RUNNING_WITH_FAILURE;
    }
    return late ? LogAggregationStatus.TIME_OUT : LogAggregationStatus.RUNNING;
  }

  List<RemoteLogs> remote() {
    return remote;
  }

  /** Whether logs may have left a worker that still has the rest. */
  boolean rolls() {
    return rolls;
  }

  /** By node. */
  Map<String, Upload> uploads(AppId app) {
    return remote.isEmpty()
        ? Map.of()
        : table.of(app).stream().collect(Collectors.toMap(Upload::node, upload -> upload));
  }
}
