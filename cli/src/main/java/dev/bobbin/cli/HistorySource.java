package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.LocalCluster;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cluster.Databases;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The options that say where a command reads history: in a database directly, or through a manager.
 */
final class HistorySource {
  @Option(
      names = "--db",
      paramLabel = "URL",
      description = "Read a PostgreSQL database directly. The password may be in $PGPASSWORD.")
  private @Nullable String url;

  @Mixin final ClusterOptions cluster = new ClusterOptions();

  /** The one that was named, or the data directory's. Empty for another cluster. */
  Optional<DatabaseAddress> database() throws IOException {
    if (url != null) {
      return named();
    }
    return cluster
        .ownDataDirectory()
        .map(
            data -> {
              Path file = Databases.sqliteFile(data);
              if (Files.notExists(file)) {
                throw new SetupException(
                    "There is no history in %s. Check --data; for a cluster on PostgreSQL, give --conf or --db."
                        .formatted(data.root()));
              }
              return new DatabaseAddress(file.toString(), null);
            });
  }

  /**
   * As {@link #database}, but a manager that runs is asked, since it knows more and applies the
   * caller's rights.
   */
  Optional<DatabaseAddress> databaseUnlessServed() throws IOException {
    Optional<DataDir> own = url == null ? cluster.ownDataDirectory() : Optional.empty();
    return own.isPresent() && LocalCluster.isRunning(own.get()) ? Optional.empty() : database();
  }

  Optional<DatabaseAddress> named() {
    if (url != null && !url.strip().startsWith(Database.POSTGRESQL_PREFIX)) {
      throw new SetupException(
          "--db takes a URL that starts with %s. For SQLite, give --data."
              .formatted(Database.POSTGRESQL_PREFIX));
    }
    return Optional.ofNullable(url)
        .map(given -> new DatabaseAddress(given.strip(), System.getenv("PGPASSWORD")));
  }

  /** Works the answer out here, or else gets it from a manager's route. */
  <T> T answer(BiFunction<Database, AppTable, T> offline, String target, Class<T> type)
      throws IOException, InterruptedException {
    Optional<DatabaseAddress> address = databaseUnlessServed();
    if (address.isEmpty()) {
      try (Connection connection = cluster.connect(new Screen())) {
        return connection.api("GET", target, type);
      }
    }
    try (Database database = address.get().openReadOnly()) {
      return offline.apply(database, applications(database));
    } catch (IllegalArgumentException e) {
      throw new SetupException(String.valueOf(e.getMessage()), e);
    }
  }

  static AppTable applications(Database database) {
    return new AppTable(database, ClusterTable.firstEpochOf(database));
  }

  static SetupException noHistory(Database database, Object subject) {
    return new SetupException(
        "%s has no history of %s. It never existed, or is older than the retention."
            .formatted(database.name(), subject));
  }
}
