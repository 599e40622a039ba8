package dev.bobbin.persistence;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The tokens that users hold. A token counts only while its row says so. */
public final class UserTokenTable {
  public static final long NEVER = Long.MAX_VALUE;

  private static final String SELECT =
      "SELECT id, kind, user_name, renewer, issuer, parent, issued_at, expires_at, max_date FROM user_tokens WHERE ";

  /** How a token came to be. */
  public enum Kind {
    /** Written by a manager, or by {@code init}, for the account that ran it. */
    OWNER,
    /** Made by an administrator. */
    ISSUED,
    /** Asked for by its user, to hand to a job. */
    DELEGATION
  }

  /**
   * One token.
   *
   * @param parent the token with which it was asked for, and which it does not outlive; or 0
   * @param expiresAt 0 once it is revoked
   * @param maxDate how far renewals can take {@code expiresAt}
   */
  public record Row(
      int id,
      Kind kind,
      String user,
      String renewer,
      String issuer,
      int parent,
      long issuedAt,
      long expiresAt,
      long maxDate) {}

  private final Database database;

  public UserTokenTable(Database database) {
    this.database = database;
  }

  /** Stores the row under the next number, whatever its own. */
  public Row add(Row row) {
    return database.write(
        sql -> {
          int id;
          int added;
          do {
            id = sql.query("SELECT MAX(id) FROM user_tokens", last -> last.getInt(1)).get(0) + 1;
            added =
                sql.update(
                    "INSERT INTO user_tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    id,
                    row.kind().name(),
                    row.user(),
                    row.renewer(),
                    row.issuer(),
                    row.parent(),
                    row.issuedAt(),
                    row.expiresAt(),
                    row.maxDate());
          } while (added == 0);
          return sql.query(SELECT + "id = ?", UserTokenTable::read, id).get(0);
        });
  }

  public Optional<Row> find(int id) {
    return select("id = ?", id).stream().findFirst();
  }

  public List<Row> live(long now) {
    return select("expires_at > ?", now);
  }

  public List<Row> liveOf(String user, long now) {
    return select("user_name = ? AND expires_at > ?", user, now);
  }

  /** False if the token has expired or was revoked meanwhile. */
  public boolean renew(int id, long expiresAt, long now) {
    return database.write(
            sql ->
                sql.update(
                    "UPDATE user_tokens SET expires_at = ? WHERE id = ? AND expires_at > ?",
                    expiresAt,
                    id,
                    now))
        > 0;
  }

  /** Revokes these tokens and their children, and gives those that were live. */
  public List<Row> revoke(List<Integer> ids, long now) {
    return database.write(
        sql -> {
          List<Row> revoked = new ArrayList<>();
          for (int id : ids) {
            revoked.addAll(
                sql.query(
                    SELECT + "(id = ? OR parent = ?) AND expires_at > ? ORDER BY id",
                    UserTokenTable::read,
                    id,
                    id,
                    now));
            sql.update("UPDATE user_tokens SET expires_at = 0 WHERE id = ? OR parent = ?", id, id);
          }
          return revoked;
        });
  }

  /** The last row stays, so that no number is used twice. */
  public void removeDead(long now) {
    String dead = "expires_at <= ? AND id < (SELECT MAX(id) FROM user_tokens)";
    if (!select(dead, now).isEmpty()) {
      database.write(sql -> sql.update("DELETE FROM user_tokens WHERE " + dead, now));
    }
  }

  private List<Row> select(String condition, Object... values) {
    return database.read(
        sql -> sql.query(SELECT + condition + " ORDER BY id", UserTokenTable::read, values));
  }

  private static Row read(ResultSet row) throws SQLException {
    return new Row(
        row.getInt(1),
        Kind.valueOf(row.getString(2)),
        row.getString(3),
        row.getString(4),
        row.getString(5),
        row.getInt(6),
        row.getLong(7),
        row.getLong(8),
        row.getLong(9));
  }
}
