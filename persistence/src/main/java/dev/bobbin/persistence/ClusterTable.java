package dev.bobbin.persistence;

import dev.bobbin.model.AppId;
import java.sql.SQLException;
import java.util.List;

/** The identifiers that belong to the database. */
public final class ClusterTable {
  /** No skip goes past this number, so that a slip cannot use up the ids. */
  private static final int HIGHEST_SKIP = 1_000_000_000;

  private static final long SECOND_NANOS = 1_000_000_000;
  private static final int RUSH_PER_SECOND = 25;
  private static final int MAX_BLOCK = 64;

  private final Database database;
  private final long firstEpoch;
  private volatile int taken;
  private long takenAt;
  private int next = 1;
  private long countedSince = System.nanoTime();
  private int issuedThisSecond;
  private int issuedLastSecond;

  public ClusterTable(Database database, long now) {
    this.database = database;
    Sql.Work<List<Long>> stored =
        sql -> sql.query("SELECT first_epoch FROM cluster", row -> row.getLong(1));
    if (database.read(stored).isEmpty()) {
      database.write(
          sql -> sql.update("INSERT INTO cluster VALUES (1, ?, 0, 0) ON CONFLICT DO NOTHING", now));
    }
    firstEpoch = database.read(stored).get(0);
  }

  /** For a reader, which must not found a cluster. 0 if no manager has. */
  public static long firstEpochOf(Database database) {
    return database
        .read(sql -> sql.query("SELECT first_epoch FROM cluster", row -> row.getLong(1)))
        .stream()
        .findFirst()
        .orElse(0L);
  }

  /** Never changes. It is in every application id, and nodes compare it for equality. */
  public long firstEpoch() {
    return firstEpoch;
  }

  /** In a rush, one write takes several numbers. Those that are not used soon are left out. */
  public synchronized AppId nextAppId() {
    long now = System.nanoTime();
    if (now - countedSince > SECOND_NANOS) {
      countedSince = now;
      issuedLastSecond = issuedThisSecond;
      issuedThisSecond = 0;
    }
    if (next > taken || now - takenAt > SECOND_NANOS) {
      int count =
          now - takenAt > SECOND_NANOS
              ? 1
              : Math.min(
                  MAX_BLOCK, 1 + Math.max(issuedLastSecond, issuedThisSecond) / RUSH_PER_SECOND);
      taken =
          database.write(
              sql -> {
                sql.update("UPDATE cluster SET last_application = last_application + ?", count);
                return lastApplication(sql);
              });
      takenAt = now;
      next = taken - count + 1;
    }
    issuedThisSecond++;
    return new AppId(firstEpoch, next++);
  }

  /** Leaves out this many application numbers, and gives the id that will be issued next. */
  public static AppId skipAppIds(Database database, int count) {
    return database.write(
        sql -> {
          int skipped =
              sql.update(
                  "UPDATE cluster SET last_application = last_application + ? WHERE last_application < ?",
                  count,
                  HIGHEST_SKIP - count);
          List<AppId> next =
              sql.query(
                  "SELECT first_epoch, last_application + 1 FROM cluster",
                  row -> new AppId(row.getLong(1), row.getInt(2)));
          if (skipped == 0) {
            throw new StorageException(
                next.isEmpty()
                    ? "The database %s belongs to no cluster yet. Restore the back-up first."
                        .formatted(database.name())
                    : "Skipping %d ids from %s would pass %d, and leave too few. Skip fewer."
                        .formatted(count, next.get(0), HIGHEST_SKIP),
                null);
          }
          return next.get(0);
        });
  }

  public boolean hasIssued(AppId id) {
    return id.cluster() == firstEpoch
        && id.number() >= 1
        && (id.number() <= taken || id.number() <= database.read(ClusterTable::lastApplication));
  }

  /** Changes whenever the managers should read their settings of access again. */
  public int accessVersion() {
    return database
        .read(sql -> sql.query("SELECT access_version FROM cluster", row -> row.getInt(1)))
        .get(0);
  }

  public void raiseAccessVersion() {
    database.write(sql -> sql.update("UPDATE cluster SET access_version = access_version + 1"));
  }

  private static int lastApplication(Sql sql) throws SQLException {
    return sql.query("SELECT last_application FROM cluster", row -> row.getInt(1)).get(0);
  }
}
