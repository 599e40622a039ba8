package dev.bobbin.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.app.AppState;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.engine.Damaged;
import dev.bobbin.engine.Snapshot;
import dev.bobbin.engine.State;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.replay.BundleFixture;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens what format 1 stored. {@code format-1.db} holds one real job, with its timeline, and a
 * journal for each kind of entity with every event type. {@code failed-job.jsonl} is an export of
 * that job. Neither may ever be regenerated.
 */
class ReleasedFormatTest {
  private static final int TYPES_IN_FORMAT_1 = 54;

  private Database database;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
    try (InputStream fixture = getClass().getResourceAsStream("/format-1.db")) {
      Files.copy(fixture, directory.resolve("bobbin.db"));
    }
    database = Database.sqlite(directory.resolve("bobbin.db"));
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void everyEventAndSnapshotIsRead() {
    JournalReader journal = new JournalReader(database);
    Set<String> types = new TreeSet<>();
    for (String id : journal.journals("")) {
      journal.stream(id, 0)
          .forEach(
              entry -> {
                assertThat(entry.journaled().event())
                    .as("%s", entry)
                    .isNotInstanceOf(Damaged.class);
                types.add(entry.type());
              });
      for (long sequence : journal.snapshots(id)) {
        types.add(
            StoredFormat.typeName(
                new Snapshot(0, (State<?>) journal.snapshot(id, sequence).orElseThrow())));
      }
    }
    assertThat(types).hasSize(TYPES_IN_FORMAT_1);
  }

  @Test
  void replayStillLeadsToTheStoredSnapshots() {
    int checked = 0;
    for (String subject :
        List.of(new AppId(Histories.AT, 1).toString(), Histories.nodeInfo().id().toString())) {
      History history = DatabaseHistory.of(database, subject).orElseThrow();
      Replay replay = new Replay(history);
      try (Stream<Step> steps = replay.steps(history, 0)) {
        assertThat(steps).allSatisfy(step -> assertThat(step.problem()).isEmpty());
      }
      checked += replay.snapshotsChecked();
    }
    assertThat(checked).isEqualTo(4);
  }

  @Test
  void theMigrationsThatItRanHaveNotBeenEdited() {
    assertThat(
            Flyway.configure()
                .dataSource("jdbc:sqlite:" + database.name(), null, null)
                .locations("classpath:db/sqlite")
                .load()
                .validateWithResult()
                .invalidMigrations)
        .isEmpty();
  }

  @Test
  void theTablesAreRead() {
    long cluster = new ClusterTable(database, 0).firstEpoch();
    AppView app = new AppTable(database, cluster).list(AppFilter.ALL, 10, 100).get(0);
    assertThat(app.outcome().status()).isEqualTo(Outcome.FinalStatus.FAILED);
    assertThat(new ClusterTable(database, 0).nextAppId().number()).isEqualTo(app.id().number() + 1);
    assertThat(new KeyTable(database).load("user")).hasSize(1);
    assertThat(new TimelineTables(database).contributions(app.id().number()))
        .extracting(TimelineTables.Contribution::metric)
        .contains("MEMORY");
  }

  @Test
  void anExportLoadsAsAFixture() throws IOException {
    BundleFixture job = BundleFixture.load("failed-job.jsonl");
    Step killed =
        job.steps().stream()
            .filter(step -> step.text().contains("ended with status -104"))
            .findFirst()
            .orElseThrow();
    int before =
        job.statesAfter(killed.number() - 1, AttemptState.class).get(0).liveContainers().size();
    assertThat(job.statesAfter(killed.number(), AttemptState.class).get(0).liveContainers())
        .hasSize(before - 1);
    assertThat(job.statesAfter(Long.MAX_VALUE, AppState.class).get(0).isRetired()).isTrue();
  }
}
