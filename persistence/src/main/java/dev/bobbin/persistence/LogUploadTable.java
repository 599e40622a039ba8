package dev.bobbin.persistence;

import dev.bobbin.model.AppId;
import java.util.List;

/** What each node last said about aggregating an application's logs. */
public final class LogUploadTable {
  /** {@code status} is a name from YARN's LogAggregationStatus. */
  public record Upload(AppId app, String node, String status, String message) {}

  private final Database database;

  public LogUploadTable(Database database) {
    this.database = database;
  }

  /** Drops news of applications that are not stored. */
  public void record(List<Upload> uploads) {
    List<Object[]> rows =
        uploads.stream()
            .map(
                upload ->
                    new Object[] {
                      upload.node(),
                      upload.status(),
                      upload.message().replace("\0", ""),
                      upload.app().number(),
                      upload.app().cluster()
                    })
            .toList();
    database.write(
        sql -> {
          sql.batch(
              """
          INSERT INTO log_uploads SELECT number, ?, ?, ? FROM applications, cluster
          WHERE number = ? AND first_epoch = ?
          ON CONFLICT (app, node) DO UPDATE SET status = excluded.status, message = excluded.message""",
              rows);
          return rows.size();
        });
  }

  public List<Upload> of(AppId app) {
    return database.read(
        sql ->
            sql.query(
                "SELECT node, status, message FROM log_uploads WHERE app = ?",
                row -> new Upload(app, row.getString(1), row.getString(2), row.getString(3)),
                app.number()));
  }
}
