package dev.bobbin.wire.monitor;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.NullNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.NotFoundResponse;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.jspecify.annotations.Nullable;

/** Answers {@code /jmx} as Hadoop's servers do, with the server's own beans and the JVM's. */
public record JmxJson(Beans beans) implements Handler {
  private static final Set<String> JVM_DOMAINS = Set.of("java.lang", "java.nio");

  /** A command line can hold a password. */
  private static final Set<String> WITHHELD = Set.of("SystemProperties", "InputArguments");

  @Override
  public void handle(Context context) {
    String one = context.queryParam("get");
    List<String> parts = Splitter.on("::").splitToList(requireNonNullElse(one, ""));
    if (one != null && parts.size() != 2) {
      throw new BadRequestResponse("The parameter get must be like BEAN::ATTRIBUTE.");
    }
    ObjectName pattern =
        pattern(one != null ? parts.get(0) : requireNonNullElse(context.queryParam("qry"), "*:*"));
    beans.register();
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    List<Map<String, Object>> found = new ArrayList<>();
    for (ObjectName name : new TreeSet<>(server.queryNames(pattern, null))) {
      if (beans.isOwn(name) || JVM_DOMAINS.contains(name.getDomain())) {
        describe(server, name, attribute -> one == null || attribute.equals(parts.get(1)))
            .ifPresent(found::add);
      }
    }
    if (one != null && found.stream().noneMatch(bean -> bean.containsKey(parts.get(1)))) {
      throw new NotFoundResponse("There is no such bean, or it has no such attribute.");
    }
    context.json(Map.of("beans", found));
  }

  private static ObjectName pattern(String text) {
    try {
      return new ObjectName(text);
    } catch (MalformedObjectNameException e) {
      throw new BadRequestResponse(
          "\"%s\" is not a name or a pattern for beans: %s".formatted(text, e.getMessage()));
    }
  }

  private static Optional<Map<String, Object>> describe(
      MBeanServer server, ObjectName name, Predicate<String> wanted) {
    try {
      MBeanInfo info = server.getMBeanInfo(name);
      Map<String, Object> bean = new LinkedHashMap<>();
      bean.put("name", name.toString());
      bean.put("modelerType", info.getClassName());
      String[] names =
          Stream.of(info.getAttributes())
              .map(MBeanAttributeInfo::getName)
              .filter(wanted.and(key -> !WITHHELD.contains(key)))
              .toArray(String[]::new);
      server
          .getAttributes(name, names)
          .asList()
          .forEach(attribute -> bean.put(attribute.getName(), plain(attribute.getValue())));
      return Optional.of(bean);
    } catch (JMException goneMeanwhile) {
      return Optional.empty();
    }
  }

  private static Object plain(@Nullable Object value) {
    if (value instanceof CompositeData fields) {
      return Maps.toMap(fields.getCompositeType().keySet(), key -> plain(fields.get(key)));
    }
    if (value instanceof TabularData table) {
      return table.values().stream().map(JmxJson::plain).toList();
    }
    if (value instanceof Object[] items) {
      return Stream.of(items).map(JmxJson::plain).toList();
    }
    return value == null
        ? NullNode.getInstance()
        : value instanceof ObjectName ? value.toString() : value;
  }
}
