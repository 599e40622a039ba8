package dev.bobbin.persistence;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.bobbin.app.AppEvent;
import dev.bobbin.app.AppState;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.collector.CollectorState;
import dev.bobbin.engine.Damaged;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Newer;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.engine.State;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeState;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.TypeNames;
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
import java.util.regex.Pattern;

/**
 * The bytes of events, snapshots and table rows: CBOR, under type names that owe nothing to Java's
 * packages. An event is {@code <entity>/<event>} and a snapshot {@code <entity>/state}.
 */
public final class StoredFormat {
  private record Entity(Kind<?> kind, Class<?> events, Class<? extends State<?>> state) {}

  private static final List<Entity> ENTITIES =
      List.of(
          new Entity(Kind.APP, AppEvent.class, AppState.class),
          new Entity(Kind.ATTEMPT, AttemptEvent.class, AttemptState.class),
          new Entity(Kind.COLLECTOR, CollectorEvent.class, CollectorState.class),
          new Entity(Kind.NODE, NodeEvent.class, NodeState.class),
          new Entity(Kind.SCHEDULER, SchedulerEvent.class, SchedulerState.class));

  private static final ObjectMapper MAPPER =
      CompactLists.in(State.visibleTo(CBORMapper.builder())).build();

  private static final Pattern TYPE_NAME = Pattern.compile("[a-z]+/[A-Za-z][A-Za-z0-9]{0,63}");

  private static final Map<String, Class<?>> TYPES = new TreeMap<>();
  private static final Map<Class<?>, String> NAMES = new HashMap<>();

  static {
    for (Entity entity : ENTITIES) {
      TYPES.put(entity.kind().prefix() + "/state", entity.state());
      TYPES.putAll(TypeNames.of(entity.kind(), entity.events()));
    }
    TYPES.forEach((name, type) -> NAMES.put(type, name));
  }

  private record StoredEvent<E>(long at, long order, String cause, E event) {}

  private record StoredState<S>(long order, S state) {}

  private StoredFormat() {}

  public static Class<?> type(String typeName) throws IOException {
    Class<?> type = TYPES.get(typeName);
    if (type == null) {
      throw new IOException(
          "The stored type \"%s\" is unknown to this release.".formatted(typeName));
    }
    return type;
  }

  /** An event that cannot be read becomes {@link Newer} or {@link Damaged}, at the given time. */
  public static Journaled readEvent(byte[] bytes, String typeName, long writtenAt) {
    Object stored = readOrStandIn(bytes, typeName);
    return stored instanceof Journaled journaled
        ? journaled
        : new Journaled(
            writtenAt,
            writtenAt * 1000,
            "",
            stored instanceof Snapshot ? damaged(typeName) : stored);
  }

  /** A {@link Snapshot}, or else {@link Newer} or {@link Damaged}. */
  static Object readSnapshot(byte[] bytes, String typeName) {
    Object stored = readOrStandIn(bytes, typeName);
    return stored instanceof Journaled ? damaged(typeName) : stored;
  }

  private static Object readOrStandIn(byte[] bytes, String typeName) {
    try {
      return isNewType(bytes, typeName)
          ? new Newer("this release does not know the type " + typeName)
          : read(bytes, typeName);
    } catch (NewerFormatException e) {
      return new Newer(e.reason());
    } catch (IOException | RuntimeException e) {
      return damaged(typeName);
    }
  }

  private static boolean isNewType(byte[] bytes, String typeName) throws IOException {
    return !TYPES.containsKey(typeName)
        && TYPE_NAME.matcher(typeName).matches()
        && MAPPER.readTree(bytes).has("order");
  }

  /** The parser's words could quote a secret. */
  private static Damaged damaged(String typeName) {
    return new Damaged("its bytes are not a valid " + typeName);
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
      return MAPPER.writeValueAsBytes(
          value instanceof Journaled event
              ? new StoredEvent<>(event.at(), event.order(), event.cause(), event.event())
              : value instanceof Snapshot snapshot
                  ? new StoredState<>(snapshot.order(), snapshot.state())
                  : value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads a {@link Journaled} or a {@link Snapshot}. */
  public static Object read(byte[] bytes, String typeName) throws IOException {
    Class<?> type = type(typeName);
    boolean state = State.class.isAssignableFrom(type);
    TolerantRead reading = new TolerantRead(MAPPER);
    Object stored =
        reading.read(
            bytes,
            MAPPER
                .getTypeFactory()
                .constructParametricType(state ? StoredState.class : StoredEvent.class, type));
    if (stored instanceof StoredState<?> saved) {
      return new Snapshot(
          saved.order(), (State<?>) requireNonNull(saved.state()), reading.isPartial());
    }
    StoredEvent<?> event = (StoredEvent<?>) stored;
    return new Journaled(
        event.at(),
        event.order(),
        requireNonNull(event.cause()),
        requireNonNull(event.event()),
        reading.isPartial());
  }

  /** Reads a value in a table. */
  public static <T> T read(byte[] bytes, Class<T> type) throws SQLException {
    try {
      return type.cast(new TolerantRead(MAPPER).read(bytes, MAPPER.constructType(type)));
    } catch (NewerFormatException e) {
      throw new SQLException(
          "A newer Bobbin stored a row, and %s. Upgrade this manager.".formatted(e.reason()));
    } catch (IOException e) {
      throw new SQLException("A stored %s is damaged.".formatted(type.getSimpleName()), e);
    }
  }
}
