package dev.bobbin.persistence;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.MapperBuilder;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.bobbin.app.AppEvent;
import dev.bobbin.app.AppState;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.collector.CollectorState;
import dev.bobbin.entity.Damaged;
import dev.bobbin.entity.Journaled;
import dev.bobbin.entity.Portable;
import dev.bobbin.entity.Snapshot;
import dev.bobbin.entity.State;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeState;
import dev.bobbin.scheduler.SchedulerEvent;
import dev.bobbin.scheduler.SchedulerState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The bytes of events, snapshots and table rows: CBOR, under type names that owe nothing to Java's
 * packages. An event is {@code <entity>/<event>} and a snapshot {@code <entity>/state}.
 */
public final class StoredFormat {
  private record Kind(String name, Class<?> events, Class<? extends State<?>> state) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind("app", AppEvent.class, AppState.class),
          new Kind("attempt", AttemptEvent.class, AttemptState.class),
          new Kind("collector", CollectorEvent.class, CollectorState.class),
          new Kind("node", NodeEvent.class, NodeState.class),
          new Kind("scheduler", SchedulerEvent.class, SchedulerState.class));

  private static final ObjectMapper MAPPER =
      CompactLists.in(likeStored(CBORMapper.builder())).build();

  private static final Map<String, Class<?>> TYPES = new TreeMap<>();
  private static final Map<Class<?>, String> NAMES = new HashMap<>();

  static {
    for (Kind kind : KINDS) {
      TYPES.put(kind.name() + "/state", kind.state());
      for (Class<?> event : kind.events().getPermittedSubclasses()) {
        TYPES.put(kind.name() + "/" + event.getSimpleName(), event);
      }
    }
    TYPES.forEach((name, type) -> NAMES.put(type, name));
  }

  /** Some stored values are also messages, which carry their Java class name when they travel. */
  @JsonTypeInfo(use = JsonTypeInfo.Id.NONE)
  private interface WithoutClassName {}

  private record StoredEvent<E>(long at, long order, String cause, E event) {}

  private record StoredState<S>(long order, S state) {}

  private StoredFormat() {}

  /** Sets a mapper up to see events and states as they are stored. */
  public static <B extends MapperBuilder<?, B>> B likeStored(B builder) {
    return builder
        .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
        .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
        .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
        .addMixIn(Portable.class, WithoutClassName.class);
  }

  public static Class<?> type(String typeName) throws IOException {
    Class<?> type = TYPES.get(typeName);
    if (type == null) {
      throw new IOException(
          "The stored type \"%s\" is unknown to this release.".formatted(typeName));
    }
    return type;
  }

  /**
   * An event that cannot be read becomes {@link Damaged}, at the given time. The parser's words
   * could quote a secret.
   */
  public static Journaled readEvent(byte[] bytes, String typeName, long writtenAt) {
    try {
      Journaled journaled = (Journaled) read(bytes, typeName);
      requireNonNull(journaled.event());
      requireNonNull(journaled.cause());
      return journaled;
    } catch (IOException | RuntimeException e) {
      return new Journaled(
          writtenAt,
          writtenAt * 1000,
          "",
          new Damaged(
              TYPES.containsKey(typeName)
                  ? "its bytes are not a valid " + typeName
                  : "this release does not know the type " + typeName));
    }
  }

  public static Set<String> typeNames() {
    return Collections.unmodifiableSet(TYPES.keySet());
  }

  /** The type name of a {@link Journaled} or a {@link Snapshot}. */
  public static String typeName(Object stored) {
    Object content =
        stored instanceof Journaled journaled ? journaled.event() : ((Snapshot) stored).state();
    return requireNonNull(NAMES.get(content.getClass()));
  }

  public static byte[] write(Object value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads a {@link Journaled} or a {@link Snapshot}. */
  public static Object read(byte[] bytes, String typeName) throws IOException {
    Class<?> type = type(typeName);
    if (State.class.isAssignableFrom(type)) {
      StoredState<? extends State<?>> stored =
          MAPPER.readValue(
              bytes, MAPPER.getTypeFactory().constructParametricType(StoredState.class, type));
      return new Snapshot(stored.order(), stored.state());
    }
    StoredEvent<?> stored =
        MAPPER.readValue(
            bytes, MAPPER.getTypeFactory().constructParametricType(StoredEvent.class, type));
    return new Journaled(stored.at(), stored.order(), stored.cause(), stored.event());
  }

  static <T> T read(byte[] bytes, Class<T> type) throws SQLException {
    try {
      return MAPPER.readValue(bytes, type);
    } catch (IOException e) {
      throw new SQLException("A stored %s is damaged.".formatted(type.getSimpleName()), e);
    }
  }
}
