package dev.bobbin.gateway.service.logs;

import com.google.common.collect.Comparators;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.logs.LogFormat;
import dev.bobbin.wire.logs.RemoteLogs;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.time.Duration;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogDeletionService;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileController;
import org.apache.hadoop.yarn.logaggregation.filecontroller.tfile.LogAggregationTFileController;

/**
 * Deletes aggregated logs past the site's retention, with the task that YARN's history server runs
 * for that.
 */
public final class AggregateRetention {
  private static final Duration SHORTEST_INTERVAL = Duration.ofSeconds(1);

  private final Settings settings;
  private final Duration retention;
  private final Duration interval;

  public AggregateRetention(Settings settings) {
    this.settings = settings;
    retention = settings.get(ManagerKeys.AGGREGATE_RETENTION);
    Duration given = settings.get(ManagerKeys.AGGREGATE_CHECKS);
    interval = Comparators.max(SHORTEST_INTERVAL, given.isZero() ? retention.dividedBy(10) : given);
  }

  /** Empty if nothing is ever deleted. */
  public Optional<Duration> interval() {
    return Optional.of(interval)
        .filter(unused -> !retention.isZero() && settings.get(CommonKeys.AGGREGATION));
  }

  /**
   * Of an application that {@code reports} says has not ended, only old files go, and not its
   * directory.
   */
  public void delete(ApplicationClientProtocol reports) throws IOException {
    UserGroupInformation manager = UserGroupInformation.getLoginUser();
    manager.checkTGTAndReloginFromKeytab();
    for (LogFormat format : RemoteLogs.all(settings).stream().map(RemoteLogs::format).toList()) {
      // The task asks it only where the logs are.
      LogAggregationFileController place = new LogAggregationTFileController();
      Configuration conf = settings.hadoop();
      place.initialize(conf, format.name());
      manager.doAs(
          (PrivilegedAction<Boolean>)
              () -> {
                new AggregatedLogDeletionService.LogDeletionTask(
                        conf, retention.toSeconds(), reports, place)
                    .run();
                return true;
              });
    }
  }
}
