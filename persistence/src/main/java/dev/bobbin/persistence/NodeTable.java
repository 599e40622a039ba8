package dev.bobbin.persistence;

import java.util.List;

/** The nodes whose actors must be woken after a crash. */
public final class NodeTable {
  private final Database database;

  public NodeTable(Database database) {
    this.database = database;
  }

  public void record(String node, long now) {
    database.write(
        sql ->
            sql.update(
                "INSERT INTO nodes VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET registered_at = excluded.registered_at",
                node,
                now));
  }

  /** Does nothing if the node has registered since it left. */
  public void forget(String node, long leftAt) {
    database.write(
        sql -> sql.update("DELETE FROM nodes WHERE id = ? AND registered_at <= ?", node, leftAt));
  }

  public List<String> all() {
    return database.read(sql -> sql.query("SELECT id FROM nodes", row -> row.getString(1)));
  }
}
