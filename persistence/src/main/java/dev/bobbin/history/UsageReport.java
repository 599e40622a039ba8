package dev.bobbin.history;

import dev.bobbin.model.AppId;
import java.util.List;
import java.util.Locale;

/**
 * What was used in a period, as far as its reader may see.
 *
 * @param since with {@code until}, the period that was counted. It is wider than the one asked for
 *     if an edge lies in a day of which only the totals are left.
 * @param rows those with most memory granted first
 * @param total counts an application once, however many tags it has
 * @param withheld whether others' use was left out. If not, no rows means that there was none.
 * @param days memory by UTC day
 */
public record UsageReport(
    long since,
    long until,
    By by,
    List<Row> rows,
    Row total,
    boolean withheld,
    List<Waster> wasters,
    List<Day> days) {
  /** What the rows stand for. */
  public enum By {
    USER,
    QUEUE,
    NAME,
    TAG
  }

  /**
   * One group. Applications and their waits count where they ended, and a wait is -1 if none did.
   *
   * @param measuredGbHours the part of {@code gbHours} in containers whose use is known
   */
  public record Row(
      String key,
      long applications,
      long failedApplications,
      double gbHours,
      double usedGbHours,
      double measuredGbHours,
      double vcoreHours,
      double usedCoreHours,
      double gpuHours,
      long medianWaitMs,
      long p95WaitMs,
      long failedContainers,
      long preemptedContainers,
      double preemptedGbHours) {
    static Row of(String key, Tally.Sum sum) {
      Tally all = sum.total;
      return new Row(
          key,
          all.applications,
          all.failedApplications,
          gbHoursOf(all.mbSeconds),
          gbHoursOf(all.usedMbSeconds),
          gbHoursOf(all.measuredMbSeconds),
          all.vcoreSeconds / 3600,
          all.usedCoreSeconds / 3600,
          all.gpuSeconds / 3600,
          sum.waitAt(0.5),
          sum.waitAt(0.95),
          all.failedContainers,
          all.preemptedContainers,
          gbHoursOf(all.preemptedMbSeconds));
    }
  }

  /** An application, with the memory that it held and did not use. */
  public record Waster(AppId id, String name, String user, double wastedGbHours) {}

  public record Day(long at, double gbHours, double usedGbHours) {}

  static double gbHoursOf(double mbSeconds) {
    return mbSeconds / 1024 / 3600;
  }

  /**
   * The rows, with a key that a spreadsheet could take for a formula, a number or a date marked as
   * text.
   */
  public String csv() {
    StringBuilder text =
        new StringBuilder(by.name().toLowerCase(Locale.ROOT))
            .append(
                ",applications,failed_applications,gb_hours,used_gb_hours,measured_gb_hours,vcore_hours,used_core_hours,gpu_hours,median_wait_ms,p95_wait_ms,failed_containers,preempted_containers,preempted_gb_hours\r\n");
    for (Row row : rows) {
      boolean plain =
          row.key().matches("(?s)|\\p{L}.*")
              && !row.key()
                  .matches(
                      "(?i)true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\W*\\d[\\d\\W]*");
      text.append('"')
          .append(plain ? "" : "'")
          .append(row.key().replace("\"", "\"\""))
          .append(
              String.format(
                  Locale.ROOT,
                  "\",%d,%d,%.6f,%.6f,%.6f,%.6f,%.6f,%.6f,%s,%s,%d,%d,%.6f\r\n",
                  row.applications(),
                  row.failedApplications(),
                  row.gbHours(),
                  row.usedGbHours(),
                  row.measuredGbHours(),
                  row.vcoreHours(),
                  row.usedCoreHours(),
                  row.gpuHours(),
                  row.medianWaitMs() < 0 ? "" : row.medianWaitMs(),
                  row.p95WaitMs() < 0 ? "" : row.p95WaitMs(),
                  row.failedContainers(),
                  row.preemptedContainers(),
                  row.preemptedGbHours()));
    }
    return text.toString();
  }
}
