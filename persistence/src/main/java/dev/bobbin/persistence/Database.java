package dev.bobbin.persistence;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.jspecify.annotations.Nullable;

/** The manager's database, migrated to this release's schema. */
public final class Database implements AutoCloseable {
  /** The number of the newest migration. */
  static final int SCHEMA_VERSION = 1;

  private static final int READERS = 4;

  private record WriteFailure(StorageException cause, long nanoTime) {}

  private final String name;
  private final HikariDataSource writer;
  private final HikariDataSource readers;
  private volatile @Nullable WriteFailure lastJournalFailure;

  private Database(String name, HikariDataSource writer, HikariDataSource readers) {
    this.name = name;
    this.writer = writer;
    this.readers = readers;
  }

  /** Opens or creates the file. The journal and the tables share its one writing connection. */
  public static Database sqlite(Path file) {
    String url =
        "jdbc:sqlite:" + file.toUri() + "?journal_mode=WAL&synchronous=FULL&busy_timeout=10000";
    Database database = new Database(file.toString(), pool(url, 1), pool(url, READERS));
    try {
      database.migrate();
      return database;
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  public <T> T read(Sql.Work<T> work) {
    try (Connection connection = readers.getConnection()) {
      return work.run(new Sql(connection));
    } catch (SQLException e) {
      throw failure("read", e);
    }
  }

  /** Runs the work in one transaction, which is durable when this returns. */
  public <T> T write(Sql.Work<T> work) {
    // The pool rolls back what was not committed.
    try (Connection connection = writer.getConnection()) {
      connection.setAutoCommit(false);
      T result = work.run(new Sql(connection));
      connection.commit();
      return result;
    } catch (SQLException e) {
      throw failure("write to", e);
    }
  }

  /** The journal's latest failure, if it came after this {@link System#nanoTime}. */
  public Optional<StorageException> journalFailureSince(long nanoTime) {
    return Optional.ofNullable(lastJournalFailure)
        .filter(failure -> failure.nanoTime() - nanoTime > 0)
        .map(WriteFailure::cause);
  }

  @Override
  public void close() {
    readers.close();
    writer.close();
  }

  void journalFailed(Throwable cause) {
    lastJournalFailure = new WriteFailure(failure("write to", cause), System.nanoTime());
  }

  HikariDataSource writer() {
    return writer;
  }

  private StorageException failure(String verb, Throwable cause) {
    Throwable root = cause;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return new StorageException(
        "Cannot %s the database %s: %s".formatted(verb, name, root.getMessage()), cause);
  }

  private void migrate() {
    int version = schemaVersion();
    if (version > SCHEMA_VERSION) {
      throw new StorageException(
          "The database %s has schema %d, from a newer Bobbin. This one knows schema %d: upgrade it."
              .formatted(name, version, SCHEMA_VERSION),
          null);
    }
    // Flyway takes a second to find that it has nothing to do.
    if (version < SCHEMA_VERSION) {
      try {
        Flyway.configure().dataSource(readers).locations("classpath:db/sqlite").load().migrate();
      } catch (FlywayException e) {
        throw failure("migrate", e);
      }
    }
  }

  private int schemaVersion() {
    try (Connection connection = readers.getConnection();
        ResultSet tables =
            connection
                .getMetaData()
                .getTables(null, connection.getSchema(), "flyway_schema_history", null)) {
      return !tables.next()
          ? 0
          : new Sql(connection)
              .query(
                  "SELECT MAX(CAST(version AS INTEGER)) FROM flyway_schema_history WHERE success",
                  row -> row.getInt(1))
              .get(0);
    } catch (SQLException e) {
      throw failure("open", e);
    }
  }

  private static HikariDataSource pool(String url, int size) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(1);
    config.setConnectionTimeout(5000);
    // Failures surface on first use, with the database's name.
    config.setInitializationFailTimeout(-1);
    return new HikariDataSource(config);
  }
}
