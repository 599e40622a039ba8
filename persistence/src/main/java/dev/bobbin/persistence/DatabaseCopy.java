package dev.bobbin.persistence;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Copies everything from a SQLite database into an empty PostgreSQL one, in one transaction. */
public final class DatabaseCopy {
  private static final int ROWS_PER_BATCH = 200;

  private DatabaseCopy() {}

  /** Gives the number of rows in each table. */
  public static Map<String, Long> copy(Database from, Database to) {
    try (Connection source = from.connect();
        Connection target = to.connect()) {
      source.setAutoCommit(false);
      target.setAutoCommit(false);
      target.setNetworkTimeout(Runnable::run, 0);
      Sql sql = new Sql(target);
      sql.update("LOCK TABLE managers, event_journal");
      if (!sql.query(
              "SELECT 1 FROM managers UNION ALL SELECT 1 FROM event_journal UNION ALL SELECT 1 FROM cluster LIMIT 1",
              row -> true)
          .isEmpty()) {
        throw new StorageException(
            "The database %s already belongs to a cluster. Copy into an empty one, before \"bobbin init\"."
                .formatted(to.name()),
            null);
      }
      sql.update("DELETE FROM history_horizon");
      // The events' writers are no members here. Nobody else sees the fence down.
      sql.update("ALTER TABLE event_journal DISABLE TRIGGER only_members_write");
      Map<String, Long> counts = new TreeMap<>();
      for (String table :
          new Sql(source)
              .query(
                  "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'flyway%'",
                  row -> row.getString(1))) {
        counts.put(table, copy(source, sql, table));
      }
      sql.query(
          "SELECT setval(pg_get_serial_sequence('event_journal', 'ordering'), COALESCE(MAX(ordering), 1)) FROM event_journal",
          row -> true);
      sql.update("ALTER TABLE event_journal ENABLE TRIGGER only_members_write");
      target.commit();
      return counts;
    } catch (SQLException e) {
      throw to.failure("copy to", e);
    }
  }

  private static long copy(Connection source, Sql target, String table) throws SQLException {
    try (Statement select = source.createStatement();
        ResultSet rows = select.executeQuery("SELECT * FROM " + table)) {
      List<String> columns = new ArrayList<>();
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
        columns.add(rows.getMetaData().getColumnName(i));
      }
      String insert =
          "INSERT INTO %s (%s) VALUES %s"
              .formatted(table, String.join(", ", columns), Sql.placeholders(columns));
      List<Object[]> batch = new ArrayList<>();
      long count = 0;
      for (; rows.next(); count++) {
        Object[] row = new Object[columns.size()];
        // SQLite stores a boolean as a number.
        for (int i = 0; i < row.length; i++) {
          row[i] =
              columns.get(i).equals("deleted")
                  ? (Object) rows.getBoolean(i + 1)
                  : rows.getObject(i + 1);
        }
        batch.add(row);
        if (batch.size() == ROWS_PER_BATCH) {
          target.batch(insert, batch);
          batch.clear();
        }
      }
      target.batch(insert, batch);
      return count;
    }
  }
}
