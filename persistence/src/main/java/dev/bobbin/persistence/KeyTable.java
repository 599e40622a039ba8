package dev.bobbin.persistence;

import dev.bobbin.model.Secret;
import java.util.List;

/** The keys that sign tokens. */
public final class KeyTable {
  /**
   * One key.
   *
   * @param activeAt when it starts to sign; until then it is only handed to those who will verify
   */
  public record SigningKey(int id, Secret secret, long createdAt, long activeAt) {}

  private final Database database;

  public KeyTable(Database database) {
    this.database = database;
  }

  /** Oldest first. */
  public List<SigningKey> load(String purpose) {
    return database.read(
        sql ->
            sql.query(
                "SELECT id, secret, created_at, active_at FROM signing_keys WHERE purpose = ? ORDER BY id",
                row ->
                    new SigningKey(
                        row.getInt(1), Secret.of(row.getBytes(2)), row.getLong(3), row.getLong(4)),
                purpose));
  }

  /**
   * Stores the key, unless another manager was first with that id, and drops the keys below an id.
   */
  public void add(String purpose, SigningKey key, int dropBelow) {
    database.write(
        sql -> {
          sql.update("DELETE FROM signing_keys WHERE purpose = ? AND id < ?", purpose, dropBelow);
          return sql.update(
              "INSERT INTO signing_keys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
              purpose,
              key.id(),
              key.secret().bytes(),
              key.createdAt(),
              key.activeAt());
        });
  }
}
