package dev.bobbin.cli.text;

import dev.bobbin.model.Words;
import dev.bobbin.whatif.Forecast;
import dev.bobbin.whatif.Question;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A what-if's answer as tables. */
public final class ForecastText {
  private ForecastText() {}

  public static String of(Forecast forecast, Question question) {
    List<String> parts = new ArrayList<>(List.of(heading(forecast, question)));
    if (question.app() == null) {
      parts.add(totals(forecast));
    }
    if (!forecast.jobs().isEmpty()) {
      parts.add(jobs(forecast.jobs()));
    }
    if (question.app() != null) {
      forecast.jobs().stream()
          .filter(job -> !job.note().isEmpty())
          .forEach(job -> parts.add(Printable.line(job.note()) + "\n"));
      return String.join("\n", parts);
    }
    if (!forecast.stuck().isEmpty()) {
      parts.add(notes("These never end:", forecast.stuck()));
    }
    if (forecast.blindCount() > 0) {
      parts.add(
          notes(
              "The forecast is blind for %s (*), such as:"
                  .formatted(Words.count(forecast.blindCount(), "application")),
              forecast.blind()));
    }
    return String.join("\n", parts);
  }

  private static String heading(Forecast forecast, Question question) {
    String nodes = Words.count(forecast.nodes(), "node");
    Long maxWait = question.maxWaitMs();
    String heading =
        "%sFrom %s to %s, on %s%s.\n"
            .formatted(
                question.app() != null
                    ? ""
                    : Words.count(forecast.all().applications(), "application") + ". ",
                Units.time(forecast.since()),
                Units.time(forecast.until()),
                nodes,
                maxWait != null || forecast.changedNodes() == forecast.nodes()
                    ? ""
                    : ", and changed on " + forecast.changedNodes());
    if (maxWait == null) {
      return heading;
    }
    return heading
        + (forecast.changedNodes() == 0
            ? "No number of nodes keeps the waits to %s. CHANGED is with the most that were tried.\n"
                .formatted(Words.duration(maxWait))
            : "The fewest that keep 95%% of the waits to %s: %s.\n"
                .formatted(Words.duration(maxWait), Words.count(forecast.changedNodes(), "node")));
  }

  private static String totals(Forecast forecast) {
    Table table = new Table();
    table.row("", "", "RECORDED", "UNCHANGED", forecast.all().changed() == null ? "" : "CHANGED");
    List<Forecast.Group> groups = new ArrayList<>(List.of(forecast.all()));
    groups.addAll(forecast.queues().size() > 1 ? forecast.queues() : List.of());
    for (Forecast.Group group : groups) {
      boolean all = group.queue().isEmpty();
      add(
          table,
          all ? "All" : "%s (%d)".formatted(group.queue(), group.applications()),
          "mean time",
          group,
          figures -> Words.duration(figures.meanTimeMs()));
      add(table, "", "mean wait", group, figures -> Words.duration(figures.meanWaitMs()));
      add(table, "", "95% wait", group, figures -> Words.duration(figures.p95WaitMs()));
      if (all) {
        add(table, "", "total time", group, figures -> Words.duration(figures.totalMs()));
        add(table, "", "memory held", group, figures -> Units.percent((float) figures.use()));
        add(table, "", "preempted", group, figures -> String.valueOf(figures.preempted()));
      }
      if (group.unchanged().neverEnd() > 0
          || (group.changed() != null && group.changed().neverEnd() > 0)) {
        add(table, "", "never end", group, figures -> String.valueOf(figures.neverEnd()));
      }
    }
    return table.format();
  }

  private static void add(
      Table table,
      String name,
      String measure,
      Forecast.Group group,
      Function<Forecast.Figures, String> value) {
    table.row(
        name,
        measure,
        value.apply(group.recorded()),
        value.apply(group.unchanged()),
        group.changed() == null ? "" : value.apply(group.changed()));
  }

  private static String jobs(List<Forecast.JobRow> jobs) {
    Table table = new Table();
    table.row("TIME (WAIT)", "RECORDED", "UNCHANGED", "CHANGED", "QUEUE", "NAME");
    jobs.forEach(
        job ->
            table.row(
                job.id() + (job.note().isEmpty() ? "" : " *"),
                time(job.recordedMs(), job.recordedWaitMs()),
                time(job.unchangedMs(), job.unchangedWaitMs()),
                time(job.changedMs(), job.changedWaitMs()),
                job.queue(),
                job.name()));
    return table.format();
  }

  private static String time(long ms, long waitMs) {
    return ms < 0 ? "never ends" : "%s (%s)".formatted(Words.duration(ms), Words.duration(waitMs));
  }

  private static String notes(String heading, List<Forecast.JobRow> jobs) {
    return heading
        + "\n"
        + jobs.stream()
            .map(job -> "  " + Printable.line(job.id() + ": " + job.note()) + "\n")
            .collect(Collectors.joining());
  }
}
