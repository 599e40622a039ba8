package dev.bobbin.persistence.timeline;

import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.AppRows;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The timeline's entities in SQL. */
public final class TimelineTables {
  /** On SQLite the journal waits for each transaction, so they are kept short. */
  private static final int ROWS_PER_TRANSACTION = 1000;

  private static final int SERIES_WEIGHT = 10;

  private static final String COLUMNS =
      "SELECT app, type, id, id_prefix, created_at, sub_app_user FROM timeline_entities WHERE ";
  private static final String UPSERT_ENTITY =
      """
      INSERT INTO timeline_entities VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (app, type, id) DO UPDATE SET
        id_prefix = CASE WHEN excluded.id_prefix <> 0 THEN excluded.id_prefix ELSE timeline_entities.id_prefix END,
        created_at = COALESCE(excluded.created_at, timeline_entities.created_at),
        sub_app_user = COALESCE(excluded.sub_app_user, timeline_entities.sub_app_user)""";
  private static final String UPSERT_CELL =
      """
      INSERT INTO timeline_cells VALUES (?, ?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (app, type, id, kind, name, at, detail) DO UPDATE SET value = excluded.value""";

  /** Which of each metric's values to read: the latest {@code limit} between two times. */
  public record Samples(int limit, long from, long to) {}

  /** Where a list starts, inclusive. */
  public record Position(long idPrefix, String id, int app) {
    public static final Position FIRST = new Position(Long.MIN_VALUE, "", 0);
  }

  /** The latest value of a metric that adds up, in one entity. */
  public record Contribution(String metric, String operation, long at, String value) {}

  private final Database database;

  public TimelineTables(Database database) {
    this.database = database;
  }

  /** Merges the entities into what is stored. It is safe to repeat, whole or in part. */
  public void write(List<StoredEntity> entities) {
    List<Object[]> heads = new ArrayList<>();
    List<Object[]> cells = new ArrayList<>();
    Map<List<Object>, List<Cell>> samples = new LinkedHashMap<>();
    for (StoredEntity entity : entities) {
      heads.add(
          new Object[] {
            entity.app(),
            entity.type(),
            entity.id(),
            entity.idPrefix(),
            entity.createdAt(),
            entity.subAppUser()
          });
      for (Cell cell : entity.cells()) {
        if (Series.holds(entity, cell)) {
          samples
              .computeIfAbsent(
                  List.of(
                      entity.app(),
                      entity.type(),
                      entity.id(),
                      Cell.Kind.SERIES.name(),
                      cell.name()),
                  unused -> new ArrayList<>())
              .add(cell);
          continue;
        }

        cells.add(
            new Object[] {
              entity.app(),
              entity.type(),
              entity.id(),
              cell.kind().name(),
              cell.name(),
              cell.at(),
              cell.detail(),
              cell.value()
            });
        if (cells.size() >= ROWS_PER_TRANSACTION) {
          flush(heads, cells, samples);
        }
      }
      if (heads.size() + SERIES_WEIGHT * samples.size() >= ROWS_PER_TRANSACTION) {
        flush(heads, cells, samples);
      }
    }
    flush(heads, cells, samples);
  }

  public List<String> types(int app) {
    return database.read(
        sql ->
            sql.query(
                "SELECT DISTINCT type FROM timeline_entities WHERE app = ? ORDER BY type",
                row -> row.getString(1),
                app));
  }

  /** These three give entities without their cells. */
  public Optional<StoredEntity> find(int app, String type, String id) {
    return heads("app = ? AND type = ? AND id = ?", app, type, id).stream().findFirst();
  }

  public List<StoredEntity> page(int app, String type, Position from, int limit) {
    return heads(
        "app = ? AND type = ? AND (id_prefix, id, app) >= (?, ?, ?) ORDER BY id_prefix, id LIMIT ?",
        app,
        type,
        from.idPrefix(),
        from.id(),
        from.app(),
        limit);
  }

  public List<StoredEntity> pageOfUser(String user, String type, Position from, int limit) {
    return heads(
        "sub_app_user = ? AND type = ? AND (id_prefix, id, app) >= (?, ?, ?) ORDER BY id_prefix, id, app LIMIT ?",
        user,
        type,
        from.idPrefix(),
        from.id(),
        from.app(),
        limit);
  }

