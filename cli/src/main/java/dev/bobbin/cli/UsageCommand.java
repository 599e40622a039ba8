package dev.bobbin.cli;

import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.history.UsageReport;
import dev.bobbin.history.Usages;
import dev.bobbin.history.Viewer;
import dev.bobbin.model.Words;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "usage",
    description = "Show what was granted and really used. Default: the last 30 days.")
final class UsageCommand implements Callable<Integer> {
  @Option(names = "--by", paramLabel = "user|queue|name|tag", description = "Default: user.")
  private UsageReport.By by = UsageReport.By.USER;

  @Mixin private PeriodOptions period = new PeriodOptions();

  @Option(names = "--csv", description = "Print the rows as CSV.")
  private boolean csv;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private HistorySource source = new HistorySource();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (csv && json) {
      throw new SetupException("Give --csv or --json, not both.");
    }
    long now = System.currentTimeMillis();
    long since = period.since(Usages.usualStart(Math.min(now, period.until())));
    UsageReport report =
        source.answer(
            (database, apps) ->
                new Usages(database, apps, Viewer.EVERYTHING, by)
                    .report(since, period.until(), now),
            "/api/v1/usage?by=%s&since=%d&until=%d".formatted(by, since, period.until()),
            UsageReport.class);
    System.out.print(json ? Json.format(report) : csv ? report.csv() : text(report));
    Screen screen = new Screen();
    if (report.since() < since || report.until() > period.until()) {
      screen.note(
          "Only daily totals are left of that time, so the period was widened to whole days in UTC.");
    }
    if (report.withheld()) {
      screen.note("Other users' applications are not yours to see, and are left out.");
    }
    return 0;
  }

  private static String text(UsageReport report) {
    String heading =
        "From %s to %s".formatted(Units.time(report.since()), Units.time(report.until()));
    if (report.rows().isEmpty()) {
      return heading
          + (report.withheld()
              ? ", nothing that you may see was used.\n"
              : ", nothing was used.\n");
    }
    Table table = new Table();
    table.row(
        report.by().name(),
        "APPS",
        "FAILED",
        "GB-HOURS",
        "USED",
        "VCORE-HOURS",
        "USED",
        "GPU-HOURS",
        "MEDIAN WAIT",
        "95% WAIT",
        "PREEMPTED GB-HOURS");
    report.rows().forEach(row -> add(table, row.key().isEmpty() ? "(none)" : row.key(), row));
    add(table, "(total)", report.total());
    Table wasters = new Table();
    wasters.row("WASTED GB-HOURS", "ID", "USER", "NAME");
    report
        .wasters()
        .forEach(
            app ->
                wasters.row(
                    hours(app.wastedGbHours()), app.id().toString(), app.user(), app.name()));
    double unmeasured = 1 - report.total().measuredGbHours() / report.total().gbHours();
    return heading
        + "\n\n"
        + table.format()
        + (unmeasured >= 0.05
            ? "\nUSED leaves out the %s of memory whose use was not measured.\n"
                .formatted(Units.percent((float) unmeasured))
            : "")
        + (report.wasters().isEmpty() ? "" : "\n" + wasters.format());
  }

  private static void add(Table table, String key, UsageReport.Row row) {
    boolean measured = row.measuredGbHours() > 0;
    table.row(
        key,
        String.valueOf(row.applications()),
        String.valueOf(row.failedApplications()),
        hours(row.gbHours()),
        measured ? hours(row.usedGbHours()) : "?",
        hours(row.vcoreHours()),
        measured ? hours(row.usedCoreHours()) : "?",
        hours(row.gpuHours()),
        row.medianWaitMs() < 0 ? "" : Words.duration(row.medianWaitMs()),
        row.p95WaitMs() < 0 ? "" : Words.duration(row.p95WaitMs()),
        hours(row.preemptedGbHours()));
  }

  private static String hours(double hours) {
    return hours == 0
        ? "0"
        : String.format(Locale.ROOT, hours < 1 ? "%.3f" : hours < 100 ? "%.1f" : "%,.0f", hours);
  }
}
