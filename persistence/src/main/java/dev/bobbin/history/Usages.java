package dev.bobbin.history;

import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.Sql;
import dev.bobbin.persistence.StoredFormat;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes one {@link UsageReport}. Whole days come from the totals, and parts of a day from the
 * applications' own tallies. A journal is read only for an application that crosses an edge, or is
 * not in the totals yet.
 */
public final class Usages {
  private static final int MAX_ROWS = 200_000;
  private static final int USUAL_DAYS = 30;

  private record Window(long from, long to) {}

  private record Owner(String user, String queue, String viewers) {}

  private final Database database;
  private final AppTable apps;
  private final Viewer viewer;
  private final UsageReport.By by;
  private final Map<Owner, Boolean> visible = new HashMap<>();
  private final Map<String, Tally.Sum> rows = new HashMap<>();
  private final Tally.Sum total = new Tally.Sum();
  private final Map<Long, UsageReport.Day> days = new TreeMap<>();
  private final Map<Integer, UsageReport.Waster> partWasters = new HashMap<>();
  private final PriorityQueue<UsageReport.Waster> wholeWasters =
      new PriorityQueue<>(Comparator.comparingDouble(UsageReport.Waster::wastedGbHours));
  private final Map<Window, List<Integer>> toWalk = new LinkedHashMap<>();
  private boolean withheld;

  public Usages(Database database, AppTable apps, Viewer viewer, UsageReport.By by) {
    this.database = database;
    this.apps = apps;
    this.viewer = viewer;
    this.by = by;
  }

  /** Where a period starts if nobody says. */
  public static long usualStart(long until) {
    return Math.max(0, Bill.dayOf(until) - USUAL_DAYS) * Bill.DAY_MS;
  }

  /** An application without tags is under the empty one. */
  static List<String> tagsOf(Bill.Entry entry) {
    return entry.tags().isEmpty() ? List.of("") : entry.tags();
  }

  /**
   * From {@code since} up to, and without, {@code until}. Throws {@link IllegalArgumentException}
   * for an empty period, or too many rows.
   */
  public UsageReport report(long since, long until, long now) {
    if (since >= Math.min(until, now)) {
      throw new IllegalArgumentException("The period must start before it ends, and before now.");
    }
    Window period =
        database.readAtOnce(
            sql -> read(sql, since, until >= now ? (Bill.dayOf(now) + 1) * Bill.DAY_MS : until));
    toWalk.forEach(
        (window, numbers) ->
            apps.numbered(numbers)
                .forEach(
                    app -> {
                      // One that has never had a container has used nothing.
                      if (app.outcome() != null
                          || app.attemptCount() > 1
                          || app.submission().unmanaged()
                          || app.attempts().stream()
                              .anyMatch(attempt -> attempt.master() != null)) {
                        Bill bill = new Bill(window.from(), window.to());
                        Walk.through(database, app, now, bill);
                        Bill.Entry entry = bill.close(app);
                        entry.days().forEach((day, tally) -> add(entry, day, tally, false));
                      }
                    }));
    return new UsageReport(
        period.from(),
        Math.min(now, period.to()),
        by,
        rows.entrySet().stream()
            .map(row -> UsageReport.Row.of(row.getKey(), row.getValue()))
            .sorted(
                Comparator.<UsageReport.Row>comparingDouble(row -> -row.gbHours())
                    .thenComparing(UsageReport.Row::key))
            .toList(),
        UsageReport.Row.of("", total),
        withheld,
        Stream.concat(partWasters.values().stream(), wholeWasters.stream())
            .sorted(
                Comparator.<UsageReport.Waster>comparingDouble(app -> -app.wastedGbHours())
                    .thenComparing(UsageReport.Waster::id))
            .limit(Tally.MOST_WASTEFUL)
            .toList(),
        List.copyOf(days.values()));
  }

  private Window read(Sql sql, long since, long until) throws SQLException {
    long horizon = UsageTotals.horizon(sql);
    long from = since > horizon ? since : Bill.dayOf(since) * Bill.DAY_MS;
    long to =
        Math.max(from, Bill.dayOf(until) * Bill.DAY_MS) > horizon || horizon == 0
            ? until
            : Bill.dayOf(until + Bill.DAY_MS - 1) * Bill.DAY_MS;
    long firstWhole = Bill.dayOf(from + Bill.DAY_MS - 1);
    long afterWhole = Bill.dayOf(to);
    readDays(sql, "all", firstWhole, afterWhole);
    if (by == UsageReport.By.NAME || by == UsageReport.By.TAG) {
      readDays(sql, by.name().toLowerCase(Locale.ROOT), firstWhole, afterWhole);
    }
    readPart(sql, new Window(from, Math.min(to, firstWhole * Bill.DAY_MS)));
    if (firstWhole <= afterWhole) {
      readPart(sql, new Window(afterWhole * Bill.DAY_MS, to));
    }
    Window period = new Window(from, to);
    sql.scan(
        "SELECT number FROM applications WHERE over_at = 0 AND submitted_at < ?",
        row -> walkLater(period, row.getInt(1)),
        to);
    return period;
  }

