package dev.bobbin.worker.web;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.bobbin.wire.monitor.Beans;
import dev.bobbin.wire.monitor.JmxJson;
import dev.bobbin.wire.monitor.Scrape;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.container.Turnover;
import dev.bobbin.worker.container.UsageSample;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.node.NodeHealth;
import dev.bobbin.worker.node.NodeOffer;
import io.javalin.config.RoutesConfig;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;

/**
 * What the worker tells monitors: Prometheus at {@code /metrics}, and Hadoop's beans at {@code
 * /jmx}.
 */
public final class WorkerFigures implements Consumer<RoutesConfig>, AutoCloseable {
  private static final int MS_PER_TICK = 10;

  /** What containers have been granted, or really use. */
  private record Amount(double memoryMb, double vcores) {}

  private final NodeOffer node;
  private final NodeHealth health;
  private final Disks disks;
  private final Containers containers;
  private final Scrape scrape = new Scrape(this::registry);
  private final Beans beans =
      new Beans("NodeManager", () -> Map.of("NodeManagerMetrics", this::forHadoop));

  private Map<ContainerId, UsageSample> earlier = Map.of();
  private volatile Amount used = new Amount(0, 0);

  public WorkerFigures(NodeOffer node, NodeHealth health, Disks disks, Containers containers) {
    this.node = node;
    this.health = health;
    this.disks = disks;
    this.containers = containers;
  }

  public Beans beans() {
    return beans;
  }

  /** Takes one sample of every container that has processes. */
  public synchronized void add(List<UsageSample> samples) {
    double cores = 0;
    for (UsageSample sample : samples) {
      UsageSample before = earlier.getOrDefault(sample.container(), sample);
      cores +=
          (double) Math.max(0, sample.cpuTicks() - before.cpuTicks())
              * MS_PER_TICK
              / Math.max(1, sample.at() - before.at());
    }
    earlier = Maps.uniqueIndex(samples, UsageSample::container);
    used =
        new Amount(
            samples.stream().mapToLong(UsageSample::residentBytes).sum() / (double) (1 << 20),
            cores);
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/metrics", context -> scrape.send(context, forPrometheus()));
    routes.get("/jmx", new JmxJson(beans));
  }

  @Override
  public void close() {
    scrape.close();
    beans.close();
  }

  private PrometheusMeterRegistry registry() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    for (Turnover.Fate fate : Turnover.Fate.values()) {
      registry
          .more()
          .counter(
              "bobbin.worker.containers.ended",
              Tags.of("outcome", fate.name().toLowerCase(Locale.ROOT)),
              containers.turnover(),
              turnover -> turnover.ended(fate));
    }
    return registry;
  }

  private Scrape.Readings forPrometheus() {
    Scrape.Readings readings = new Scrape.Readings();
    List<Resource> running = running();
    Map.of("total", sum(List.of(node.resources())), "granted", sum(running), "used", used)
        .forEach(
            (kind, amount) -> {
              readings.add(
                  "bobbin.worker.resources",
                  Tags.of("kind", kind, "resource", "memory-mb"),
                  amount.memoryMb());
              readings.add(
                  "bobbin.worker.resources",
                  Tags.of("kind", kind, "resource", "vcores"),
                  amount.vcores());
            });
    readings.add("bobbin.worker.containers", Tags.empty(), running.size());
    readings.add("bobbin.worker.healthy", Tags.empty(), health.status().getIsNodeHealthy() ? 1 : 0);
    readings.add(
        "bobbin.worker.bad.directories",
        Tags.of("kind", "local"),
        disks.badAmong(disks.localDirs()));
    readings.add(
        "bobbin.worker.bad.directories", Tags.of("kind", "log"), disks.badAmong(disks.logDirs()));
    return readings;
  }

  private Map<String, Object> forHadoop() {
    List<Resource> running = running();
    Amount granted = sum(running);
    Turnover turnover = containers.turnover();
    return ImmutableMap.<String, Object>builder()
        .put("tag.Context", "yarn")
        .put("tag.Hostname", node.id().getHost())
        .put("ApplicationsRunning", containers.applications().size())
        .put("AllocatedContainers", running.size())
        .put("ContainersRunning", running.size())
        .put("ContainersLaunched", turnover.started())
        .put("ContainersCompleted", turnover.ended(Turnover.Fate.SUCCEEDED))
        .put("ContainersFailed", turnover.ended(Turnover.Fate.FAILED))
        .put("ContainersKilled", turnover.ended(Turnover.Fate.KILLED))
        .put("AllocatedGB", (long) Math.ceil(granted.memoryMb() / 1024))
        .put("AvailableGB", (long) (node.resources().getMemorySize() - granted.memoryMb()) / 1024)
        .put("AllocatedVCores", (long) granted.vcores())
        .put("AvailableVCores", node.resources().getVirtualCores() - (long) granted.vcores())
        .put("ContainerUsedMemGB", (long) used.memoryMb() / 1024)
        .put("ContainerCpuUtilization", used.vcores())
        .put("BadLocalDirs", disks.badAmong(disks.localDirs()))
        .put("BadLogDirs", disks.badAmong(disks.logDirs()))
        .buildOrThrow();
  }

  private List<Resource> running() {
    return containers.reports().stream()
        .filter(view -> view.outcome() == null)
        .map(view -> view.grant().getResource())
        .toList();
  }

  private static Amount sum(List<Resource> sizes) {
    return new Amount(
        sizes.stream().mapToDouble(Resource::getMemorySize).sum(),
        sizes.stream().mapToDouble(Resource::getVirtualCores).sum());
  }
}