  /** The entity with its cells of the given kinds. Within a name, the latest come first. */
  public StoredEntity withCells(StoredEntity entity, Set<Cell.Kind> kinds, Samples samples) {
    String select =
        "SELECT kind, name, at, detail, value FROM timeline_cells WHERE app = ? AND type = ? AND id = ? AND kind = ? ";
    Sql.RowReader<Cell> reader =
        row ->
            new Cell(
                Cell.Kind.valueOf(row.getString(1)),
                row.getString(2),
                row.getLong(3),
                row.getString(4),
                row.getString(5));
    return entity.with(
        database.read(
            sql -> {
              List<Cell> cells = new ArrayList<>();
              if (kinds.contains(Cell.Kind.METRIC)) {
                sql.query(
                        select,
                        row -> Series.parse(row.getString(5)).cells(row.getString(2), samples),
                        entity.app(),
                        entity.type(),
                        entity.id(),
                        Cell.Kind.SERIES.name())
                    .forEach(series -> series.forEach(cells::add));
              }
              for (Cell.Kind kind : kinds) {
                cells.addAll(
                    kind != Cell.Kind.METRIC
                        ? sql.query(
                            select + "ORDER BY name, at DESC, detail",
                            reader,
                            entity.app(),
                            entity.type(),
                            entity.id(),
                            kind.name())
                        : sql.query(
                            "SELECT * FROM ("
                                + select.replace(
                                    " FROM",
                                    ", ROW_NUMBER() OVER (PARTITION BY name ORDER BY at DESC) AS recency FROM")
                                + "AND at BETWEEN ? AND ?) AS samples WHERE recency <= ? ORDER BY name, at DESC",
                            reader,
                            entity.app(),
                            entity.type(),
                            entity.id(),
                            kind.name(),
                            samples.from(),
                            samples.to(),
                            samples.limit()));
              }
              // A container may have both: a series, and single values from before it.
              Map<String, Integer> counts = new HashMap<>();
              cells.removeIf(
                  cell ->
                      cell.kind() == Cell.Kind.METRIC
                          && counts.merge(cell.name(), 1, Integer::sum) > samples.limit());
              return cells;
            }));
  }

  public List<Contribution> contributions(int app) {
    List<Contribution> all = new ArrayList<>(ofSingleValues(app));
    all.addAll(
        database.read(
            sql ->
                sql.query(
                    """
       SELECT how.name, how.value, series.value FROM timeline_cells how JOIN timeline_cells series
         ON (series.app, series.type, series.id, series.kind, series.name) = (how.app, how.type, how.id, 'SERIES', how.name)
       WHERE how.app = ? AND how.kind = 'AGGREGATION'""",
                    row -> {
                      Cell latest =
                          Series.parse(row.getString(3))
                              .cells(
                                  row.getString(1), new Samples(1, Long.MIN_VALUE, Long.MAX_VALUE))
                              .findFirst()
                              .orElseThrow();
                      return new Contribution(
                          latest.name(), row.getString(2), latest.at(), latest.value());
                    },
                    app)));
    return all;
  }

  private List<Contribution> ofSingleValues(int app) {
    return database.read(
        sql ->
            sql.query(
                """
        SELECT how.name, how.value, latest.at, latest.value FROM timeline_cells how JOIN timeline_cells latest
          ON (latest.app, latest.type, latest.id, latest.kind, latest.name) = (how.app, how.type, how.id, 'METRIC', how.name)
          AND latest.at = (SELECT MAX(at) FROM timeline_cells
            WHERE app = how.app AND type = how.type AND id = how.id AND kind = 'METRIC' AND name = how.name)
        WHERE how.app = ? AND how.kind = 'AGGREGATION' AND NOT EXISTS (SELECT 1 FROM timeline_cells
                  WHERE (app, type, id, kind, name) = (how.app, how.type, how.id, 'SERIES', how.name))""",
                row ->
                    new Contribution(
                        row.getString(1), row.getString(2), row.getLong(3), row.getString(4)),
                app));
  }

  public boolean hasSamples(ContainerKey container) {
    return !database
        .read(
            sql ->
                sql.query(
                    "SELECT 1 FROM timeline_cells WHERE app = ? AND type = 'YARN_CONTAINER' AND id = ? AND kind = 'SERIES' LIMIT 1",
                    row -> 1,
                    container.attempt().app().number(),
                    container.toString()))
        .isEmpty();
  }

