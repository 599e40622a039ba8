package dev.bobbin.persistence;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.bobbin.model.AppId;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Flow;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Every application's latest published view: the source of lists, and of whom to wake. */
public final class AppTable {
  private static final String UPSERT =
      """
      INSERT INTO applications VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 0, NULL)
      ON CONFLICT (number) DO UPDATE SET version = excluded.version, retired = excluded.retired, awake = excluded.awake,
        state = excluded.state, queue = excluded.queue, ended_at = excluded.ended_at, summary = excluded.summary
      WHERE applications.version < excluded.version""";

  /** The bytes of the summaries that are kept decoded. */
  private static final long CACHED_BYTES = Runtime.getRuntime().maxMemory() / 128;

  private static final int FETCHED_AT_ONCE = 500;

  private record Decoded(AppView view, int bytes) {}

  private record Listed(int number, long version) {}

  private final Cache<Integer, Decoded> decoded =
      CacheBuilder.newBuilder()
          .maximumWeight(CACHED_BYTES)
          .<Integer, Decoded>weigher((number, entry) -> entry.bytes())
          .expireAfterAccess(Duration.ofMinutes(10))
          .build();
  private final Database database;
  private final long cluster;

  public AppTable(Database database, long cluster) {
    this.database = database;
    this.cluster = cluster;
  }

  public long cluster() {
    return cluster;
  }

