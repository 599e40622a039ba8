package dev.bobbin.whatif;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.bobbin.history.Past;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Use;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WhatIfTest {
  private Past past;

  @BeforeEach
  void open(@TempDir Path directory) {
    past = new Past(directory);
  }

  @AfterEach
  void close() {
    past.close();
  }

  /** Four tasks of 100 s run two at a time, and 10 s after the last comes one of 50 s. */
  private void recordTwoStages(Use use) {
    past.node("h1", 4);
    past.unmanaged("ann", "stages", "root.default", 0)
        .ask(0, 4, 2)
        .grant(0, "h1", 2)
        .exit(100, 1, 0, "", use)
        .exit(100, 2, 0, "", use)
        .grant(100, "h1", 2)
        .exit(200, 3, 0, "", use)
        .exit(200, 4, 0, "", use)
        .ask(210, 1, 2)
        .grant(210, "h1", 1)
        .exit(260, 5, 0, "", use)
        .succeed(265);
  }

  @Test
  void aRequestFollowsTheCompletionsBeforeItAndNotTheClock() {
    recordTwoStages(null);

    Forecast forecast = answer("+1", false, null, Map.of());
    assertThat(seconds(forecast.all().recorded())).containsExactly(265, 100);
    assertThat(seconds(forecast.all().unchanged())).containsExactly(265, 100);
    assertThat(seconds(forecast.all().changed())).containsExactly(165, 0);
    assertThat(forecast.all().recorded().use()).isCloseTo(900.0 / (4 * 265), within(1e-9));
    assertThat(forecast.jobs()).extracting(Forecast.JobRow::name).containsExactly("stages");
    assertThat(answer("+100%", false, null, Map.of())).isEqualTo(forecast);
  }

  @Test
  void rightSizedContainersShareTheNode() {
    recordTwoStages(Past.use(800, 500));
    assertThat(seconds(answer("", true, null, Map.of()).all().changed())).containsExactly(165, 0);
  }

  @Test
  void theFewestNodesAreFoundAboveOrBelowTheRecordedNumber() {
    recordTwoStages(null);
    assertThat(answer("", false, 5000L, Map.of()).changedNodes()).isEqualTo(2);
    List.of("h2", "h3", "h4", "h5").forEach(host -> past.node(host, 4));
    assertThat(answer("", false, 5000L, Map.of()).changedNodes()).isEqualTo(2);
    assertThat(answer("", false, 200_000L, Map.of()).changedNodes()).isOne();
    assertThat(answer("", false, 0L, Map.of()).changedNodes()).isZero();
  }

  @Test
  void anotherGuaranteePreemptsAndTheLostWorkIsDoneAgain() {
    past.node("h1", 4);
    past.queues(
        Queues.of(
            Queue.of(
                "root",
                Share.ALL,
                List.of(
                    Queue.of("root.a", Share.percent(100), List.of()),
                    Queue.of("root.b", Share.percent(0), List.of())))));
    past.unmanaged("ann", "first", "root.a", 0)
        .ask(0, 2, 2)
        .grant(0, "h1", 2)
        .done(1000, 1, 2)
        .succeed(1000);
    past.unmanaged("bob", "second", "root.b", 100)
        .ask(100, 1, 2)
        .grant(1000, "h1", 1)
        .done(1050, 1)
        .succeed(1050);

    Forecast forecast = answer("", false, null, Map.of("b", 50.0));
    // After a grace of 15 s the second runs for 50, and then the first's lost task for 1,000.
    assertThat(forecast.jobs())
        .extracting(
            Forecast.JobRow::name, job -> job.unchangedMs() / 1000, job -> job.changedMs() / 1000)
        .containsExactly(tuple("second", 950L, 65L), tuple("first", 1000L, 1165L));
    assertThat(forecast.all().changed().preempted()).isOne();
  }

  @Test
  void workThatWasPreemptedInTheRecordIsNotCountedTwice() {
    past.node("h1", 4);
    past.unmanaged("ann", "victim", "root.default", 0)
        .ask(0, 1, 2)
        .grant(0, "h1", 1)
        .exit(60, 1, Exit.PREEMPTED, "", null)
        .ask(61, 1, 2)
        .grant(70, "h1", 1)
        .done(170, 2)
        .succeed(170);

    assertThat(seconds(answer("", false, null, Map.of()).all().unchanged()))
        .containsExactly(100, 0);
  }

  @Test
  void aJobThatFitsNowhereNeverEndsAndAnElasticOneIsFlagged() {
    past.node("large", 8);
    past.node("small", 4);
    past.app("ann", "spark", "SPARK", 0)
        .master(0, "small")
        .register(5)
        .ask(5, 3, 6)
        .grant(5, "large", 1)
        .end(105, Outcome.FinalStatus.SUCCEEDED, "")
        .exit(105, 2, Exit.APPLICATION_ENDED, "", null)
        .done(106, 1)
        .publish();

    Forecast same = answer("", false, null, Map.of());
    assertThat(seconds(same.all().unchanged())).containsExactly(105, 100);
    assertThat(same.blind())
        .singleElement()
        .extracting(Forecast.JobRow::note)
        .asString()
        .contains("spreads its work");
    Forecast fewer = answer("-1", false, null, Map.of());
    assertThat(fewer.stuck())
        .singleElement()
        .extracting(Forecast.JobRow::note)
        .asString()
        .contains("6 GB", "largest");
  }

  @Test
  void whatCannotBeAnsweredIsRefusedWithItsCause() {
    assertThatThrownBy(() -> answer("", false, null, Map.of()))
        .hasMessageContaining("No application");
    recordTwoStages(null);
    assertThatThrownBy(() -> answer("-1", false, null, Map.of()))
        .hasMessageContaining("had 1 node, so -1 would make 0");
    assertThatThrownBy(() -> answer("many", false, null, Map.of()))
        .hasMessageContaining("\"many\"");
    assertThatThrownBy(() -> answer("", false, null, Map.of("etl", 5.0)))
        .hasMessageContaining("Cannot give \"etl\"");
  }

  private Forecast answer(
      String nodes, boolean rightSize, Long maxWaitMs, Map<String, Double> shares) {
    return new WhatIf(
            past.database,
            new Question(Past.START, 0, null, shares, nodes, rightSize, null, maxWaitMs),
            Past.NOW,
            (step, share) -> {})
        .answer();
  }

  /** The mean time and the mean wait. */
  private static long[] seconds(Forecast.Figures figures) {
    return new long[] {
      Math.round(figures.meanTimeMs() / 1000.0), Math.round(figures.meanWaitMs() / 1000.0)
    };
  }
}
