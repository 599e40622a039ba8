package dev.bobbin.persistence;

import dev.bobbin.entity.Journaled;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads journals straight from the database, without waking any actor. */
public final class JournalReader {
  /**
   * A stored event. {@code journaled} is null, and {@code damage} says why, if it cannot be read.
   */
  public record Entry(
      String persistenceId,
      long sequence,
      String type,
      @Nullable Journaled journaled,
      String damage) {}

  private final Database database;

  public JournalReader(Database database) {
    this.database = database;
  }

  public static String persistenceId(String entityType, Object id) {
    return entityType + "|" + id;
  }

  /** At most {@code limit} of an entity's events, from the one after {@code after}. */
  public List<Entry> events(String persistenceId, long after, int limit) {
    return database.read(
        sql ->
            sql.query(
                """
        SELECT persistence_id, sequence_number, event_ser_manifest, event_payload FROM event_journal
        WHERE persistence_id = ? AND sequence_number > ? ORDER BY sequence_number LIMIT ?""",
                JournalReader::entry,
                persistenceId,
                after,
                limit));
  }

  private static Entry entry(ResultSet row) throws SQLException {
    try {
      return new Entry(
          row.getString(1),
          row.getLong(2),
          row.getString(3),
          (Journaled) StoredFormat.read(row.getBytes(4), row.getString(3)),
          "");
    } catch (IOException | RuntimeException e) {
      return new Entry(
          row.getString(1), row.getLong(2), row.getString(3), null, e.getClass().getSimpleName());
    }
  }
}
