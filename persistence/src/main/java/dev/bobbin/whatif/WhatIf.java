package dev.bobbin.whatif;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import dev.bobbin.history.SchedulerPast;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Words;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppView;
import dev.bobbin.queue.Queues;
import dev.bobbin.simulation.JobRun;
import dev.bobbin.simulation.RecordedCluster;
import dev.bobbin.simulation.RecordedJob;
import dev.bobbin.simulation.Rerun;
import dev.bobbin.whatif.Recorder.Taken;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers one {@link Question}: it reads the period's work, reruns it, and compares. It writes
 * nothing.
 */
public final class WhatIf {
  private static final int NAMED = 5;
  private static final long NOTABLE_MS = 1000;
  private static final long LATER_MS = 3_600_000;

  /** The search for the fewest nodes goes up to this many times the recorded number. */
  private static final int MOST_GROWTH = 16;

  /**
   * Hears what is being done, and what share of that is done. It may be called from several
   * threads.
   */
  public interface Progress {
    void of(String step, double share);
  }

  private record Run(RecordedCluster cluster, Map<AppId, JobRun> jobs) {
    JobRun of(Taken taken) {
      return requireNonNull(jobs.get(taken.job().id()));
    }
  }

  private final Question question;
  private final Progress progress;
  private final RecordedCluster cluster;
  private final List<RecordedJob> jobs;

  /** The others began earlier or still run, and only take their room. */
  private final List<Taken> counted;

  private final List<NodeInfo> nodes;
  private final long since;
  private final long until;

