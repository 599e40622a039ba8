package dev.bobbin.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.history.UsageReport.By;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.persistence.Retention;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UsageTest {
  private static final int HOUR = 3600;
  private static final int DAY = 24 * HOUR;

  private Past past;

  @BeforeEach
  void open(@TempDir Path directory) {
    past = new Past(directory);
  }

  @AfterEach
  void close() {
    past.close();
  }

  @Test
  void aJobThatSpansMidnightOrAnEdgeIsSplitExactlyBeforeAndAfterItIsInTheTotals() {
    past.unmanaged("ann", "long", "root.a", 20 * HOUR)
        .ask(20 * HOUR, 1, 4)
        .grant(21 * HOUR, "h1", 1)
        .exit(DAY + 7 * HOUR, 1, 0, "", Past.use(2048, 1024))
        .succeed(DAY + 7 * HOUR);

    for (int round = 0; round < 2; round++) {
      assertThat(total(0, 2 * DAY))
          .isEqualTo(
              new UsageReport.Row("", 1, 0, 40, 10, 40, 10, 5, 0, 3_600_000, 3_600_000, 0, 0, 0));
      assertThat(total(0, DAY))
          .isEqualTo(new UsageReport.Row("", 0, 0, 12, 3, 12, 3, 1.5, 0, -1, -1, 0, 0, 0));
      assertThat(total(23 * HOUR, DAY + 2 * HOUR).gbHours()).isEqualTo(12);
      assertThat(total(DAY + HOUR, DAY + 1.5 * HOUR).gbHours()).isEqualTo(2);
      assertThat(report(By.USER, 0, 2 * DAY, Viewer.EVERYTHING).wasters())
          .extracting(UsageReport.Waster::wastedGbHours)
          .containsExactly(30.0);
      new UsageTotals(past.database, past.apps).catchUp();
    }
  }

  @Test
  void groupsHaveTheirWaitsFailuresAndPreemptedWork() {
    for (int i = 1; i <= 20; i++) {
      past.unmanaged("ann", "n" + i % 2, "root.a", 0, "x", "y")
          .ask(0, 1, 1)
          .grant(i, "h1", 1)
          .done(i + HOUR, 1)
          .succeed(2 * HOUR);
    }
    past.unmanaged("bob", "n0", "root.b", 0)
        .ask(0, 2, 2)
        .grant(0, "h1", 2)
        .exit(HOUR, 1, Exit.PREEMPTED, "", null)
        .exit(HOUR, 2, 1, "", null)
        .end(HOUR, Outcome.FinalStatus.FAILED, "")
        .publish();
    new UsageTotals(past.database, past.apps).catchUp();

    assertThat(report(By.QUEUE, 0, DAY, Viewer.EVERYTHING).rows())
        .containsExactly(
            new UsageReport.Row("root.a", 20, 0, 20, 0, 0, 20, 0, 0, 10_000, 19_000, 0, 0, 0),
            new UsageReport.Row("root.b", 1, 1, 4, 0, 0, 2, 0, 0, 0, 0, 1, 1, 2));
    assertThat(report(By.NAME, 0, DAY, Viewer.EVERYTHING).rows())
        .extracting(UsageReport.Row::key, UsageReport.Row::gbHours)
        .containsExactly(tuple("n0", 14.0), tuple("n1", 10.0));
    UsageReport tags = report(By.TAG, 0, 3 * HOUR, Viewer.EVERYTHING);
    assertThat(tags.rows())
        .extracting(UsageReport.Row::key, UsageReport.Row::gbHours)
        .containsExactly(tuple("x", 20.0), tuple("y", 20.0), tuple("", 4.0));
    assertThat(tags.total().gbHours()).isEqualTo(24);
  }

  @Test
  void resizesAndHandoversAreChargedAsTheAttemptsChargeThem() {
    Past.App app = past.unmanaged("ann", "n", "root.a", 0).ask(0, 1, 4).grant(0, "h1", 1);
    Grant smaller =
        new Grant(
            new RequestKey(1, 0),
            Ask.ANY,
            Locality.ANY,
            Past.gb(2),
            "",
            NodeId.parse("h1:1"),
            "/r",
            2);
    app.event(
            HOUR,
            new AttemptEvent.ContainerResized(
                new Allocation(app.id.attempt(1).container(1), smaller, false, 1), false))
        .retry(2 * HOUR, 3 * HOUR)
        .done(4 * HOUR, 1)
        .succeed(4 * HOUR);

    assertThat(total(0, DAY).gbHours()).isEqualTo(4 + 2 + 2);
  }

  @Test
  void anyPeriodEqualsTheSumOverItsContainers() {
    Random random = new Random(15);
    List<int[]> spans = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      int from = random.nextInt(4 * DAY);
      int to = from + random.nextInt(i % 4 == 0 ? 2 * DAY : HOUR);
      spans.add(new int[] {from, to});
      past.unmanaged("u" + i % 3, "n", "root.a", from)
          .ask(from, 1, 1)
          .grant(from, "h1", 1)
          .done(to, 1)
          .succeed(to);
      if (i == 30) {
        new UsageTotals(past.database, past.apps).catchUp();
      }
    }
    for (int i = 0; i < 40; i++) {
      int since = random.nextInt(5 * DAY);
      int until = since + 1 + random.nextInt(i % 2 == 0 ? 3 * DAY : 6 * HOUR);
      UsageReport.Row total = total(since, until);
      assertThat(total.gbHours() * HOUR)
          .as("%d to %d", since, until)
          .isCloseTo(
              spans.stream()
                  .mapToInt(
                      span -> Math.max(0, Math.min(until, span[1]) - Math.max(since, span[0])))
                  .sum(),
              within(1e-6));
      assertThat(total.applications())
          .isEqualTo(spans.stream().filter(span -> span[1] >= since && span[1] < until).count());
    }
  }

  @Test
  void dailyTotalsOutliveTheHistoryWhichStaysUntilItIsInThem() {
    AppView app =
        past.unmanaged("ann", "n", "root.a", 0)
            .ask(0, 1, 1)
            .grant(HOUR, "h1", 1)
            .done(5 * HOUR, 1)
            .succeed(5 * HOUR);
    Retention retention = new Retention(past.database, Past.START);
    retention.removeBefore(Past.NOW);
    assertThat(past.apps.find(app.id())).isPresent();
    new UsageTotals(past.database, past.apps).catchUp();
    retention.removeBefore(Past.NOW);
    assertThat(past.apps.find(app.id())).isEmpty();

    UsageReport report = report(By.USER, 2 * HOUR, 3 * HOUR, Viewer.EVERYTHING);
    assertThat(List.of(report.since(), report.until())).containsExactly(Past.at(0), Past.at(DAY));
    assertThat(report.total().gbHours()).isEqualTo(4);
  }

  @Test
  void noneIsToldFromNotYoursToSee() {
    past.unmanaged("ann", "n", "root.a", 0)
        .ask(0, 1, 1)
        .grant(0, "h1", 1)
        .done(HOUR, 1)
        .succeed(HOUR);
    new UsageTotals(past.database, past.apps).catchUp();
    Viewer bob = (user, queue, viewers) -> user.equals("bob");

    assertThat(report(By.NAME, 0, DAY, bob))
        .extracting(UsageReport::rows, UsageReport::withheld)
        .containsExactly(List.of(), true);
    assertThat(report(By.NAME, DAY, 2 * DAY, bob))
        .extracting(UsageReport::rows, UsageReport::withheld)
        .containsExactly(List.of(), false);
  }

  @Test
  void namesStayTextInASpreadsheet() {
    List.of("=1+1", "007", "a,\"b\"", "Jan 5", "true")
        .forEach(name -> past.unmanaged("ann", name, "root.a", 0).succeed(1));

    assertThat(
            report(By.NAME, 0, DAY, Viewer.EVERYTHING)
                .csv()
                .lines()
                .skip(1)
                .map(line -> line.substring(0, line.lastIndexOf('"') + 1)))
        .containsExactly("\"'007\"", "\"'=1+1\"", "\"'Jan 5\"", "\"a,\"\"b\"\"\"", "\"'true\"");
  }

  private UsageReport.Row total(double since, double until) {
    return report(By.USER, since, until, Viewer.EVERYTHING).total();
  }

  private UsageReport report(By by, double since, double until, Viewer viewer) {
    return new Usages(past.database, past.apps, viewer, by)
        .report(Past.at(since), Past.at(until), Past.NOW);
  }
}
