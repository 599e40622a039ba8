package dev.bobbin.wire.monitor;

import com.google.common.base.Suppliers;
import io.javalin.http.Context;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.ClassLoaderMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers Prometheus. Gauges that are read for each scrape, and the JVM's, cost nothing until then.
 */
public final class Scrape implements AutoCloseable {
  /** The gauges of one scrape. */
  public static final class Readings {
    private final Map<String, List<MultiGauge.Row<?>>> rows = new HashMap<>();

    public void add(String name, Tags tags, double value) {
      rows.computeIfAbsent(name, unused -> new ArrayList<>()).add(MultiGauge.Row.of(tags, value));
    }
  }

  private final Supplier<PrometheusMeterRegistry> registry;
  private final Map<String, MultiGauge> gauges = new HashMap<>();
  private @Nullable JvmGcMetrics collections;

  public Scrape(Supplier<PrometheusMeterRegistry> registry) {
    this.registry = Suppliers.memoize(registry::get);
  }

  public void send(Context context, Readings readings) {
    context.contentType("text/plain; version=0.0.4; charset=utf-8").result(text(readings));
  }

  @Override
  public synchronized void close() {
    if (collections != null) {
      collections.close();
    }
  }

  private synchronized String text(Readings readings) {
    if (collections == null) {
      collections = new JvmGcMetrics();
      Stream.of(
              collections,
              new JvmMemoryMetrics(),
              new JvmThreadMetrics(),
              new ClassLoaderMetrics(),
              new ProcessorMetrics(),
              new FileDescriptorMetrics(),
              new UptimeMetrics())
          .forEach(binder -> binder.bindTo(registry.get()));
    }
    readings
        .rows
        .keySet()
        .forEach(
            name ->
                gauges.computeIfAbsent(
                    name, unused -> MultiGauge.builder(name).register(registry.get())));
    // A queue that has gone, or a figure that could not be read, leaves no stale value behind.
    gauges.forEach(
        (name, gauge) -> gauge.register(readings.rows.getOrDefault(name, List.of()), true));
    return registry.get().scrape();
  }
}
