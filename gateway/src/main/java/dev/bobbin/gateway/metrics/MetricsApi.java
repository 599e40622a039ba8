package dev.bobbin.gateway.metrics;

import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.gateway.service.apps.AppCounts;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.ClusterView.QueueLoad;
import dev.bobbin.wire.monitor.Beans;
import dev.bobbin.wire.monitor.JmxJson;
import dev.bobbin.wire.monitor.Scrape;
import io.javalin.config.RoutesConfig;
import io.micrometer.core.instrument.Tags;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Serves monitors: Prometheus at {@code /metrics}, and Hadoop's beans at {@code /jmx}. */
public final class MetricsApi implements Consumer<RoutesConfig>, AutoCloseable {
  /** The manager's own figures are wanted most while the scheduler does not answer. */
  private static final Duration SCHEDULER_WAIT = Duration.ofSeconds(2);

  private final SchedulerClient scheduler;
  private final AppCounts counts;
  private final Scrape scrape;
  private final Beans beans;

  public MetricsApi(Meters meters, SchedulerClient scheduler, AppCounts counts) {
    this.scheduler = scheduler.waitingAtMost(SCHEDULER_WAIT);
    scrape = new Scrape(() -> meters.registry);
    beans = new Beans("ResourceManager", new ClusterBeans(this.scheduler, counts));
    this.counts = counts;
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/metrics", context -> scrape.send(context, read().all));
    routes.get("/jmx", new JmxJson(beans));
  }

  @Override
  public void close() {
    scrape.close();
    beans.close();
  }

  public Beans beans() {
    return beans;
  }

  private Readings read() {
    Readings readings = new Readings();
    try {
      readings.cluster(scheduler.describe(true, true));
      counts
          .byState()
          .forEach(
              (state, count) ->
                  readings.add("bobbin.applications", Tags.of("state", state.name()), count));
      readings.add("bobbin.cluster.up", Tags.empty(), 1);
    } catch (YarnException | IOException | StorageException e) {
      readings.add("bobbin.cluster.up", Tags.empty(), 0);
    }
    return readings;
  }

  private static final class Readings {
    final Scrape.Readings all = new Scrape.Readings();

    void cluster(ClusterView cluster) {
      add("bobbin.cluster.resources", Tags.of("kind", "total"), cluster.total());
      add("bobbin.cluster.resources", Tags.of("kind", "used"), cluster.used());
      for (NodePhase phase : NodePhase.values()) {
        add(
            "bobbin.nodes",
            Tags.of("state", phase.name()),
            cluster.nodes().stream().filter(node -> node.view().shownPhase() == phase).count());
      }
      List<NodeView> nodes = cluster.nodes().stream().map(ClusterView.NodeLoad::view).toList();
      add(
          "bobbin.nodes.silent",
          Tags.empty(),
          nodes.stream().filter(node -> node.silentSince() != 0).count());
      for (NodeView node : nodes) {
        Stream.concat(node.setAside().stream(), node.onTrial().stream())
            .forEach(
                entry ->
                    add(
                        "bobbin.node.set.aside",
                        Tags.of(
                            "node",
                            node.info().id().toString(),
                            "user",
                            entry.user(),
                            "cause",
                            entry.kind().name().toLowerCase(Locale.ROOT)),
                        entry.failures()));
      }
      Set<Tags> seen = new HashSet<>();
      for (QueueLoad queue : cluster.queues()) {
        Tags tags = Tags.of("queue", queue.path(), "partition", queue.label());
        // A removed queue that still has work may share its path with a new one.
        if (seen.add(tags)) {
          queue(tags, queue);
        }
      }
    }

    private void queue(Tags tags, QueueLoad queue) {
      Map.of(
              "guaranteed",
              queue.guaranteed(),
              "maximum",
              queue.maximum(),
              "used",
              queue.used(),
              "reserved",
              queue.reserved(),
              "pending",
              queue.pending())
          .forEach((kind, amount) -> add("bobbin.queue.resources", tags.and("kind", kind), amount));
      add(
          "bobbin.queue.applications",
          tags.and("state", "active"),
          queue.apps() - queue.waitingApps());
      add("bobbin.queue.applications", tags.and("state", "waiting"), queue.waitingApps());
      add(
          "bobbin.queue.oldest.wait.seconds",
          tags,
          queue.waitingSince() == 0
              ? 0
              : Math.max(0, System.currentTimeMillis() - queue.waitingSince()) / 1000);
      add("bobbin.queue.containers", tags.and("state", "allocated"), queue.containers());
      add("bobbin.queue.containers", tags.and("state", "reserved"), queue.reservations());
      add("bobbin.queue.containers", tags.and("state", "pending"), queue.pendingContainers());
    }

    private void add(String name, Tags tags, Resources amount) {
      amount
          .byName()
          .forEach((resource, value) -> add(name, tags.and("resource", resource), value));
    }

    void add(String name, Tags tags, long value) {
      all.add(name, tags, (double) value);
    }
  }
}
