package dev.bobbin.persistence;

import dev.bobbin.entity.State;
import dev.bobbin.model.AppId;
import dev.bobbin.node.NodeManager;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.scheduler.Scheduler;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Removes the history that is older than the retention, which keeps the database bounded. */
public final class Retention {
  /** On SQLite the journal waits for each transaction, so they are kept short. */
  private static final int EVENTS_PER_TRANSACTION = 500;

  private final Database database;
  private final JournalReader journal;
  private final long cluster;

  public Retention(Database database, long cluster) {
    this.database = database;
    this.journal = new JournalReader(database);
    this.cluster = cluster;
  }

  public void removeBefore(long cutoff) {
    List<Integer> apps;
    do {
      apps =
          database.read(
              sql ->
                  sql.query(
                      "SELECT number FROM applications WHERE ended_at BETWEEN 1 AND ? AND awake = 0 LIMIT 100",
                      row -> row.getInt(1),
                      cutoff));
      apps.forEach(number -> removeApp(new AppId(cluster, number)));
    } while (!apps.isEmpty());
    Set<String> recorded =
        new NodeTable(database)
            .all().stream()
                .map(node -> JournalReader.persistenceId(NodeManager.TYPE, node))
                .collect(Collectors.toSet());
    for (String node : journal.journals(JournalReader.persistenceId(NodeManager.TYPE, ""))) {
      long[] last =
          database
              .read(
                  sql ->
                      sql.query(
                          "SELECT sequence_number, write_timestamp FROM event_journal WHERE persistence_id = ? ORDER BY sequence_number DESC LIMIT 1",
                          row -> new long[] {row.getLong(1), row.getLong(2)},
                          node))
              .stream()
              .findFirst()
              .orElse(new long[2]);
      if (!recorded.contains(node) && last[1] < cutoff) {
        removeBelow(node, last[0] + 1);
      } else {
        shorten(node, cutoff);
      }
    }
    shorten(JournalReader.persistenceId(Scheduler.TYPE, Scheduler.ID), cutoff);
  }

  /** The row goes last, so that a removal that is cut short is taken up again. */
  private void removeApp(AppId app) {
    new TimelineTables(database).remove(app.number());
    DatabaseHistory.journalsOf(journal, app).forEach(id -> removeBelow(id, Long.MAX_VALUE));
    database.write(
        sql ->
            sql.update("DELETE FROM application_tags WHERE number = ?", app.number())
                + sql.update("DELETE FROM log_uploads WHERE app = ?", app.number())
                + sql.update("DELETE FROM applications WHERE number = ?", app.number()));
  }

  /** An entity that never ends keeps its last snapshot before the cutoff, and all from there on. */
  private void shorten(String persistenceId, long cutoff) {
    long base =
        database
            .read(
                sql ->
                    sql.query(
                        "SELECT MAX(sequence_number) FROM snapshot WHERE persistence_id = ? AND created < ?",
                        row -> row.getLong(1),
                        persistenceId,
                        cutoff))
            .get(0);
    if (base > 0
        && journal.snapshot(persistenceId, base).filter(State.class::isInstance).isPresent()) {
      removeBelow(persistenceId, base);
    }
  }

  /** Oldest first, so that the rest of a half-removed journal cannot pass for an earlier state. */
  private void removeBelow(String persistenceId, long sequence) {
    database.write(
        sql ->
            sql.update(
                "DELETE FROM snapshot WHERE persistence_id = ? AND sequence_number < ?",
                persistenceId,
                sequence));
    String some =
        "SELECT ordering FROM event_journal WHERE persistence_id = ? AND sequence_number < ? ORDER BY sequence_number LIMIT "
            + EVENTS_PER_TRANSACTION;
    int removed;
    do {
      removed =
          database.write(
              sql -> {
                sql.update(
                    "DELETE FROM event_tag WHERE event_id IN (%s)".formatted(some),
                    persistenceId,
                    sequence);
                return sql.update(
                    "DELETE FROM event_journal WHERE ordering IN (%s)".formatted(some),
                    persistenceId,
                    sequence);
              });
    } while (removed == EVENTS_PER_TRANSACTION);
  }
}
