package dev.bobbin.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import dev.bobbin.model.Time;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.Sql;
import dev.bobbin.persistence.StoredFormat;
import dev.bobbin.protocol.AppView;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Adds each application's use to the daily totals, once, when its last container has ended. */
public record UsageTotals(Database database, AppTable apps) {
  public static final Duration INTERVAL = Duration.ofSeconds(10);

  /** On SQLite the journal waits for each transaction. */
  private static final int APPS_PER_TRANSACTION = 50;

  /** A row of the totals. {@code label} is the name or the tag. */
  private record Key(
      String facet, long day, String user, String queue, String viewers, String label) {
    String digest() {
      return Hashing.sha256()
          .hashString(String.join("\0", user, queue, viewers, label), UTF_8)
          .toString()
          .substring(0, 24);
    }
  }

  record Closed(int app, long overAt, Bill.Entry entry) {}

  /** Up to this time, the retention may have removed applications. */
  static long horizon(Sql sql) throws SQLException {
    return sql.query("SELECT removed_until FROM history_horizon", row -> row.getLong(1)).get(0);
  }

  public void catchUp() {
    // The sum keeps the planner from the index on "retired", which most rows match.
    List<Integer> due =
        database.read(
            sql ->
                sql.query(
                    "SELECT number FROM applications WHERE over_at = 0 AND retired + 0 = 1",
                    row -> row.getInt(1)));
    for (List<Integer> some : Lists.partition(due, APPS_PER_TRANSACTION)) {
      List<Closed> closed = apps.numbered(some).flatMap(app -> close(app).stream()).toList();
      database.write(sql -> store(sql, closed));
    }
  }

  private Optional<Closed> close(AppView app) {
    Bill bill = new Bill(0, Time.NEVER);
    long endedAt = app.outcome() == null ? 0 : app.outcome().at();
    Walk.End end = Walk.through(database, app, Time.NEVER, bill);
    return end.needsNewer()
        ? Optional.empty()
        : Optional.of(
            new Closed(app.id().number(), Math.max(endedAt, end.lastAt()), bill.close(app)));
  }

  static int store(Sql sql, List<Closed> closed) throws SQLException {
    // Two managers that both take themselves for the oldest wait for each other here.
    sql.update("UPDATE history_horizon SET removed_until = removed_until");
    Map<Key, Tally.Sum> sums = new HashMap<>();
    for (Closed app : closed) {
      Bill.Entry entry = app.entry();
      if (sql.update(
              "UPDATE applications SET over_at = ?, tallies = ? WHERE number = ? AND over_at = 0",
              app.overAt(),
              StoredFormat.write(entry),
              app.app())
          == 0) {
        continue;
      }
      entry
          .days()
          .forEach(
              (day, tally) -> {
                BiConsumer<String, String> add =
                    (facet, label) ->
                        sums.computeIfAbsent(
                                new Key(
                                    facet,
                                    day,
                                    entry.user(),
                                    entry.queue(),
                                    entry.viewers().toString(),
                                    label),
                                unused -> new Tally.Sum())
                            .add(tally, facet.equals("all"));
                add.accept("all", "");
                add.accept("name", entry.name());
                Usages.tagsOf(entry).forEach(tag -> add.accept("tag", tag));
              });
    }
    for (Map.Entry<Key, Tally.Sum> row : sums.entrySet()) {
      Key key = row.getKey();
      sql.scan(
          "SELECT tally FROM usage_days WHERE facet = ? AND day = ? AND digest = ?",
          stored -> row.getValue().add(StoredFormat.read(stored.getBytes(1), Tally.class), true),
          key.facet(),
          key.day(),
          key.digest());
      sql.update(
          "INSERT INTO usage_days VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (facet, day, digest) DO UPDATE SET tally = excluded.tally",
          key.facet(),
          key.day(),
          key.digest(),
          key.user(),
          key.queue(),
          key.viewers(),
          key.label(),
          StoredFormat.write(row.getValue().toStore()));
    }
    return sums.size();
  }
}
