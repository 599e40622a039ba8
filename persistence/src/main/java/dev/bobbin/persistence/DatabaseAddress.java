package dev.bobbin.persistence;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a database is, for a reader.
 *
 * @param place a PostgreSQL URL, or the path of a SQLite file
 */
public record DatabaseAddress(String place, @Nullable String password) {
  public Database openReadOnly() {
    return place.startsWith("jdbc:")
        ? Database.postgresqlReadOnly(place, password)
        : Database.sqliteReadOnly(Path.of(place));
  }

  @Override
  public String toString() {
    return "(a database's address)";
  }
}
