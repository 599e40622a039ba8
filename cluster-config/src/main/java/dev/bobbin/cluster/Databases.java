package dev.bobbin.cluster;

import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.nio.file.Path;
import java.util.Optional;

/** Opens the database that the settings name. */
public final class Databases {

  private Databases() {}

  public static Path sqliteFile(DataDir data) {
    return data.manager().resolve("bobbin.db");
  }

  /** PostgreSQL if there is a URL, and otherwise the data directory's SQLite file. */
  public static Database open(Settings settings, DataDir data) {
    Optional<String> url = settings.find(ManagerKeys.DB_URL);
    requireShared(url.orElse(""), Managers.ids(settings).size());
    return url.isPresent()
        ? Database.postgresql(url.get(), settings.find(ManagerKeys.DB_PASSWORD).orElse(null))
        : Database.sqlite(sqliteFile(data));
  }

  /** Of the database that {@link #open} gives. */
  public static DatabaseAddress address(Settings settings, DataDir data) {
    return new DatabaseAddress(
        settings.find(ManagerKeys.DB_URL).orElse(sqliteFile(data).toString()),
        settings.find(ManagerKeys.DB_PASSWORD).orElse(null));
  }

  public static void requireShared(String url, int managers) {
    if (managers > 1 && (url.isEmpty() || url.startsWith("jdbc:sqlite:"))) {
      throw new SetupException(
          "%d managers cannot share SQLite: it is a file on one machine, so it can neither outlive that machine nor decide which managers are members. Give a PostgreSQL URL (--db, or %s)."
              .formatted(managers, ManagerKeys.DB_URL));
    }
  }
}