  /** A view older than the stored one changes nothing. */
  public void publish(Collection<AppView> views) {
    List<Object[]> rows =
        views.stream()
            .map(
                view -> {
                  Flow flow = Flow.of(view);
                  return new Object[] {
                    view.id().number(),
                    view.version(),
                    view.retired() ? 1 : 0,
                    view.retired() && !view.collecting() ? 0 : 1,
                    view.phase().name(),
                    view.submission().user(),
                    view.placement().queue(),
                    view.submission().name(),
                    view.submission().type().toLowerCase(Locale.ROOT),
                    view.submittedAt(),
                    view.outcome() == null ? 0L : view.outcome().at(),
                    StoredFormat.write(view),
                    flow.name(),
                    flow.run()
                  };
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

  /** Has every state. */
  public Map<AppPhase, Long> countByState(AppFilter filter) {
    List<Object> values = new ArrayList<>();
    String condition = filter.condition(values);
    Map<AppPhase, Long> counts = new EnumMap<>(AppPhase.class);
    Arrays.stream(AppPhase.values()).forEach(phase -> counts.put(phase, 0L));
    database
        .read(
            sql ->
                sql.query(
                    "SELECT state, COUNT(*) FROM applications WHERE "
                        + condition
                        + " GROUP BY state",
                    row -> Map.entry(AppPhase.valueOf(row.getString(1)), row.getLong(2)),
                    values.toArray()))
        .forEach(count -> counts.put(count.getKey(), count.getValue()));
    return counts;
  }

  /** How many applications of one user in one queue are in one state. */
  public record QueueCount(String queue, AppPhase state, long count, String user) {}

  public List<QueueCount> countByQueue() {
    return database.read(
        sql ->
            sql.query(
                "SELECT queue, state, COUNT(*), user_name FROM applications GROUP BY queue, state, user_name",
                row ->
                    new QueueCount(
                        row.getString(1),
                        AppPhase.valueOf(row.getString(2)),
                        row.getLong(3),
                        row.getString(4))));
  }

  /** Whether any application has containers, or may yet get some. */
  public boolean hasLive() {
    return !database
        .read(
            sql ->
                sql.query(
                    "SELECT number FROM applications WHERE retired = 0 LIMIT 1",
                    row -> row.getInt(1)))
        .isEmpty();
  }

  /** The applications whose actors have work left. */
  public List<AppId> awake() {
    return awake(false);
  }

  /** The applications of which only the collector has work left. */
  public List<AppId> collecting() {
    return awake(true);
  }

  private List<AppId> awake(boolean retired) {
    // The sum keeps the planner from the index on "retired", which most rows match.
    return database.read(
        sql ->
            sql.query(
                "SELECT number FROM applications WHERE awake = 1 AND retired + 0 = ?",
                row -> new AppId(cluster, row.getInt(1)),
                retired ? 1 : 0));
  }

  /** One page of the applications that have timeline data, newest first, below a number. */
  public List<AppView> withTimeline(int below, int limit) {
    return views(
        "SELECT summary FROM applications WHERE has_timeline = 1 AND number < ? ORDER BY number DESC LIMIT ?",
        below,
        limit);
  }

  /** One page of a flow's applications: the latest run first, starting below a run and number. */
  public List<AppView> inFlow(String user, String flow, long belowRun, int belowNumber, int limit) {
    return views(
        """
      SELECT summary FROM applications WHERE user_name = ? AND flow_name = ? AND has_timeline = 1
      AND (flow_run, number) < (?, ?) ORDER BY flow_run DESC, number DESC LIMIT ?""",
        user,
        flow,
        belowRun,
        belowNumber,
        limit);
  }

  /**
   * Those that were alive at some time of a period, by number. One whose use is not yet in the
   * totals may have ended earlier.
   */
  public Stream<AppView> during(long from, long to) {
    List<Integer> numbers =
        new ArrayList<>(
            database.read(
                sql ->
                    sql.query(
                        "SELECT number FROM applications WHERE (over_at = 0 OR over_at >= ?) AND submitted_at <= ?",
                        row -> row.getInt(1),
                        from,
                        to)));
    Collections.sort(numbers);
    return numbered(numbers);
  }

  /** By number, and read a few at a time. */
  public Stream<AppView> numbered(List<Integer> numbers) {
    return Lists.partition(numbers, FETCHED_AT_ONCE).stream()
        .flatMap(
            some ->
                views(
                    "SELECT summary FROM applications WHERE number IN "
                        + Sql.placeholders(some)
                        + " ORDER BY number",
                    some.toArray())
                    .stream());
  }

  /** The latest earlier runs under an application's name and user whose masters unregistered. */
  public List<AppView> earlierRuns(AppView app, int limit) {
    return views(
        "SELECT summary FROM applications WHERE user_name = ? AND name = ? AND number < ? AND state = 'FINISHED' ORDER BY number DESC LIMIT ?",
        app.submission().user(),
        app.submission().name(),
        app.id().number(),
        limit);
  }

  public Optional<AppView> find(AppId id) {
    return id.cluster() != cluster
        ? Optional.empty()
        : views("SELECT summary FROM applications WHERE number = ?", id.number()).stream()
            .findFirst();
  }

  /**
   * Newest first, below a number. {@code search} is a part of the name, the user or the id, or a
   * whole tag.
   */
  public List<AppView> page(AppFilter filter, String search, int below, int limit) {
    List<Object> values = new ArrayList<>(List.of(below));
    String condition = filter.condition(values);
    String word = search.strip().toLowerCase(Locale.ROOT).replace("\0", "");
    if (!word.isEmpty()) {
      condition +=
          " AND (LOWER(name) LIKE ? ESCAPE '!' OR LOWER(user_name) LIKE ? ESCAPE '!' OR name LIKE ? ESCAPE '!' OR number = ? OR number IN (SELECT number FROM application_tags WHERE tag = ?))";
      UnaryOperator<String> anywhere = text -> "%" + text.replaceAll("[!%_]", "!$0") + "%";
      String number = word.replaceFirst("^application_" + cluster + "_", "");
      // SQLite folds the case of ASCII alone, so the name is also tried as typed.
      values.addAll(
          List.of(
              anywhere.apply(word),
              anywhere.apply(word),
              anywhere.apply(search.strip().replace("\0", "")),
              number.matches("\\d{1,9}") ? Integer.parseInt(number) : -1,
              word));
    }
    values.add(limit);
    return summaries(
        "SELECT number, version FROM applications WHERE number < ? AND "
            + condition
            + " ORDER BY number DESC LIMIT ?",
        values.toArray());
  }

  private static Decoded decode(byte[] bytes) throws SQLException {
    return new Decoded(StoredFormat.read(bytes, AppView.class), bytes.length);
  }

  private List<AppView> views(String statement, Object... values) {
    return database.read(
        sql ->
            sql.query(statement, row -> StoredFormat.read(row.getBytes(1), AppView.class), values));
  }

  /**
   * Of the matching applications that have work left and the newest {@code maxRetired} others, the
   * newest {@code limit}.
   */
  public List<AppView> list(AppFilter filter, int maxRetired, long limit) {
    List<Object> values = new ArrayList<>();
    String newest =
        "SELECT number, version FROM applications WHERE "
            + filter.condition(values)
            + " AND retired = %d ORDER BY number DESC LIMIT %d";
    values.addAll(List.copyOf(values));
    return summaries(
        "SELECT * FROM (%s) AS live UNION ALL SELECT * FROM (%s) AS ended ORDER BY number DESC LIMIT %d"
            .formatted(
                newest.formatted(0, limit),
                newest.formatted(1, filter.isOnlyLive() ? 0 : Math.min(limit, maxRetired)),
                limit),
        values.toArray());
  }

  /** Reads and decodes only those that have changed since they were last listed. */
  private List<AppView> summaries(String statement, Object... values) {
    List<Listed> rows =
        database.read(
            sql -> sql.query(statement, row -> new Listed(row.getInt(1), row.getLong(2)), values));
    Map<Integer, AppView> views = Maps.newHashMapWithExpectedSize(rows.size());
    List<Integer> missing = new ArrayList<>();
    for (Listed row : rows) {
      Decoded known = decoded.getIfPresent(row.number());
      if (known != null && known.view().version() >= row.version()) {
        views.put(row.number(), known.view());
      } else {
        missing.add(row.number());
      }
    }
    for (List<Integer> some : Lists.partition(missing, FETCHED_AT_ONCE)) {
      for (Decoded entry :
          database.read(
              sql ->
                  sql.query(
                      "SELECT summary FROM applications WHERE number IN " + Sql.placeholders(some),
                      row -> decode(row.getBytes(1)),
                      some.toArray()))) {
        AppView view = entry.view();
        views.put(view.id().number(), view);
        decoded.put(view.id().number(), entry);
      }
    }
    return rows.stream().map(row -> views.get(row.number())).filter(Objects::nonNull).toList();
  }
}
