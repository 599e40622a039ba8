package dev.bobbin.history;

import dev.bobbin.engine.Journaled;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.StoredFormat;
import dev.bobbin.persistence.StoredSerializer;
import dev.bobbin.protocol.Address;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Puts events straight into a SQLite journal, many to a commit. */
public final class JournalWriter implements AutoCloseable {
  private static final int EVENTS_PER_COMMIT = 20_000;

  private final Database database;
  private final Map<Address<?>, Long> sequences = new HashMap<>();
  private final List<Object[]> rows = new ArrayList<>();

  public JournalWriter(Database database) {
    this.database = database;
  }

  public void add(Address<?> entity, long at, Object event) {
    Journaled stored = new Journaled(at, at * 1000, "Allocate", event);
    rows.add(
        new Object[] {
          entity.toString(),
          sequences.merge(entity, 1L, Long::sum),
          at,
          StoredFormat.write(stored),
          StoredSerializer.ID,
          StoredFormat.typeName(stored)
        });
    if (rows.size() == EVENTS_PER_COMMIT) {
      close();
    }
  }

  @Override
  public void close() {
    database.write(
        sql -> {
          sql.batch(
              "INSERT INTO event_journal VALUES (NULL, 0, ?, ?, '', ?, '', ?, ?, ?, NULL, NULL, NULL)",
              rows);
          return rows.size();
        });
    rows.clear();
  }
}
