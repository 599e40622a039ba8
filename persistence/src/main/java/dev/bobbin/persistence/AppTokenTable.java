package dev.bobbin.persistence;

import dev.bobbin.model.Secret;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The delegation tokens that applications hold. Several applications may hold the same one. */
public final class AppTokenTable {
  /** A token. {@code digest} identifies it. */
  public record Held(String digest, Secret token, long renewAt) {}

  private final Database database;

  public AppTokenTable(Database database) {
    this.database = database;
  }

  /** If one holder of a token does not want it cancelled, none cancels it. */
  public void add(int app, List<Held> tokens, boolean cancel, long now) {
    database.write(
        sql -> {
          for (Held held : tokens) {
            sql.update(
                "INSERT INTO application_tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                held.digest(),
                app,
                held.token().bytes(),
                now,
                held.renewAt(),
                cancel ? 1 : 0);
            sql.update(
                "UPDATE application_tokens SET cancel = (SELECT MIN(cancel) FROM application_tokens WHERE digest = ?) WHERE digest = ?",
                held.digest(),
                held.digest());
          }
          return tokens.size();
        });
  }

  /** Each token once, the most urgent first. */
  public List<Held> due(long now, int limit) {
    return database.read(
        sql ->
            sql.query(
                "SELECT digest, token, MIN(renew_at) FROM application_tokens WHERE renew_at <= ? GROUP BY digest, token ORDER BY 3 LIMIT ?",
                AppTokenTable::read,
                now,
                limit));
  }

  /** Every token, by the number of each application that holds it. */
  public Map<Integer, List<Held>> byApp() {
    Map<Integer, List<Held>> all = new TreeMap<>();
    database.read(
        sql ->
            sql.query(
                "SELECT digest, token, renew_at, app FROM application_tokens ORDER BY digest",
                row ->
                    all.computeIfAbsent(row.getInt(4), app -> new ArrayList<>()).add(read(row))));
    return all;
  }

  public void schedule(String digest, long renewAt) {
    database.write(
        sql ->
            sql.update(
                "UPDATE application_tokens SET renew_at = ? WHERE digest = ?", renewAt, digest));
  }

  /** The holders that have no containers left, and those added before a time and never stored. */
  public List<Integer> endedApps(long addedBefore) {
    return database.read(
        sql ->
            sql.query(
                "SELECT DISTINCT app FROM application_tokens LEFT JOIN applications ON number = app WHERE retired = 1 OR (number IS NULL AND added_at < ?)",
                row -> row.getInt(1),
                addedBefore));
  }

  /** The tokens that only this application holds, and that are to be cancelled after it. */
  public List<Held> toCancelAfter(int app) {
    return database.read(
        sql ->
            sql.query(
                "SELECT digest, token, renew_at FROM application_tokens WHERE app = ? AND cancel = 1 AND digest NOT IN (SELECT digest FROM application_tokens WHERE app <> ?)",
                AppTokenTable::read,
                app,
                app));
  }

  public void remove(int app) {
    database.write(sql -> sql.update("DELETE FROM application_tokens WHERE app = ?", app));
  }

  private static Held read(ResultSet row) throws SQLException {
    return new Held(row.getString(1), Secret.of(row.getBytes(2)), row.getLong(3));
  }
}