  /** Throws {@link IllegalArgumentException} if the history cannot answer. */
  public WhatIf(Database database, Question question, long now, Progress progress) {
    this.question = question;
    this.progress = progress;
    AppTable table = new AppTable(database, ClusterTable.firstEpochOf(database));
    Optional<AppView> subject =
        Optional.ofNullable(question.app())
            .filter(app -> question.since() == 0)
            .flatMap(table::find);
    since = subject.map(AppView::submittedAt).orElse(question.since());
    // Under the change it may last longer, and meet later work.
    until =
        Math.min(
            Math.min(now, question.until()),
            subject
                .map(AppView::outcome)
                .map(outcome -> outcome.at() + Math.max(LATER_MS, outcome.at() - since))
                .orElse(now));
    cluster =
        new RecordedCluster(
            SchedulerPast.policy(database), SchedulerPast.queues(database), NodePast.of(database));
    List<AppView> apps =
        table
            .during(since, until - 1)
            .filter(app -> app.outcome() == null || app.outcome().at() >= since)
            .toList();
    AtomicInteger read = new AtomicInteger();
    List<Taken> all =
        apps.parallelStream()
            .map(
                app -> {
                  progress.of("Reading the history", (double) read.getAndIncrement() / apps.size());
                  return Recorder.take(database, app, cluster.policy(), question.rightSize(), now);
                })
            .sorted(Comparator.comparingLong(taken -> taken.job().submittedAt()))
            .toList();
    jobs = all.stream().map(Taken::job).toList();
    counted =
        all.stream()
            .filter(taken -> taken.hasEnded() && taken.job().submittedAt() >= since)
            .toList();
    if (question.app() != null && counted.stream().noneMatch(this::isAskedAbout)) {
      throw new IllegalArgumentException(
          "%s has not ended, or was not submitted in this period.".formatted(question.app()));
    }
    if (counted.isEmpty()) {
      throw new IllegalArgumentException(
          "No application that was submitted in this period has ended.");
    }
    long last = counted.get(counted.size() - 1).job().submittedAt();
    // If none served then, the nodes are those of the last moment at which any joined.
    nodes =
        Stream.concat(
                Stream.of(last),
                Lists.reverse(cluster.nodes()).stream()
                    .filter(RecordedCluster.NodeChange::inService)
                    .map(RecordedCluster.NodeChange::at))
            .map(cluster::nodesAt)
            .filter(serving -> !serving.isEmpty())
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("The history has no node."));
  }

  public Forecast answer() {
    Queues given = question.queues();
    RecordedCluster other =
        given == null && question.shares().isEmpty()
            ? cluster
            : cluster.with(
                question.withShares(
                    requireNonNullElse(
                        given, requireNonNull(cluster.queues().floorEntry(until)).getValue())));
    int count = question.nodesInPlaceOf(nodes.size());
    CompletableFuture<Run> same =
        CompletableFuture.supplyAsync(
            () -> rerun(cluster, false, question.changesAnything() ? "" : "Running it again"),
            task -> new Thread(task).start());
    Run changed = null;
    if (question.maxWaitMs() != null) {
      Map.Entry<Integer, Run> fewest = fewest(other);
      count = fewest.getKey();
      changed = fewest.getValue();
    } else if (question.changesAnything()) {
      changed = rerun(other.scaled(nodes, count), question.rightSize(), "Running it again");
    }
    return compare(
        new Run(
            cluster,
            counted.stream().collect(Collectors.toMap(taken -> taken.job().id(), Taken::run))),
        same.join(),
        changed,
        count);
  }

  /** It takes more nodes never to be worse. The key is 0 if even the most are too few. */
  private Map.Entry<Integer, Run> fewest(RecordedCluster base) {
    IntFunction<Run> trial =
        count ->
            rerun(
                base.scaled(nodes, count),
                question.rightSize(),
                "Trying " + Words.count(count, "node"));
    int tooFew = 0;
    int enough = nodes.size();
    Run best = trial.apply(enough);
    while (!suffices(best)) {
      if (2 * enough > Math.min(Question.MAX_NODES, MOST_GROWTH * nodes.size())) {
        return Map.entry(0, best);
      }
      tooFew = enough;
      enough *= 2;
      best = trial.apply(enough);
    }
    while (enough - tooFew > 1) {
      int count = (enough + tooFew) / 2;
      Run run = trial.apply(count);
      if (suffices(run)) {
        enough = count;
        best = run;
      } else {
        tooFew = count;
      }
    }
    return Map.entry(enough, best);
  }

  private boolean suffices(Run run) {
    Forecast.Figures figures =
        figures(
            question.app() == null ? counted : counted.stream().filter(this::isAskedAbout).toList(),
            run);
    return figures.neverEnd() == 0 && figures.p95WaitMs() <= requireNonNull(question.maxWaitMs());
  }

  private Run rerun(RecordedCluster on, boolean rightSized, String step) {
    return new Run(
        on,
        new Rerun(on, jobs, rightSized)
            .run(
                share -> {
                  if (!step.isEmpty()) {
                    progress.of(step, share);
                  }
                }));
  }

  private Forecast compare(Run recorded, Run same, @Nullable Run changed, int count) {
    Run last = requireNonNullElse(changed, same);
    BiFunction<String, List<Taken>, Forecast.Group> group =
        (queue, some) ->
            new Forecast.Group(
                queue,
                some.size(),
                figures(some, recorded),
                figures(some, same),
                changed == null ? null : figures(some, changed));
    List<Forecast.JobRow> rows =
        counted.stream().map(taken -> row(taken, same.of(taken), last.of(taken))).toList();
    List<Forecast.JobRow> byGain =
        rows.stream()
            .filter(
                row ->
                    row.changedMs() >= 0
                        && row.unchangedMs() >= 0
                        && Math.abs(row.changedMs() - row.unchangedMs()) >= NOTABLE_MS)
            .sorted(Comparator.comparingLong(row -> row.changedMs() - row.unchangedMs()))
            .toList();
    List<Forecast.JobRow> blind =
        rows.stream().filter(row -> row.changedMs() >= 0 && !row.note().isEmpty()).toList();
    return new Forecast(
        since,
        until,
        nodes.size(),
        count,
        group.apply("", counted),
        counted.stream()
            .collect(
                Collectors.groupingBy(
                    taken -> taken.job().position().queue(), TreeMap::new, Collectors.toList()))
            .entrySet()
            .stream()
            .map(queue -> group.apply(queue.getKey(), queue.getValue()))
            .toList(),
        question.app() != null
            ? rows.stream().filter(row -> row.id().equals(question.app())).toList()
            : IntStream.range(0, byGain.size())
                .filter(
                    i ->
                        byGain.get(i).changedMs() < byGain.get(i).unchangedMs()
                            ? i < NAMED
                            : i >= byGain.size() - NAMED)
                .mapToObj(byGain::get)
                .toList(),
        blind.size(),
        blind.stream()
            .sorted(Comparator.comparingLong(row -> -row.recordedMs()))
            .limit(NAMED)
            .toList(),
        rows.stream().filter(row -> row.changedMs() < 0).limit(NAMED).toList());
  }

  private static Forecast.JobRow row(Taken taken, JobRun same, JobRun changed) {
    ToLongFunction<JobRun> time =
        run -> run.obstacle().isEmpty() ? run.endedAt() - taken.job().submittedAt() : -1;
    String note =
        !changed.obstacle().isEmpty()
            ? changed.obstacle()
            : taken.elastic() && Math.max(taken.run().waitMs(), changed.waitMs()) >= NOTABLE_MS
                ? "It spreads its work over the containers that it gets, and the rerun keeps each one's recorded time."
                : taken.doubt();
    return new Forecast.JobRow(
        taken.job().id(),
        taken.name(),
        taken.job().position().queue(),
        time.applyAsLong(taken.run()),
        time.applyAsLong(same),
        time.applyAsLong(changed),
        taken.run().waitMs(),
        same.waitMs(),
        changed.waitMs(),
        note);
  }

  private static Forecast.Figures figures(List<Taken> some, Run run) {
    List<Taken> ending = some.stream().filter(taken -> run.of(taken).obstacle().isEmpty()).toList();
    long from = some.get(0).job().submittedAt();
    long to = ending.stream().mapToLong(taken -> run.of(taken).endedAt()).max().orElse(from);
    long[] waits = ending.stream().mapToLong(taken -> run.of(taken).waitMs()).sorted().toArray();
    double capacity = run.cluster().mbSeconds(from, to);
    return new Forecast.Figures(
        to - from,
        Math.round(
            ending.stream()
                .mapToLong(taken -> run.of(taken).endedAt() - taken.job().submittedAt())
                .average()
                .orElse(0)),
        Math.round(LongStream.of(waits).average().orElse(0)),
        waits.length == 0 ? 0 : waits[(int) Math.ceil(0.95 * waits.length) - 1],
        capacity == 0
            ? 0
            : ending.stream().mapToDouble(taken -> run.of(taken).mbSeconds()).sum() / capacity,
        some.stream().mapToLong(taken -> run.of(taken).preempted()).sum(),
        some.size() - ending.size());
  }

  private boolean isAskedAbout(Taken taken) {
    return taken.job().id().equals(question.app());
  }
}
