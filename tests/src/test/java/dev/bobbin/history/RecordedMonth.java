package dev.bobbin.history;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.EarlierAttempts;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A month of ended applications that are in the totals. Only those that cross its two noons have
 * journals, since no other's is read.
 */
public final class RecordedMonth {
  public static final int APPS = 1_000_000;
  private static final int NAMES = 5000;
  private static final int USERS = 50;
  private static final int WAVES = 17;
  private static final int WAVE = 20;
  private static final int APPS_PER_COMMIT = 20_000;
  private static final Resources SIZE = Resources.of(2048, 1);
  private static final RequestKey KEY = new RequestKey(1, 0);

  public final long since;
  public final long until;
  private final long start;
  private final Random random = new Random(15);

  public RecordedMonth(long now) {
    start = (Bill.dayOf(now) - 30) * Bill.DAY_MS;
    since = start + Bill.DAY_MS / 2;
    until = since + 29 * Bill.DAY_MS;
  }

  public void write(Database database) {
    AppTable table = new AppTable(database, new ClusterTable(database, start).firstEpoch());
    try (JournalWriter journal = new JournalWriter(database)) {
      for (int first = 1; first <= APPS; first += APPS_PER_COMMIT) {
        List<AppView> views =
            IntStream.range(first, first + APPS_PER_COMMIT).mapToObj(this::app).toList();
        table.publish(views);
        List<UsageTotals.Closed> closed = views.stream().map(this::close).toList();
        database.write(sql -> UsageTotals.store(sql, closed));
        views.stream()
            .filter(
                app ->
                    LongStream.of(since, until)
                        .anyMatch(edge -> app.submittedAt() < edge && app.outcome().at() >= edge))
            .forEach(app -> journal(journal, app));
      }
    }
  }

  /** About 300 are live at a time. */
  private AppView app(int number) {
    long at = start + (30 * Bill.DAY_MS - 3_600_000) / APPS * number;
    int name = random.nextInt(NAMES);
    QueuePosition queue = new QueuePosition("root.q" + name % USERS % 4, 0);
    return new AppView(
        new AppId(start, number),
        1,
        new Submission(
            "user" + name % USERS,
            "job " + name,
            "YARN",
            List.of("team" + name % 20),
            queue,
            List.of(),
            null,
            1,
            0,
            false,
            0,
            Acl.NOBODY,
            Acl.NOBODY,
            new Secret(""),
            null,
            Terms.NONE),
        queue,
        at,
        0,
        AppPhase.FINISHED,
        1,
        List.of(),
        EarlierAttempts.NONE,
        new Outcome(
            AppPhase.FINISHED,
            Outcome.FinalStatus.SUCCEEDED,
            "",
            false,
            at + random.nextInt(10_000, 1_550_000)),
        true,
        false);
  }

  private UsageTotals.Closed close(AppView app) {
    Bill bill = new Bill(0, Long.MAX_VALUE);
    bill.stretch(Stage.WAITING, 0, (long) (30_000 * random.nextExponential()), null);
    bill.life(
        new Life(
            container(app, 1),
            List.of(new Life.Span(SIZE.times(WAVE), app.submittedAt(), app.outcome().at())),
            null,
            new Use(1 << 20, random.nextInt(1 << 24), 99, 50),
            -1,
            false));
    return new UsageTotals.Closed(app.id().number(), app.outcome().at(), bill.close(app));
  }

  private static void journal(JournalWriter journal, AppView app) {
    Address<?> attempt = Address.to(app.currentAttempt());
    journal.add(
        attempt,
        app.submittedAt(),
        new AttemptEvent.AttemptStarted(
            new AttemptSpec(
                "",
                List.of(),
                null,
                false,
                Acl.NOBODY,
                Acl.NOBODY,
                List.of(),
                List.of(),
                null,
                Terms.NONE),
            app.placement(),
            0));
    long step = (app.outcome().at() - app.submittedAt()) / WAVES;
    for (int wave = 0; wave < WAVES; wave++) {
      long at = app.submittedAt() + wave * step;
      List<Allocation> granted =
          IntStream.range(wave * WAVE, (wave + 1) * WAVE)
              .mapToObj(number -> container(app, number + 1))
              .toList();
      journal.add(
          attempt,
          at,
          new AttemptEvent.Allocated(
              wave, List.of(Ask.anywhere(KEY, WAVE, SIZE)), List.of(), List.of()));
      journal.add(attempt, at, new AttemptEvent.Granted(wave, granted, true));
      journal.add(
          attempt,
          at + step,
          new AttemptEvent.ContainersChanged(
              List.of(),
              granted.stream()
                  .map(
                      container ->
                          new Exit(container.id(), 0, "", new Use(1 << 20, 1 << 19, 99, 50)))
                  .toList()));
    }
  }

  private static Allocation container(AppView app, int number) {
    return new Allocation(
        app.currentAttempt().container(number),
        new Grant(KEY, Ask.ANY, Locality.ANY, SIZE, "", NodeId.parse("h" + number + ":1"), "/r", 2),
        false);
  }
}
