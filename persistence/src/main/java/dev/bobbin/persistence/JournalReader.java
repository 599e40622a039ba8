package dev.bobbin.persistence;

import dev.bobbin.engine.Damaged;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Newer;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.model.AppId;
import dev.bobbin.protocol.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads journals straight from the database, without waking any actor. */
public final class JournalReader {
  private static final int PAGE = 500;
  private static final String COLUMNS =
      "SELECT persistence_id, sequence_number, event_ser_manifest, event_payload, write_timestamp FROM event_journal ";

  /**
   * A stored event. One that cannot be read is there as {@link Damaged} or {@link Newer}, at the
   * time of its write.
   */
  public record Entry(String persistenceId, long sequence, String type, Journaled journaled) {}

  private final Database database;

  public JournalReader(Database database) {
    this.database = database;
  }

  public static String persistenceId(String entityType, Object id) {
    return entityType + "|" + id;
  }

  /** At most {@code limit} of an entity's events, from the one after {@code after}. */
  public List<Entry> events(String persistenceId, long after, int limit) {
    return page(persistenceId, after, 0, limit);
  }

  /** The entity's events that were written since a time, read a page at a time. */
  public Stream<Entry> stream(String persistenceId, long since) {

    return Stream.iterate(
            page(persistenceId, 0, since, PAGE),
            page -> !page.isEmpty(),
            page ->
                page.size() < PAGE
                    ? List.of()
                    : page(persistenceId, page.get(PAGE - 1).sequence(), since, PAGE))
        .flatMap(List::stream);
  }

  public Iterator<Entry> each(String persistenceId) {
    return stream(persistenceId, 0).iterator();
  }

  /** The entity's events of one type, from the one after {@code after}. */
  public List<Entry> ofType(String persistenceId, String type, long after) {
    return database.read(
        sql ->
            sql.query(
                COLUMNS
                    + "WHERE persistence_id = ? AND sequence_number > ? AND event_ser_manifest = ? ORDER BY sequence_number",
                JournalReader::entry,
                persistenceId,
                after,
                type));
  }

  /** The events with a tag, by entity and sequence. */
  public List<Entry> tagged(String tag) {
    return database.read(
        sql ->
            sql.query(
                COLUMNS
                    + "WHERE ordering IN (SELECT event_id FROM event_tag WHERE tag = ?) ORDER BY persistence_id, sequence_number",
                JournalReader::entry,
                tag));
  }

  /** The sequence numbers at which the entity has snapshots. */
  public Set<Long> snapshots(String persistenceId) {
    return Set.copyOf(
        database.read(
            sql ->
                sql.query(
                    "SELECT sequence_number FROM snapshot WHERE persistence_id = ?",
                    row -> row.getLong(1),
                    persistenceId)));
  }

  /**
   * The state in a snapshot, {@link Damaged} or {@link Newer}. Empty if it has just been removed.
   */
  public Optional<Object> snapshot(String persistenceId, long sequence) {
    return database
        .read(
            sql ->
                sql.<Object>query(
                    "SELECT snapshot_payload, snapshot_ser_manifest FROM snapshot WHERE persistence_id = ? AND sequence_number = ?",
                    row -> {
                      Object stored = StoredFormat.readSnapshot(row.getBytes(1), row.getString(2));
                      return stored instanceof Snapshot snapshot ? snapshot.state() : stored;
                    },
                    persistenceId,
                    sequence))
        .stream()
        .findFirst();
  }

  /** The journals whose ids start with a prefix, found by seeking and not by scanning events. */
  public List<String> journals(String prefix) {
    return Stream.iterate(
            after(prefix),
            next -> next.filter(id -> id.startsWith(prefix)).isPresent(),
            last -> after(last.orElseThrow()))
        .map(Optional::orElseThrow)
        .toList();
  }

  /** The first journal whose id sorts after this one. */
  Optional<String> after(String persistenceId) {
    return database
        .read(
            sql ->
                sql.query(
                    "SELECT persistence_id FROM event_journal WHERE persistence_id > ? ORDER BY persistence_id LIMIT 1",
                    row -> row.getString(1),
                    persistenceId))
        .stream()
        .findFirst();
  }

  private List<Entry> page(String persistenceId, long after, long since, int limit) {
    return database.read(
        sql ->
            sql.query(
                COLUMNS
                    + "WHERE persistence_id = ? AND sequence_number > ? AND write_timestamp >= ? ORDER BY sequence_number LIMIT ?",
                JournalReader::entry,
                persistenceId,
                after,
                since,
                limit));
  }

  private static Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        row.getString(1),
        row.getLong(2),
        row.getString(3),
        StoredFormat.readEvent(row.getBytes(4), row.getString(3), row.getLong(5)));
  }

  /** The journals that belong to an application alone. Its own comes last. */
  public List<String> journalsOf(AppId app) {
    String attempts = app.toString().replace("application", "appattempt") + "_";
    List<String> ids = new ArrayList<>(journals(persistenceId(Kind.ATTEMPT.name(), attempts)));
    ids.add(persistenceId(Kind.COLLECTOR.name(), app));
    ids.add(persistenceId(Kind.APP.name(), app));
    return ids;
  }
}
