package dev.bobbin.persistence;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The managers' database: a SQLite file for one, or a PostgreSQL server that several share. */
public final class Database implements AutoCloseable {
  public static final String POSTGRESQL_PREFIX = "jdbc:postgresql:";

  private static final int CONNECTIONS = 4;

  /** What SQLite's log is cut back to, after a large transaction or a long read. */
  private static final int LOG_BYTES_KEPT = 8 << 20;

  private record WriteFailure(StorageException cause, long nanoTime) {}

  private final String name;
  private final String url;
  private final ConnectionSource connections;
  private final boolean readOnly;
  private final HikariDataSource writers;
  private final HikariDataSource readers;
  private volatile @Nullable WriteFailure lastJournalFailure;
  private volatile long lastFullAt = System.nanoTime();

  private Database(String name, String url, ConnectionSource connections, boolean readOnly) {
    this.name = name;
    this.url = url;
    this.connections = connections;
    this.readOnly = readOnly;
    writers = pool(isShared() ? CONNECTIONS : 1);
    readers = pool(CONNECTIONS);
  }

  /** Opens or creates the file. The journal and the tables share its one writing connection. */
  public static Database sqlite(Path file) {
    return sqlite(file, "journal_mode=WAL&synchronous=FULL&journal_size_limit=" + LOG_BYTES_KEPT)
        .after(Schema::migrate)
        .after(SqliteSpace::makeReleasable);
  }

  /** Opens a file that must exist, and changes nothing in it. */
  public static Database sqliteReadOnly(Path file) {
    return sqlite(file, "mode=ro").after(Schema::requireCurrent);
  }

  /** Connects and migrates. Managers may do so at the same moment. */
  public static Database postgresql(String url, @Nullable String password) {
    return postgresql(url, password, false).after(Schema::migrate);
  }

  /** Connects and migrates, but leaves an empty database empty, and fails. */
  public static Database postgresqlInUse(String url, @Nullable String password) {
    return postgresql(url, password, false).after(Schema::requireTables).after(Schema::migrate);
  }

  public static Database postgresqlReadOnly(String url, @Nullable String password) {
    return postgresql(url, password, true).after(Schema::requireCurrent);
  }

  /** Where it is, without credentials. */
  public String name() {
    return name;
  }

  /** Whether several managers can use it. */
  public boolean isShared() {
    return url.startsWith(POSTGRESQL_PREFIX);
  }

  public <T> T read(Sql.Work<T> work) {
    try (Connection connection = readers.getConnection()) {
      return work.run(new Sql(connection));
    } catch (SQLException e) {
      throw failure("read", e);
    }
  }

  /** As {@link #read}, with every statement seeing the database at the same moment. */
  public <T> T readAtOnce(Sql.Work<T> work) {
    try (Connection connection = readers.getConnection()) {
      connection.setAutoCommit(false);
      Sql sql = new Sql(connection);
      if (isShared()) {
        sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      }
      return work.run(sql);
    } catch (SQLException e) {
      throw failure("read", e);
    }
  }

  /** Runs the work in one transaction, which is durable when this returns. */
  public <T> T write(Sql.Work<T> work) {
    // The pool rolls back what was not committed.
    try (Connection connection = writers.getConnection()) {
      connection.setAutoCommit(false);
      try {
        Sql sql = new Sql(connection);
        if (isShared()) {
          sql.guardTransaction();
        }
        T result = work.run(sql);
        connection.commit();
        return result;
      } catch (SQLException | RuntimeException e) {
        if (!isShared()) {
          rollBackSqlite(connection);
        }
        throw e;
      }
    } catch (SQLException e) {
      throw writeFailure(e);
    }
  }

  /**
   * On a full disk SQLite ends the transaction by itself, and its driver does not notice. Without a
   * new one, each later statement would be stored alone, and each later commit would fail.
   */
  private static void rollBackSqlite(Connection connection) throws SQLException {
    try {
      connection.rollback();
    } catch (SQLException alreadyEnded) {
      new Sql(connection).update("BEGIN");
    }
  }

  /** The time by the database's clock, in epoch milliseconds. */
  public long now() {
    String seconds = isShared() ? "EXTRACT(EPOCH FROM clock_timestamp())" : "unixepoch('subsec')";
    return read(sql ->
            sql.query("SELECT CAST(1000 * %s AS BIGINT)".formatted(seconds), row -> row.getLong(1)))
        .get(0);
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
    writers.close();
  }

  void journalFailed(Throwable cause) {
    lastJournalFailure = new WriteFailure(writeFailure(cause), System.nanoTime());
  }

  /** Whether any write has lacked space after this {@link System#nanoTime}. */
  boolean wasFullSince(long nanoTime) {
    return lastFullAt - nanoTime > 0;
  }

  /** On PostgreSQL, a new pool, so that the tables' writes cannot hold up the journal's. */
  HikariDataSource journalPool() {
    return isShared() ? pool(CONNECTIONS) : writers;
  }

  /** A connection outside the pools, which no load on them can delay. */
  Connection connect() throws SQLException {
    return connections.getConnection();
  }

  StorageException failure(String verb, Throwable cause) {
    Throwable root = cause;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    // A failed batch quotes its statement, with the values, before the next exception gives the
    // cause.
    String reason =
        String.valueOf(root.getMessage()).replace(url, name).lines().findFirst().orElse("");
    return new StorageException(
        "Cannot %s the database %s: %s".formatted(verb, name, reason), cause);
  }

  private StorageException writeFailure(Throwable cause) {
    StorageException failure = failure("write to", cause);
    if (failure.isDiskFull()) {
      lastFullAt = System.nanoTime();
    }
    return failure;
  }

  private static Database sqlite(Path file, String options) {
    String url = "jdbc:sqlite:" + file.toUri() + "?busy_timeout=10000&" + options;
    return new Database(file.toString(), url, () -> DriverManager.getConnection(url), false);
  }

  private static Database postgresql(String url, @Nullable String password, boolean readOnly) {
    PostgresServer server = new PostgresServer(url, password);
    return new Database(server.name(), url, server::connect, readOnly);
  }

  private Database after(Consumer<Database> preparation) {
    try {
      preparation.accept(this);
      return this;
    } catch (StorageException e) {
      close();
      throw e;
    }
  }

  private HikariDataSource pool(int size) {
    HikariConfig config = new HikariConfig();
    config.setDataSource(connections);
    // The driver says so in each transaction's BEGIN, and not to the session.
    config.setReadOnly(readOnly);
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(0);
    // Callers queue for SQLite's one writer. A server that takes this long is down.
    config.setConnectionTimeout(isShared() ? 2000 : 10_000);
    config.setValidationTimeout(1000);
    config.setInitializationFailTimeout(-1);
    config.setExceptionOverride(new LeaveStandby());
    return new HikariDataSource(config);
  }

  /** Drops a connection whose server only reads, so that the next one can find the primary. */
  private static final class LeaveStandby implements SQLExceptionOverride {
    private static final String READ_ONLY_TRANSACTION = "25006";

    @java.lang.Override
    public SQLExceptionOverride.Override adjudicate(SQLException failure) {
      return READ_ONLY_TRANSACTION.equals(failure.getSQLState())
          ? SQLExceptionOverride.Override.MUST_EVICT
          : SQLExceptionOverride.Override.CONTINUE_EVICT;
    }
  }
}