  private void readDays(Sql sql, String facet, long first, long after) throws SQLException {
    sql.scan(
        "SELECT user_name, queue, viewers, label, day, tally FROM usage_days WHERE facet = ? AND day >= ? AND day < ?",
        row -> {
          Owner owner = new Owner(row.getString(1), row.getString(2), row.getString(3));
          if (mayView(owner)) {
            Tally tally = StoredFormat.read(row.getBytes(6), Tally.class);
            if (facet.equals("all")) {
              addToTotal(owner, row.getLong(5), tally, true);
            } else {
              addToRow(row.getString(4), tally);
            }
          }
        },
        facet,
        first,
        after);
  }

  /** The window lies within one day. */
  private void readPart(Sql sql, Window window) throws SQLException {
    if (window.from() >= window.to()) {
      return;
    }
    long day = Bill.dayOf(window.from());
    sql.scan(
        "SELECT number, submitted_at, over_at, tallies FROM applications WHERE over_at >= ? AND submitted_at < ?",
        row -> {
          if (Math.max(row.getLong(2), day * Bill.DAY_MS) < window.from()
              || Math.min(row.getLong(3), (day + 1) * Bill.DAY_MS - 1) >= window.to()) {
            walkLater(window, row.getInt(1));
            return;
          }
          Bill.Entry entry = StoredFormat.read(row.getBytes(4), Bill.Entry.class);
          Optional.ofNullable(entry.days().get(day))
              .ifPresent(tally -> add(entry, day, tally, true));
        },
        Math.max(1, window.from()),
        window.to());
  }

  private void walkLater(Window window, int app) {
    toWalk.computeIfAbsent(window, unused -> new ArrayList<>()).add(app);
  }

  private void add(Bill.Entry entry, long day, Tally tally, boolean stored) {
    Owner owner = new Owner(entry.user(), entry.queue(), entry.viewers().toString());
    if (mayView(owner)) {
      addToTotal(owner, day, tally, stored);
      (by == UsageReport.By.NAME
              ? List.of(entry.name())
              : by == UsageReport.By.TAG ? tagsOf(entry) : List.<String>of())
          .forEach(key -> addToRow(key, tally));
    }
  }

  /** {@code stored}: the tally was made of the application's whole life, and not of a window. */
  private void addToTotal(Owner owner, long day, Tally tally, boolean stored) {
    total.add(tally, false);
    days.merge(
        day,
        new UsageReport.Day(
            day * Bill.DAY_MS,
            UsageReport.gbHoursOf(tally.mbSeconds),
            UsageReport.gbHoursOf(tally.usedMbSeconds)),
        (a, b) ->
            new UsageReport.Day(
                a.at(), a.gbHours() + b.gbHours(), a.usedGbHours() + b.usedGbHours()));
    if (by == UsageReport.By.USER || by == UsageReport.By.QUEUE) {
      addToRow(by == UsageReport.By.USER ? owner.user() : owner.queue(), tally);
    }
    for (Tally.Waste waste : tally.wastes) {
      UsageReport.Waster app =
          new UsageReport.Waster(
              new AppId(apps.cluster(), waste.app()),
              waste.name(),
              owner.user(),
              UsageReport.gbHoursOf(waste.mbSeconds()));
      if (stored && waste.whole()) {
        wholeWasters.add(app);
        if (wholeWasters.size() > Tally.MOST_WASTEFUL) {
          wholeWasters.remove();
        }
      } else {
        partWasters.merge(
            waste.app(),
            app,
            (a, b) ->
                new UsageReport.Waster(
                    a.id(), a.name(), a.user(), a.wastedGbHours() + b.wastedGbHours()));
      }
    }
  }

  private void addToRow(String key, Tally tally) {
    rows.computeIfAbsent(key, unused -> new Tally.Sum()).add(tally, false);
    if (rows.size() > MAX_ROWS) {
      throw new IllegalArgumentException(
          "The report would have more than %d rows. Choose a shorter period, or group by user or queue."
              .formatted(MAX_ROWS));
    }
  }

  private boolean mayView(Owner owner) {
    boolean allowed =
        visible.computeIfAbsent(
            owner,
            unused -> viewer.mayView(owner.user(), owner.queue(), Acl.parse(owner.viewers())));
    withheld |= !allowed;
    return allowed;
  }
}
