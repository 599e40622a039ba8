package dev.bobbin.gateway.web;

import com.google.common.base.Suppliers;
import dev.bobbin.cluster.ActorCluster;
import dev.bobbin.cluster.MemberView;
import dev.bobbin.gateway.Actors;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.scheduler.ClusterView;
import dev.bobbin.scheduler.Invariants;
import dev.bobbin.scheduler.Scheduler;
import dev.bobbin.scheduler.SchedulerCommand.CheckInvariants;
import dev.bobbin.scheduler.SchedulerCommand.DescribeCluster;
import io.javalin.config.RoutesConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** How the managers are: for probes, {@code bobbin cluster} and {@code bobbin doctor}. */
public final class HealthApi implements Consumer<RoutesConfig> {

  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

  private record Members(long epoch, String database, List<MemberView> members) {}

  private record Checkup(
      long time, String database, long databaseClockAheadMs, List<String> violations) {}

  private final ActorCluster cluster;
  private final Database database;
  private final Actors actors;

  private final Supplier<Boolean> ready =
      Suppliers.memoizeWithExpiration(this::probe, Duration.ofMillis(250));

  public HealthApi(ActorCluster cluster, Database database, Actors actors) {
    this.cluster = cluster;
    this.database = database;
    this.actors = actors;
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/healthz", context -> context.result("ok\n"));
    routes.get(
        "/readyz",
        context -> {
          boolean yes = ready.get();
          context.status(yes ? 200 : 503).result(yes ? "ok\n" : "not ready\n");
        });
    routes.get(
        "/api/v1/cluster",
        context ->
            context.json(
                new Members(
                    actors
                        .askScheduler(new DescribeCluster(false, false), ClusterView.class)
                        .epoch(),
                    database.name(),
                    cluster.members())));
    routes.get(
        "/api/v1/checkup",
        context -> {
          long aheadMs = database.now() - System.currentTimeMillis();
          List<String> violations =
              actors.askScheduler(new CheckInvariants(), Invariants.Violations.class).messages();
          context.json(
              new Checkup(System.currentTimeMillis(), database.name(), aheadMs, violations));
        });
  }

  /**
   * Ready means that a submission could be taken: a member, with the database and the scheduler.
   */
  private boolean probe() {
    try {
      database.now();
      actors.ask(Scheduler.ID, new DescribeCluster(false, false), ClusterView.class, PROBE_TIMEOUT);
      return true;
    } catch (StorageException | YarnException | IOException e) {
      return false;
    }
  }
}