  /** What a container has used, by its samples so far. Null if it has none. */
  public @Nullable Use useOf(ContainerKey container) {
    Map<String, Long> figures = new HashMap<>();
    Object[] key = {container.attempt().app().number(), container.toString()};
    String cells =
        "FROM timeline_cells WHERE app = ? AND type = 'YARN_CONTAINER' AND id = ? AND name IN ('MEMORY', 'CPU') AND kind = ";
    database.read(
        sql -> {
          // Format 1 has a cell for each sample.
          sql.query(
              "SELECT name, MAX(CAST(value AS NUMERIC)), AVG(CAST(value AS NUMERIC)) "
                  + cells
                  + "'METRIC' GROUP BY name",
              row -> {
                figures.put(row.getString(1) + "_PEAK", Math.round(row.getDouble(2)));
                figures.put(row.getString(1) + "_MEAN", Math.round(row.getDouble(3)));
                return true;
              },
              key);
          sql.query(
                  "SELECT name, value " + cells + "'SERIES'",
                  row ->
                      Series.parse(row.getString(2))
                          .cells(row.getString(1), new Samples(0, Long.MIN_VALUE, Long.MAX_VALUE)),
                  key)
              .forEach(
                  series ->
                      series.forEach(
                          cell ->
                              figures.put(
                                  cell.name(), Math.round(Double.parseDouble(cell.value())))));
          return true;
        });
    return figures.isEmpty()
        ? null
        : new Use(
            figures.getOrDefault("MEMORY_PEAK", -1L) >> 10,
            figures.getOrDefault("MEMORY_MEAN", -1L) >> 10,
            figures.getOrDefault("CPU_PEAK", -1L),
            figures.getOrDefault("CPU_MEAN", -1L));
  }

  /** False once the retention has removed the application's data. */
  public boolean isKept(int app) {
    return database
        .read(
            sql ->
                sql.query(
                    "SELECT 1 FROM applications WHERE number = ? AND has_timeline = 0",
                    row -> 1,
                    app))
        .isEmpty();
  }

  public long offset(int app, int attempt) {
    return database
        .read(
            sql ->
                sql.query(
                    "SELECT sequence_number FROM timeline_offsets WHERE app = ? AND attempt = ?",
                    row -> row.getLong(1),
                    app,
                    attempt))
        .stream()
        .findFirst()
        .orElse(0L);
  }

  public void setOffset(int app, int attempt, long sequence) {
    database.write(
        sql ->
            sql.update(
                "INSERT INTO timeline_offsets VALUES (?, ?, ?) ON CONFLICT (app, attempt) DO UPDATE SET sequence_number = excluded.sequence_number",
                app,
                attempt,
                sequence));
  }

  /**
   * Removes the data of applications that ended before this time, and whose collectors have
   * stopped.
   */
  public void purge(long endedBefore) {
    List<Integer> apps;
    do {
      apps =
          database.read(
              sql ->
                  sql.query(
                      "SELECT number FROM applications WHERE has_timeline = 1 AND ended_at BETWEEN 1 AND ? AND awake = 0 LIMIT 100",
                      row -> row.getInt(1),
                      endedBefore));
      apps.forEach(app -> AppRows.removeTimeline(database, app));
    } while (!apps.isEmpty());
  }

  private List<StoredEntity> heads(String condition, Object... values) {
    return database.read(
        sql ->
            sql.query(
                COLUMNS + condition,
                row ->
                    new StoredEntity(
                        row.getInt(1),
                        row.getString(2),
                        row.getString(3),
                        row.getLong(4),
                        row.getObject(5) == null ? null : row.getLong(5),
                        row.getString(6),
                        List.of()),
                values));
  }

  private void flush(
      List<Object[]> heads, List<Object[]> cells, Map<List<Object>, List<Cell>> samples) {
    if (!heads.isEmpty() || !cells.isEmpty() || !samples.isEmpty()) {
      database.write(
          sql -> {
            sql.batch(UPSERT_ENTITY, heads);
            sql.batch(UPSERT_CELL, cells);
            // The entity's row is locked by now, so two managers cannot lose each other's samples.
            for (Map.Entry<List<Object>, List<Cell>> metric : samples.entrySet()) {
              Series series =
                  sql
                      .query(
                          "SELECT value FROM timeline_cells WHERE (app, type, id, kind, name) = (?, ?, ?, ?, ?)",
                          row -> Series.parse(row.getString(1)),
                          metric.getKey().toArray())
                      .stream()
                      .findFirst()
                      .orElse(new Series(List.of()));
              sql.update(
                  UPSERT_CELL,
                  Stream.concat(
                          metric.getKey().stream(),
                          Stream.of(0L, "", series.with(metric.getValue()).json()))
                      .toArray());
            }
            return heads.size();
          });
      heads.clear();
      cells.clear();
      samples.clear();
    }
  }
}
