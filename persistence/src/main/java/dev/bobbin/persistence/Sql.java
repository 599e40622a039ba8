package dev.bobbin.persistence;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Statements on one connection. Values always travel as parameters. */
public final class Sql {
  /** Turns the current row into a value. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Work that uses one connection. */
  public interface Work<T> {
    T run(Sql sql) throws SQLException;
  }

  private static final int ROWS_PER_FETCH = 5000;

  private final Connection connection;

  Sql(Connection connection) {
    this.connection = connection;
  }

  /** As many placeholders as there are values, for an {@code IN} list. */
  public static String placeholders(Collection<?> values) {
    return "(" + String.join(",", Collections.nCopies(values.size(), "?")) + ")";
  }

  public int update(String statement, @Nullable Object... values) throws SQLException {
    try (PreparedStatement prepared = connection.prepareStatement(statement)) {
      bind(prepared, values);
      return prepared.executeUpdate();
    }
  }

  public void batch(String statement, List<Object[]> rows) throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement prepared = connection.prepareStatement(statement)) {
      for (Object[] row : rows) {
        bind(prepared, row);
        prepared.addBatch();
      }
      prepared.executeBatch();
    }
  }

  /** Takes each row in turn. */
  public interface RowTaker {
    void take(ResultSet row) throws SQLException;
  }

  /** For more rows than should be in memory at once. */
  public void scan(String statement, RowTaker taker, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement prepared = connection.prepareStatement(statement)) {
      bind(prepared, values);
      prepared.setFetchSize(ROWS_PER_FETCH);
      try (ResultSet rows = prepared.executeQuery()) {
        while (rows.next()) {
          taker.take(rows);
        }
      }
    }
  }

  public <T> List<T> query(String statement, RowReader<T> reader, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement prepared = connection.prepareStatement(statement)) {
      bind(prepared, values);
      try (ResultSet rows = prepared.executeQuery()) {
        List<T> result = new ArrayList<>();
        while (rows.next()) {
          result.add(reader.read(rows));
        }
        return result;
      }
    }
  }

  /** Runs a statement without values or rows to its end, however many steps SQLite takes. */
  int execute(String statement) throws SQLException {
    try (Statement plain = connection.createStatement()) {
      return plain.executeUpdate(statement);
    }
  }

  /** On PostgreSQL, makes this transaction durable, and ends it if its client stalls. */
  void guardTransaction() throws SQLException {
    query("SELECT guard_transaction()", row -> true);
  }

  /** On PostgreSQL, waits for the lock of this name, which is held until the transaction ends. */
  void lock(String name) throws SQLException {
    query("SELECT pg_advisory_xact_lock(hashtext(current_schema() || ?))", row -> true, "." + name);
  }

  private static void bind(PreparedStatement prepared, @Nullable Object[] values)
      throws SQLException {
    for (int i = 0; i < values.length; i++) {
      // PostgreSQL cannot hold NUL in text, and would fail other callers' rows in the same batch.
      prepared.setObject(
          i + 1, values[i] instanceof String text ? text.replace('\0', '\uFFFD') : values[i]);
    }
  }
}
