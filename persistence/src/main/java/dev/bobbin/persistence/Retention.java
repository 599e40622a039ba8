package dev.bobbin.persistence;

import dev.bobbin.engine.State;
import dev.bobbin.model.AppId;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Kind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Removes the history that is older than the retention, which keeps the database bounded. Each
 * transaction is short, and a run that is cut short anywhere is finished by the next.
 */
public final class Retention {
  /** On SQLite the journal waits for each transaction. */
  private static final int EVENTS_PER_TRANSACTION = 500;

  private static final int BYTES_PER_TRANSACTION = 4 << 20;
  private static final int JOURNALS_CHECKED_PER_RUN = 1000;

  /** However short the retention, a new application has this long to get its row. */
  private static final long LISTED_WITHIN_MS = 86_400_000;

  private record Event(long sequence, long bytes) {}

  private final Database database;
  private final JournalReader journal;
  private final SnapshotTable snapshots;
  private final long cluster;
  private final Pattern ofAnApp;
  private String checkedUpTo = "";

  public Retention(Database database, long cluster) {
    this.database = database;
    this.journal = new JournalReader(database);
    this.snapshots = new SnapshotTable(database);
    this.cluster = cluster;
    ofAnApp =
        Pattern.compile(
            "\\w+\\|app(?:lication|attempt)_%d_(\\d{1,9})(?:_\\d+)?".formatted(cluster));
  }

  /** An application stays until its use is in the daily totals. */
  public void removeBefore(long cutoff) {
    List<Integer> apps;
    do {
      apps =
          database.read(
              sql ->
                  sql.query(
                      "SELECT number FROM applications WHERE over_at BETWEEN 1 AND ? AND awake = 0 LIMIT 100",
                      row -> row.getInt(1),
                      cutoff));
      apps.forEach(number -> removeApp(new AppId(cluster, number)));
    } while (!apps.isEmpty());
    Set<String> recorded =
        new NodeTable(database)
            .all().stream()
                .map(node -> JournalReader.persistenceId(Kind.NODE.name(), node))
                .collect(Collectors.toSet());
    for (String node : journal.journals(JournalReader.persistenceId(Kind.NODE.name(), ""))) {
      if (recorded.contains(node) || !removeIfQuiet(node, cutoff)) {
        shorten(node, cutoff);
      }
    }
    shorten(JournalReader.persistenceId(Kind.SCHEDULER.name(), Address.SCHEDULER.id()), cutoff);
    removeUnlisted(cutoff - LISTED_WITHIN_MS);
    if (!database.isShared()) {
      SqliteSpace.release(database);
    }
  }

  /** The row goes last, so that a removal that is cut short is taken up again. */
  private void removeApp(AppId app) {
    database.write(
        sql ->
            sql.update(
                "UPDATE history_horizon SET removed_until = over_at FROM applications WHERE number = ? AND over_at > removed_until",
                app.number()));
    AppRows.removeTimeline(database, app.number());
    journal.journalsOf(app).forEach(id -> removeBelow(id, Long.MAX_VALUE));
    AppRows.remove(database, "log_uploads", "app, node", app.number());
    database.write(
        sql ->
            sql.update("DELETE FROM application_tags WHERE number = ?", app.number())
                + sql.update("DELETE FROM applications WHERE number = ?", app.number()));
  }

  /**
   * A crash before a submission is acknowledged leaves journals that no row leads to. Each run
   * looks at some more of them all.
   */
  private void removeUnlisted(long cutoff) {
    for (int i = 0; i < JOURNALS_CHECKED_PER_RUN; i++) {
      Optional<String> next = journal.after(checkedUpTo);
      checkedUpTo = next.orElse("");
      if (next.isEmpty()) {
        return;
      }
      Matcher id = ofAnApp.matcher(checkedUpTo);
      if (id.matches() && !isListed(Integer.parseInt(id.group(1)))) {
        removeIfQuiet(checkedUpTo, cutoff);
      }
    }
  }

  private boolean isListed(int app) {
    return !database
        .read(sql -> sql.query("SELECT 1 FROM applications WHERE number = ?", row -> true, app))
        .isEmpty();
  }

  /** Removes a journal whose last event is from before the cutoff, and says whether it did. */
  private boolean removeIfQuiet(String persistenceId, long cutoff) {
    List<Long> last =
        database.read(
            sql ->
                sql.query(
                    "SELECT sequence_number FROM (SELECT sequence_number, write_timestamp FROM event_journal WHERE persistence_id = ? ORDER BY sequence_number DESC LIMIT 1) AS latest WHERE write_timestamp < ?",
                    row -> row.getLong(1),
                    persistenceId,
                    cutoff));
    last.forEach(sequence -> removeBelow(persistenceId, sequence + 1));
    return !last.isEmpty();
  }

  /** An entity that never ends keeps its last snapshot before the cutoff, and all from there on. */
  private void shorten(String persistenceId, long cutoff) {
    long base =
        snapshots.of(persistenceId).stream()
            .filter(saved -> saved.createdAt() < cutoff)
            .mapToLong(SnapshotTable.Saved::sequence)
            .max()
            .orElse(0);
    if (base > 0
        && journal.snapshot(persistenceId, base).filter(State.class::isInstance).isPresent()) {
      removeBelow(persistenceId, base);
    }
  }

  /** Oldest first, so that the rest of a half-removed journal cannot pass for an earlier state. */
  private void removeBelow(String persistenceId, long sequence) {
    snapshots.removeBelow(persistenceId, sequence);
    for (long end = endOfStep(persistenceId, sequence);
        end > 0;
        end = endOfStep(persistenceId, sequence)) {
      Object[] values = {persistenceId, end};
      String events = "FROM event_journal WHERE persistence_id = ? AND sequence_number <= ?";
      database.write(
          sql ->
              sql.update(
                      "DELETE FROM event_tag WHERE event_id IN (SELECT ordering " + events + ")",
                      values)
                  + sql.update("DELETE " + events, values));
    }
  }

  /** The last event that the next transaction should remove, or 0 if none is left. */
  private long endOfStep(String persistenceId, long below) {
    List<Event> oldest =
        database.read(
            sql ->
                sql.query(
                    "SELECT sequence_number, LENGTH(event_payload) FROM event_journal WHERE persistence_id = ? AND sequence_number < ? ORDER BY sequence_number LIMIT ?",
                    row -> new Event(row.getLong(1), row.getLong(2)),
                    persistenceId,
                    below,
                    EVENTS_PER_TRANSACTION));
    long end = 0;
    long bytes = 0;
    for (int i = 0; i < oldest.size() && bytes < BYTES_PER_TRANSACTION; i++) {
      end = oldest.get(i).sequence();
      bytes += oldest.get(i).bytes();
    }
    return end;
  }
}
