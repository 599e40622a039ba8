package dev.bobbin.history;

import static dev.bobbin.placement.plan.Wait.Reason.CLUSTER_FULL;
import static dev.bobbin.placement.plan.Wait.Reason.MASTER_SHARE;
import static dev.bobbin.placement.plan.Wait.Reason.QUEUE_MAXIMUM;
import static dev.bobbin.protocol.Outcome.FinalStatus.FAILED;
import static dev.bobbin.protocol.Outcome.FinalStatus.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.bobbin.model.AppId;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Use;
import dev.bobbin.protocol.AppView;
import dev.bobbin.replay.Brief;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReviewTest {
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
  void theTimeIsDividedAndEachWaitHasItsReasonFromItsStart() {
    Past.App hog = past.app("bob", "hog", "YARN", 0);
    Past.App app =
        past.app("ann", "etl", "SPARK", 10)
            .waits(11, CLUSTER_FULL, hog)
            .waits(70, MASTER_SHARE)
            .master(105, "h1")
            .register(115)
            .ask(120, 1, 2)
            .waits(121, QUEUE_MAXIMUM, hog)
            .grant(150, "h1", 1)
            .done(200, 2)
            .end(210, SUCCEEDED, "")
            .exit(211, 1, 0, "", new Use(1, 1, 1, 1, 4000));

    Review review = review(app.publish(), Map.of());
    assertThat(review.times())
        .isEqualTo(
            new Review.Times(
                200_000,
                95_000,
                4000,
                6000,
                65_000,
                30_000,
                "3m20s: queued 1m35s, localizing 4.0s, starting 6.0s, running 1m05s, waiting for containers 30s."));
    assertThat(review.waits())
        .extracting(Review.Delay::text)
        .containsExactly(
            "1m00s for its master: no room. It was behind %s.".formatted(hog.id),
            "35s for its master: no room.",
            "30s for containers: no room. It was behind %s.".formatted(hog.id));
    assertThat(review.failure()).isNull();
  }

  @Test
  void aWaitWithoutAJournaledReasonSaysSo() {
    Review review =
        review(
            past.app("ann", "old", "YARN", 0).master(95, "h1").register(96).succeed(100), Map.of());
    assertThat(review.waits())
        .extracting(Review.Delay::reason, Review.Delay::ms)
        .containsExactly(tuple("NOT_RECORDED", 95_000L));
  }

  @Test
  void theFirstRealFailureIsNotAPreemptionOrALostNodeOrWhatFollowsIt() {
    Past.App app =
        running("SPARK")
            .ask(2, 5, 2)
            .grant(3, "h2", 5)
            .exit(4, 2, Exit.PREEMPTED, "", null)
            .exit(5, 3, Exit.ABORTED, "The container was lost with its node", null)
            .exit(6, 4, 52, "", null)
            .exit(7, 5, 1, "", null)
            .end(8, FAILED, "aborted")
            .exit(9, 6, 1, "", null)
            .exit(9, 1, 15, "", null);

    Review.Failure failure =
        review(
                app.publish(),
                Map.of(
                    "stderr",
                    "INFO up\njava.lang.OutOfMemoryError: Java heap space\n\tat A.b\nINFO down\n"))
            .failure();
    assertThat(failure.text())
        .isEqualTo(
            "After 6.0s, an executor (%s) on h2:1 exited with code 52.\nstderr: java.lang.OutOfMemoryError: Java heap space\n4 containers failed in all.",
            app.id.attempt(1).container(4));
  }

  @Test
  void aMemoryKillGivesThePeakTheLimitAndTheSetting() {
    Past.App app =
        running("SPARK")
            .ask(2, 1, 2)
            .grant(3, "h2", 1)
            .exit(
                9,
                2,
                Exit.OVER_MEMORY,
                "Current usage: 2.1 GB of 2 GB physical memory used. Its peak was 2.5 GB.",
                Past.use(1900, 1000));

    Review review = review(app.publish(), Map.of());
    assertThat(review.failure().memory())
        .isEqualTo(new Review.MemoryKill(2560, 2048, "spark.executor.memoryOverhead"));
    assertThat(review.use().get(0).advice()).isEmpty();
  }

  @Test
  void failuresThatGatherOnANodeAreCalledOut() {
    Past.App app = running("MAPREDUCE").ask(2, 9, 1).grant(3, "bad", 3).grant(3, "good", 6);
    IntStream.of(2, 3, 4).forEach(container -> app.exit(5, container, 1, "", null));

    assertThat(review(app.publish(), Map.of()).failure().text())
        .endsWith(
            "3 of its 3 failures were on bad:1, which had 3 of its 10 containers. Look at that node.");
    IntStream.of(5, 6).forEach(container -> app.exit(6, container, 1, "", null));
    assertThat(review(app.publish(), Map.of()).failure().badNode()).isEmpty();
  }

  @Test
  void theSizeToAskForIsThePeakWithAMarginInTheFrameworksOwnSetting() {
    Past.App app =
        running("SPARK")
            .ask(2, 2, 8)
            .grant(10, "h2", 2)
            .exit(20, 2, 0, "", Past.use(1500, 400))
            .exit(40, 3, 0, "", Past.use(900, 800));

    assertThat(review(app.publish(), Map.of()).use())
        .extracting(Review.Fit::text)
        .containsExactly(
            "2 executors of 8 GB, 1 vcore: peak 1.5 GB, mean 700 MB; peak 1.0 cores, mean 0.5. 2 GB would do: spark.executor.memory=1664m.");
  }

  @Test
  void aRunIsComparedWithTheMedianOfThoseOfItsNameAndUser() {
    for (int seconds : List.of(20, 30, 500)) {
      past.app("ann", "nightly", "YARN", 0).master(0, "h1").register(1).succeed(seconds);
    }
    Past.App other = past.app("bob", "nightly", "YARN", 0).master(0, "h1").register(1);
    other.succeed(5);
    AppView slow =
        past.app("ann", "nightly", "YARN", 1000)
            .waits(1001, CLUSTER_FULL, other)
            .master(1058, "h1")
            .register(1059)
            .succeed(1090);

    assertThat(review(slow, Map.of()).change().text())
        .isEqualTo(
            "It took 3.0 times its usual 30s (the median of 3 earlier runs). The difference is mostly waiting for its master, behind %s (+58s).",
            other.id);
    assertThat(
            new Reviewer(past.database, past.apps, (user, queue, viewers) -> false)
                .review(slow, LogEnds.NONE, Past.NOW)
                .change())
        .isNull();
  }

  @Test
  void aDamagedJournalIsNamedAndWhatPrecedesItIsKept() {
    AppView app = running("YARN").ask(2, 1, 1).succeed(10);
    past.database.write(
        sql ->
            sql.update(
                "UPDATE event_journal SET event_payload = x'00' WHERE event_ser_manifest = 'attempt/Allocated'"));

    Review review = review(app, Map.of());
    assertThat(review.problems()).singleElement().asString().contains("from event 4 on");
    assertThat(review.times().startingMs()).isEqualTo(1000);
  }

  @Test
  void theClusterAtAMomentHasItsHoldersAndWaiters() {
    Past.App holder = running("YARN").ask(2, 2, 4).grant(3, "h2", 2);
    Past.App waiter = past.app("bob", "late", "YARN", 10).waits(11, CLUSTER_FULL, holder);
    holder.done(50, 2, 3).end(60, SUCCEEDED, "").done(61, 1).publish();
    waiter.master(50, "h2").publish();
    new UsageTotals(past.database, past.apps).catchUp();

    assertThat(ClusterMoment.of(past.database, past.apps, Viewer.EVERYTHING, Past.at(30)).apps())
        .extracting(
            app -> app.held().get("memory-mb"),
            ClusterMoment.Presence::nodes,
            ClusterMoment.Presence::wanted,
            ClusterMoment.Presence::waitingSince,
            ClusterMoment.Presence::behind)
        .containsExactly(
            tuple(9216L, Map.of("h1:1", 1, "h2:1", 2), 0L, 0L, List.of()),
            tuple(0L, Map.of(), 1L, Past.at(10), List.of(holder.id)));
    ClusterMoment later =
        ClusterMoment.of(past.database, past.apps, (user, queue, viewers) -> false, Past.at(70));
    assertThat(later.apps()).isEmpty();
    assertThat(later.hidden()).isOne();
  }

  @Test
  void applicationsAreInACycleOnlyIfNoneWaitsForOneThatIsFreeToEnd() {
    List<AppId> apps = IntStream.range(0, 4).mapToObj(i -> new AppId(1, i)).toList();
    Map<AppId, List<AppId>> behind =
        new HashMap<>(
            Map.of(
                apps.get(0),
                List.of(apps.get(1)),
                apps.get(1),
                List.of(apps.get(2)),
                apps.get(2),
                List.of(apps.get(0)),
                apps.get(3),
                List.of(apps.get(0))));

    assertThat(WaitCycle.through(apps.get(0), behind::get)).isEqualTo(apps.subList(0, 3));
    assertThat(WaitCycle.through(apps.get(3), behind::get)).isEmpty();
    behind.putAll(Map.of(apps.get(2), List.of(apps.get(0), apps.get(3)), apps.get(3), List.of()));
    assertThat(WaitCycle.through(apps.get(0), behind::get)).isEmpty();
  }

  @Test
  void aBriefReplayFoldsTheRoutineAndShowsWaitsAndFailures() {
    Past.App app =
        past.app("ann", "sweep", "BOBBIN", 0)
            .waits(1, CLUSTER_FULL)
            .master(95, "h1")
            .register(96)
            .ask(97, 200, 1)
            .grant(97.1, "h1", 200);
    IntStream.rangeClosed(2, 201)
        .forEach(
            container -> app.exit(98 + container, container, container == 150 ? 3 : 0, "", null));
    History history = DatabaseHistory.of(past.database, app.id.toString()).orElseThrow();

    List<Step> steps = new ArrayList<>();
    new Replay(history).tell(history, 0, new Brief(steps::add));
    assertThat(steps)
        .extracting(Step::event)
        .containsExactly(
            "Submitted",
            "AttemptStarted",
            "WaitChanged",
            "Waited",
            "Granted",
            "MasterRegistered",
            "Allocated",
            "Containers",
            "ContainersChanged",
            "Containers");
    assertThat(steps.get(3).text()).isEqualTo("It has waited for 1m35s.");
    assertThat(steps.get(7).text())
        .endsWith("200 containers granted on 1 node, 148 ended with status 0.");
  }

  private Past.App running(String type) {
    return past.app("ann", "job", type, 0).master(0, "h1").register(1);
  }

  private Review review(AppView app, Map<String, String> logs) {
    return new Reviewer(past.database, past.apps, Viewer.EVERYTHING)
        .review(app, container -> logs, Past.NOW);
  }
}
