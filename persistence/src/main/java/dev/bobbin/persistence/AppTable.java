package dev.bobbin.persistence;

import dev.bobbin.app.AppView;
import dev.bobbin.model.AppId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Every application's latest published view: the source of lists, and of whom to wake. */
public final class AppTable {
  private static final String UPSERT =
      """
      INSERT INTO applications VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (number) DO UPDATE SET version = excluded.version, retired = excluded.retired,
        state = excluded.state, queue = excluded.queue, ended_at = excluded.ended_at, summary = excluded.summary
      WHERE applications.version < excluded.version""";

  private final Database database;
  private final long cluster;

  public AppTable(Database database, long cluster) {
    this.database = database;
    this.cluster = cluster;
  }

  /** A view older than the stored one changes nothing. */
  public void publish(Collection<AppView> views) {
    List<Object[]> rows =
        views.stream()
            .map(
                view ->
                    new Object[] {
                      view.id().number(),
                      view.version(),
                      view.retired() ? 1 : 0,
                      view.phase().name(),
                      view.submission().user(),
                      view.placement().queue(),
                      view.submission().name(),
                      view.submission().type().toLowerCase(Locale.ROOT),
                      view.submittedAt(),
                      view.outcome() == null ? 0L : view.outcome().at(),
                      StoredFormat.write(view)
                    })
            .toList();
    List<Object[]> tags =
        views.stream()
            .flatMap(
                view ->
                    view.submission().tags().stream()
                        .map(
                            tag -> new Object[] {tag.toLowerCase(Locale.ROOT), view.id().number()}))
            .toList();
    database.write(
        sql -> {
          sql.batch(UPSERT, rows);
          sql.batch("INSERT INTO application_tags VALUES (?, ?) ON CONFLICT DO NOTHING", tags);
          return rows.size();
        });
  }

  /** The applications that have work left. */
  public List<AppId> live() {
    return database.read(
        sql ->
            sql.query(
                "SELECT number FROM applications WHERE retired = 0",
                row -> new AppId(cluster, row.getInt(1))));
  }

  /** The matching applications that have work left, and the newest {@code maxRetired} others. */
  public List<AppView> list(AppFilter filter, int maxRetired) {
    List<Object> values = new ArrayList<>();
    String matching = "SELECT number, summary FROM applications WHERE " + filter.condition(values);
    values.addAll(List.copyOf(values));
    values.add(maxRetired);
    String statement =
        "%1$s AND retired = 0 UNION ALL SELECT * FROM (%1$s AND retired = 1 ORDER BY number DESC LIMIT ?) AS newest ORDER BY number DESC"
            .formatted(matching);
    return database.read(
        sql ->
            sql.query(
                statement,
                row -> StoredFormat.read(row.getBytes(2), AppView.class),
                values.toArray()));
  }
}
