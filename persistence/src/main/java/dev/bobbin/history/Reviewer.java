package dev.bobbin.history;

import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent.WaitChanged;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Words;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Makes {@link Review}s. */
public record Reviewer(Database database, AppTable apps, Viewer viewer) {
  private static final int RUNS_COMPARED = 9;
  private static final int RUNS_LOOKED_AT = 50;
  private static final double NOTABLE = 1.25;

  public Review review(AppView app, LogEnds logs, long now) {
    TimeSpent time = new TimeSpent();
    Failures failures = new Failures(app);
    Sizes sizes = new Sizes(app, SchedulerPast.policy(database));
    Walk.End end =
        Walk.through(
            database,
            app,
            now,
            new Walk.Listener() {
              @Override
              public void stretch(Stage stage, long from, long to, @Nullable WaitChanged why) {
                time.stretch(stage, from, to, why);
              }

              @Override
              public void life(Life life) {
                time.life(life);
                failures.life(life);
                sizes.life(life);
              }
            });
    return new Review(
        time.times(),
        time.waits(),
        failures.find(logs),
        sizes.fits(),
        change(app, time, now),
        end.problems());
  }

  private Review.@Nullable Change change(AppView app, TimeSpent time, long now) {
    List<AppView> runs =
        apps.earlierRuns(app, RUNS_LOOKED_AT).stream()
            .filter(
                run ->
                    requireNonNull(run.outcome()).status() == Outcome.FinalStatus.SUCCEEDED
                        && viewer.mayView(run))
            .limit(RUNS_COMPARED)
            .sorted(
                Comparator.comparingLong(
                    run -> requireNonNull(run.outcome()).at() - run.submittedAt()))
            .toList();
    if (runs.isEmpty()) {
      return null;
    }
    AppView usual = runs.get((runs.size() - 1) / 2);
    TimeSpent then = new TimeSpent();
    Walk.quickly(database, usual, now, then);
    Review.Times own = time.times();
    Review.Times before = then.times();
    double factor = (double) own.totalMs() / Math.max(1, before.totalMs());
    String base =
        "its usual %s (%s)"
            .formatted(
                Words.duration(before.totalMs()),
                runs.size() == 1
                    ? "of 1 earlier run"
                    : "the median of %d earlier runs".formatted(runs.size()));
    String text;
    if (factor < NOTABLE && (app.outcome() == null || factor > 1 / NOTABLE)) {
      text =
          (app.outcome() == null ? "It is not far past %s." : "It took about %s.").formatted(base);
    } else {
      text =
          String.format(
              Locale.ROOT,
              "It %s %.1f times %s. The difference is mostly %s.",
              app.outcome() == null ? "has taken" : "took",
              factor,
              base,
              difference(own, before, time.waits(), factor > 1));
    }
    return new Review.Change(runs.size(), usual.id(), before.totalMs(), factor, text);
  }

  private static String difference(
      Review.Times own, Review.Times usual, List<Review.Delay> waits, boolean longer) {
    ToLongFunction<String> gap =
        part -> requireNonNull(own.byName().get(part)) - requireNonNull(usual.byName().get(part));
    String part =
        Collections.max(
            own.byName().keySet(),
            Comparator.comparingLong(name -> (longer ? 1 : -1) * gap.applyAsLong(name)));
    boolean queued = part.equals("queued");
    Optional<AppId> behind =
        waits.stream()
            .filter(
                wait -> longer && wait.master() == queued && (queued || part.startsWith("waiting")))
            .flatMap(wait -> wait.behind().stream())
            .findFirst();
    return "%s%s (%s%s)"
        .formatted(
            queued ? "waiting for its master" : part,
            behind.map(app -> ", behind " + app).orElse(""),
            longer ? "+" : "-",
            Words.duration(Math.abs(gap.applyAsLong(part))));
  }
}
