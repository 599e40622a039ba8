package dev.bobbin.persistence;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;

/** The version of a database's tables, and the migrations that raise it. */
final class Schema {
  /** The number of the newest migration. */
  static final int VERSION = 4;

  /** Managers of earlier schemas send class names, and their writes would be refused. */
  private static final int FIRST_THAT_CAN_MIX = 3;

  /** A manager that runs counts five beats in this time. */
  private static final Duration BEATS_WATCHED = Duration.ofSeconds(1);

  private static final Set<String> ENDS_OF_A_TRANSACTION =
      Set.of("setAutoCommit", "commit", "close");

  private Schema() {}

  /** 0 for a database without Bobbin's tables. One from a newer release is refused. */
  static int versionOf(Database database) {
    int version;
    try (Connection connection = database.connect();
        ResultSet tables =
            connection
                .getMetaData()
                .getTables(null, connection.getSchema(), "flyway_schema_history", null)) {
      version =
          !tables.next()
              ? 0
              : new Sql(connection)
                  .query(
                      "SELECT MAX(CAST(version AS INTEGER)) FROM flyway_schema_history WHERE success",
                      row -> row.getInt(1))
                  .get(0);
    } catch (SQLException e) {
      throw database.failure("open", e);
    }
    if (version > VERSION) {
      throw new StorageException(
          "The database %s has schema %d, from a newer Bobbin. This one knows schema %d: upgrade it."
              .formatted(database.name(), version, VERSION),
          null);
    }
    return version;
  }

  static void requireTables(Database database) {
    if (versionOf(database) == 0) {
      throw new StorageException(
          "The database %s has none of Bobbin's tables. Check its URL, or restore the back-up first."
              .formatted(database.name()),
          null);
    }
  }

  static void requireCurrent(Database database) {
    int version = versionOf(database);
    if (version < VERSION) {
      throw new StorageException(
          "The database %s has schema %d, and needs %d. Start a manager on it first."
              .formatted(database.name(), version, VERSION),
          null);
    }
  }

  static void migrate(Database database) {
    // Flyway takes a second to find that it has nothing to do.
    int version = versionOf(database);
    if (version == VERSION) {
      return;
    }
    if (database.isShared() && version > 0 && version < FIRST_THAT_CAN_MIX) {
      requireStoppedManagers(database);
    }
    try {
      if (database.isShared()) {
        migrateInOneTransaction(database);
      } else {
        runFlyway(database::connect, "sqlite");
      }
    } catch (SQLException | FlywayException e) {
      throw database.failure("migrate", e);
    }
  }

  private static void requireStoppedManagers(Database database) {
    Supplier<Map<String, Long>> beats =
        () -> {
          Map<String, Long> byAddress = new TreeMap<>();
          database.read(
              sql ->
                  sql.query(
                      "SELECT web_address, beats FROM managers",
                      row -> byAddress.merge(row.getString(1), row.getLong(2), Long::sum)));
          return byAddress;
        };
    Map<String, Long> before = beats.get();
    if (before.isEmpty()) {
      return;
    }
    LockSupport.parkNanos(BEATS_WATCHED.toNanos());
    Map<String, Long> running = beats.get();
    running.entrySet().removeAll(before.entrySet());
    // They may be new managers, one of which has migrated meanwhile.
    if (!running.isEmpty() && versionOf(database) < FIRST_THAT_CAN_MIX) {
      throw new StorageException(
          "Managers of an earlier Bobbin still run at %s, and this one cannot work beside them. Stop them all, and then start the new ones. Containers keep running."
              .formatted(String.join(", ", running.keySet())),
          null);
    }
  }

  /**
   * Left to itself, Flyway locks on one connection while it works on another, and changes settings
   * in one transaction to put them back in a later one. A pooler could starve the first habit, and
   * would hand the second one's settings to other clients.
   */
  private static void migrateInOneTransaction(Database database) throws SQLException {
    try (Connection connection = database.connect()) {
      connection.setAutoCommit(false);
      connection.setNetworkTimeout(Runnable::run, 0);
      Sql sql = new Sql(connection);
      // A manager that hangs here must not keep the others from starting.
      sql.execute("SET LOCAL idle_in_transaction_session_timeout = '1min'");
      sql.lock("migrations");
      runFlyway(() -> keptInItsTransaction(connection), "postgresql");
      sql.execute("RESET ROLE");
      connection.commit();
    }
  }

  private static Connection keptInItsTransaction(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            Schema.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              try {
                return ENDS_OF_A_TRANSACTION.contains(method.getName())
                    ? null
                    : method.invoke(connection, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
  }

  private static void runFlyway(ConnectionSource connections, String dialect) {
    Flyway.configure()
        .dataSource(connections)
        .locations("classpath:db/" + dialect)
        .load()
        .migrate();
  }
}
