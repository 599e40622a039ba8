package dev.bobbin.databases;

import dev.bobbin.persistence.Database;
import java.nio.file.Path;

class SqliteTest extends StorageContract {
  private Path file;

  @Override
  Database open(Path directory) {
    file = directory.resolve("bobbin.db");
    return Database.sqlite(file);
  }

  @Override
  void reopen() {
    Database.sqlite(file).close();
  }
}
