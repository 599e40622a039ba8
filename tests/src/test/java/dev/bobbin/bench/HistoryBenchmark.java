package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.cluster.Databases;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.harness.Child;
import dev.bobbin.harness.Cluster;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.persistence.StoredFormat;
import dev.bobbin.persistence.StoredSerializer;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Replay;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Lists, replay, start-up and heap, with one ended application stored and with 100,000 copies of
 * it. Run by {@code scripts/bench-history}.
 */
public final class HistoryBenchmark {
  /** Every copy's number has six digits, so that its id can be replaced in the stored bytes. */
  private static final int FIRST = 100_000;

  private static final int COPIES = 100_000;
  private static final int STARTS = 3;
  private static final int CALLS = 21;

  private HistoryBenchmark() {}

  /** Takes an empty directory. The report goes to stderr. */
  public static void main(String[] arguments) throws Exception {
    Path root = Path.of(arguments[0]);
    try (Cluster cluster =
        new Cluster(root).set("yarn.timeline-service.app-collector.linger-period.ms", "1")) {
      cluster.up().stop();
      Path file = Databases.sqliteFile(cluster.data());
      try (Database database = Database.sqlite(file)) {
        database.write(sql -> sql.update("UPDATE cluster SET last_application = ?", FIRST - 1));
      }
      Child up = cluster.up();
      cluster.bobbin("run", "-n", "3", "--", "sleep", "2").assertSuccess();
      AppId app =
          AppId.parse(cluster.yarn().getApplications().get(0).getApplicationId().toString());
      Cluster.patiently()
          .until(() -> cluster.bobbin("replay", app.toString()).out().contains("CollectorClosed"));
      up.stop();
      report(cluster, app, 1);
      try (Database database = Database.sqlite(file)) {
        copy(database, app);
      }
      report(cluster, app, COPIES + 1);
    }
  }

  private static void report(Cluster cluster, AppId first, int stored) throws Exception {
    List<Double> starts = new ArrayList<>();
    Child up = null;
    for (int i = 0; i < STARTS; i++) {
      if (up != null) {
        up.stop();
      }
      long start = System.nanoTime();
      up = cluster.up();
      starts.add((System.nanoTime() - start) / 1e6);
    }
    String heap =
        cluster
            .start(
                List.of(
                    System.getProperty("java.home") + "/bin/jcmd",
                    String.valueOf(up.pid()),
                    "GC.class_histogram"),
                Map.of())
            .finish()
            .assertSuccess()
            .out()
            .strip();
    print(
        "%n%,d applications stored, %,d MB; load average %s"
            .formatted(
                stored,
                Files.size(Databases.sqliteFile(cluster.data())) >> 20,
                Files.readString(Path.of("/proc/loadavg")).substring(0, 4)));
    print("  start to ready        " + spread(starts));
    print(
        "  live heap             %d MB"
            .formatted(Long.parseLong(heap.substring(heap.lastIndexOf(' ') + 1)) >> 20));
    Random random = new Random(1);
    Supplier<AppId> any = () -> new AppId(first.cluster(), FIRST + random.nextInt(stored));
    time(
        cluster,
        "a page of the list",
        () -> "/api/v1/apps?before=" + new AppId(first.cluster(), any.get().number() + 1),
        "\"sleep\"");
    time(cluster, "a search with no hit", () -> "/api/v1/apps?search=nothing", "[]");
    time(cluster, "the counts", () -> "/ws/v1/cluster/metrics", "\"appsSubmitted\":" + stored);
    time(cluster, "a replay", () -> "/api/v1/replay/" + any.get() + "/steps", "CollectorForgotten");
    up.stop();
  }

  private static void time(Cluster cluster, String what, Supplier<String> target, String expected)
      throws IOException {
    String token = cluster.bearerToken();
    String web = cluster.conf().get(Endpoint.WEB.key());
    List<Double> times = new ArrayList<>();
    for (int i = 0; i <= CALLS; i++) {
      long start = System.nanoTime();
      String answer = HttpCall.of("GET", target.get(), token).sendTo(web).text();
      times.add((System.nanoTime() - start) / 1e6);
      assertThat(answer).contains(expected).doesNotContain("damaged");
    }
    print(
        "  %-21s %s; the first call %.0f ms"
            .formatted(what, spread(times.subList(1, times.size())), times.get(0)));
  }

  private static void copy(Database database, AppId app) {
    String copies =
        "WITH RECURSIVE copies(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM copies WHERE n < %d) "
            .formatted(FIRST + 1, FIRST + COPIES);
    UnaryOperator<String> renamed =
        column -> "replace(%s, '%d_%d', '%2$d_' || n)".formatted(column, app.cluster(), FIRST);
    String node = new JournalReader(database).tagged(app.toString()).get(0).persistenceId();
    History ofNode =
        DatabaseHistory.of(database, node.substring(node.indexOf('|') + 1)).orElseThrow();
    Snapshot nodeState =
        new Snapshot(0, Replay.until(ofNode, (step, event) -> false).states().get(node));
    database.write(
        sql -> {
          sql.update(
              "CREATE TEMP TABLE original AS SELECT * FROM event_journal WHERE persistence_id LIKE ? OR ordering IN (SELECT event_id FROM event_tag WHERE tag = ?)",
              "%_" + FIRST + "%",
              app.toString());
          String offset = "(n - %d) * 1000".formatted(FIRST);
          sql.update(
              copies
                  + "INSERT INTO event_journal SELECT ordering + %s, deleted, %s, sequence_number + IIF(persistence_id = ?, %1$s, 0), writer, write_timestamp, adapter_manifest, CAST(%s AS BLOB), event_ser_id, event_ser_manifest, NULL, NULL, NULL FROM copies CROSS JOIN original"
                      .formatted(
                          offset, renamed.apply("persistence_id"), renamed.apply("event_payload")),
              node);
          sql.update(
              copies
                  + "INSERT INTO event_tag SELECT event_id + %s, %s FROM copies CROSS JOIN event_tag WHERE tag = ?"
                      .formatted(offset, renamed.apply("tag")),
              app.toString());
          sql.update(
              copies
                  + "INSERT INTO applications SELECT n, version, retired, awake, state, user_name, queue, name, type, submitted_at, ended_at, CAST(%s AS BLOB), flow_name, n, has_timeline, over_at, tallies FROM copies CROSS JOIN applications"
                      .formatted(renamed.apply("summary")));
          // The node would have taken snapshots as its journal grew.
          sql.update(
              "INSERT INTO snapshot SELECT ?, MAX(sequence_number), MAX(write_timestamp), ?, ?, ?, NULL, NULL, NULL FROM event_journal WHERE persistence_id = ?",
              node,
              StoredSerializer.ID,
              StoredFormat.typeName(nodeState),
              StoredFormat.write(nodeState),
              node);
          return sql.update("UPDATE cluster SET last_application = ?", FIRST + COPIES);
        });
  }

  private static String spread(List<Double> millis) {
    List<Double> sorted = millis.stream().sorted().toList();
    return "median %.0f ms (%.0f to %.0f)"
        .formatted(sorted.get(sorted.size() / 2), sorted.get(0), sorted.get(sorted.size() - 1));
  }

  private static void print(String line) {
    System.err.println(line);
  }
}
