package dev.bobbin.wire.monitor;

import com.google.common.base.Suppliers;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/**
 * One server's figures under Hadoop's names, in the JVM's MBean server. They are read when asked
 * for.
 */
public final class Beans implements AutoCloseable {
  /** How often to {@link #register}, for readers that do not come through HTTP. */
  public static final Duration INTERVAL = Duration.ofSeconds(30);

  private static final Duration LIFE = Duration.ofMillis(500);

  /** Gives each bean's attributes, by what follows {@code name=} in its name. */
  public interface Source {
    Map<String, Supplier<Map<String, Object>>> beans();
  }

  private final String service;
  private final Supplier<Map<String, Supplier<Map<String, Object>>>> current;
  private final Set<ObjectName> registered = new HashSet<>();
  private boolean closed;

  public Beans(String service, Source source) {
    this.service = service;
    current =
        Suppliers.memoizeWithExpiration(
            () -> {
              Map<String, Supplier<Map<String, Object>>> beans = new TreeMap<>(source.beans());
              beans.put("JvmMetrics", Beans::jvm);
              beans.replaceAll((name, attributes) -> Suppliers.memoize(attributes::get));
              return beans;
            },
            LIFE);
  }

  /** Registers the beans that there are now, and no others. */
  public synchronized void register() {
    replaceWith(closed ? Set.of() : current.get().keySet());
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (!registered.isEmpty()) {
      register();
    }
  }

  boolean isOwn(ObjectName name) {
    return name.getDomain().equals("Hadoop") && service.equals(name.getKeyProperty("service"));
  }

  private void replaceWith(Set<String> names) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    Set<ObjectName> gone = new HashSet<>(registered);
    try {
      for (String name : names) {
        ObjectName whole = new ObjectName("Hadoop:service=%s,name=%s".formatted(service, name));
        gone.remove(whole);
        if (!server.isRegistered(whole)) {
          server.registerMBean(new Bean(name), whole);
          registered.add(whole);
        }
      }
      for (ObjectName name : gone) {
        registered.remove(name);
        server.unregisterMBean(name);
      }
    } catch (JMException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Map<String, Object> jvm() {
    Map<String, Object> figures = new LinkedHashMap<>();
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    Map.of("MemHeap", memory.getHeapMemoryUsage(), "MemNonHeap", memory.getNonHeapMemoryUsage())
        .forEach(
            (kind, usage) -> {
              figures.put(kind + "UsedM", megabytes(usage.getUsed()));
              figures.put(kind + "CommittedM", megabytes(usage.getCommitted()));
              figures.put(kind + "MaxM", megabytes(usage.getMax()));
            });
    figures.put("MemMaxM", megabytes(Runtime.getRuntime().maxMemory()));
    List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
    figures.put(
        "GcCount", collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum());
    figures.put(
        "GcTimeMillis",
        collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionTime).sum());
    return figures;
  }

  private static double megabytes(long bytes) {
    return bytes < 0 ? -1 : bytes / (double) (1 << 20);
  }

  private final class Bean implements DynamicMBean {
    private final String name;

    Bean(String name) {
      this.name = name;
    }

    @Override
    public Object getAttribute(String attribute) throws AttributeNotFoundException {
      return Optional.ofNullable(attributes().get(attribute))
          .orElseThrow(() -> new AttributeNotFoundException(attribute));
    }

    @Override
    public AttributeList getAttributes(String[] wanted) {
      Map<String, Object> all = attributes();
      return new AttributeList(
          Stream.of(wanted)
              .filter(all::containsKey)
              .map(key -> new Attribute(key, all.get(key)))
              .toList());
    }

    @Override
    public MBeanInfo getMBeanInfo() {
      MBeanAttributeInfo[] infos =
          attributes().entrySet().stream()
              .map(
                  entry ->
                      new MBeanAttributeInfo(
                          entry.getKey(),
                          entry.getValue().getClass().getName(),
                          entry.getKey(),
                          true,
                          false,
                          false))
              .toArray(MBeanAttributeInfo[]::new);
      return new MBeanInfo(name, name, infos, null, null, null);
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
      throw new AttributeNotFoundException(attribute.getName() + " cannot be set.");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
      return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature)
        throws ReflectionException {
      throw new ReflectionException(new NoSuchMethodException(operation));
    }

    private Map<String, Object> attributes() {
      return current.get().getOrDefault(name, Map::of).get();
    }
  }
}
