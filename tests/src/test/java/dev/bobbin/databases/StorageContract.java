package dev.bobbin.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.demand.Terms;
import dev.bobbin.harness.Cluster;
import dev.bobbin.history.UsageTotals;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Secret;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.persistence.KeyTable.SigningKey;
import dev.bobbin.persistence.LogUploadTable;
import dev.bobbin.persistence.NodeTable;
import dev.bobbin.persistence.Retention;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.StoredEntity;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.persistence.timeline.TimelineTables.Position;
import dev.bobbin.persistence.timeline.TimelineTables.Samples;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.EarlierAttempts;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What both databases must do alike. */
abstract class StorageContract {
  static final long CLUSTER = 1_700_000_000_000L;
  static final long MEMBER = 7;
  static final Samples ALL_SAMPLES = new Samples(100, 0, Long.MAX_VALUE);

  Database database;

  /** A new database, in which {@link #MEMBER} may write. */
  abstract Database open(Path directory) throws Exception;

  @BeforeEach
  void openDatabase(@TempDir Path directory) throws Exception {
    database = open(directory);
  }

  @AfterEach
  void closeDatabase() {
    database.close();
  }

  @Test
  void theJournalRecoversFromItsSnapshotAndTheEventsAfterIt() {
    try (Scribe scribe = new Scribe(database, MEMBER)) {
      scribe.write("a", "b").join();
      scribe.write("ünï\0code").join();
    }
    assertThat(new JournalReader(database).events(Scribe.ID, 1, 10))
        .extracting(entry -> entry.journaled().event())
        .containsExactly(
            new CollectorEvent.AddressChanged("b"), new CollectorEvent.AddressChanged("ünï\0code"));

    database.write(sql -> sql.update("DELETE FROM event_journal WHERE sequence_number <= 2"));
    try (Scribe scribe = new Scribe(database, MEMBER)) {
      assertThat(scribe.write().join())
          .extracting(CollectorData::address, CollectorData::generation)
          .containsExactly("ünï\0code", 3L);
    }
  }

  @Test
  void applicationsAreCountedAndTheirLatestUploadsKept() {
    new ClusterTable(database, CLUSTER);
    AppTable apps = new AppTable(database, CLUSTER);
    apps.publish(List.of(app(1, 1, true), app(2, 1, true), app(3, 1, false)));
    assertThat(apps.countByState(AppFilter.ALL))
        .hasSize(AppPhase.values().length)
        .containsEntry(app(1, 1, true).phase(), 2L)
        .containsEntry(app(3, 1, false).phase(), 1L);

    LogUploadTable uploads = new LogUploadTable(database);
    AppId stored = new AppId(CLUSTER, 1);
    AppId unknown = new AppId(CLUSTER, 9);
    LogUploadTable.Upload latest = new LogUploadTable.Upload(stored, "n:1", "SUCCEEDED", "");
    uploads.record(
        List.of(
            new LogUploadTable.Upload(stored, "n:1", "RUNNING_WITH_FAILURE", "a\0b"),
            latest,
            new LogUploadTable.Upload(new AppId(CLUSTER + 1, 1), "n:1", "FAILED", ""),
            new LogUploadTable.Upload(unknown, "n:1", "FAILED", "")));
    assertThat(uploads.of(stored)).containsExactly(latest);
    assertThat(uploads.of(unknown)).isEmpty();
  }

  @Test
  void theJournalRefusesASecondWriterOfTheSameEntity() {
    try (Scribe deposed = new Scribe(database, MEMBER);
        Scribe current = new Scribe(database, MEMBER)) {
      deposed.write().join();
      current.write("current").join();
      long before = System.nanoTime();

      CompletableFuture<CollectorData> late = deposed.write("late", "later");

      Cluster.patiently().until(() -> database.journalFailureSince(before).isPresent());
      assertThat(late).isNotDone();
      assertThat(new JournalReader(database).events(Scribe.ID, 0, 10)).hasSize(1);
    }
  }

  @Test
  void idsAreNeverIssuedTwiceAndTheFirstEpochStays() {
    ClusterTable first = new ClusterTable(database, CLUSTER);
    ClusterTable second = new ClusterTable(database, CLUSTER + 5);
    assertThat(second.firstEpoch()).isEqualTo(CLUSTER);
    assertThat(
            IntStream.range(0, 40)
                .parallel()
                .mapToObj(i -> (i % 2 == 0 ? first : second).nextAppId()))
        .doesNotHaveDuplicates();
    assertThat(first.hasIssued(new AppId(CLUSTER, 40))).isTrue();
    assertThat(first.hasIssued(new AppId(CLUSTER, 41))).isFalse();
    assertThat(database.now()).isGreaterThan(CLUSTER);
  }

  @Test
  void theFirstKeyWithAnIdWinsAndOldOnesAreDropped() {
    KeyTable keys = new KeyTable(database);
    keys.add("p", key(1, 1), 0);
    keys.add("other", key(1, 1), 0);
    keys.add("p", key(2, 2), 0);
    keys.add("p", key(2, 3), 2);
    assertThat(keys.load("p")).containsExactly(key(2, 2));
    assertThat(keys.load("other")).containsExactly(key(1, 1));
  }

  @Test
  void aNodeThatHasRegisteredAgainIsNotForgotten() {
    NodeTable nodes = new NodeTable(database);
    nodes.record(NodeId.parse("a:1"), 10);
    nodes.record(NodeId.parse("b:1"), 10);
    nodes.record(NodeId.parse("b:1"), 30);
    nodes.forget(NodeId.parse("a:1"), 20);
    nodes.forget(NodeId.parse("b:1"), 20);
    assertThat(nodes.all()).containsExactly(NodeId.parse("b:1"));
  }

  @Test
  void applicationsKeepTheirNewestViewAndAreFiltered() {
    AppTable apps = new AppTable(database, CLUSTER);
    apps.publish(List.of(app(1, 2, true), app(2, 2, true), app(3, 1, false)));
    apps.publish(List.of(app(1, 1, false)));

    assertThat(apps.list(AppFilter.ALL, 10, 100))
        .containsExactly(app(3, 1, false), app(2, 2, true), app(1, 2, true));
    assertThat(apps.list(AppFilter.ALL, 1, 100)).containsExactly(app(3, 1, false), app(2, 2, true));
    assertThat(
            apps.list(
                new AppFilter(
                    Set.of("KILLED"),
                    Set.of("ann"),
                    Set.of("root.q"),
                    Set.of("Spark"),
                    Set.of("TAG2"),
                    "o'name",
                    1,
                    200,
                    1,
                    2000),
                10,
                100))
        .containsExactly(app(2, 2, true));
    assertThat(apps.awake()).containsExactly(new AppId(CLUSTER, 3));
    assertThat(apps.hasLive()).isTrue();
    assertThat(apps.withTimeline(3, 1)).containsExactly(app(2, 2, true));
    assertThat(apps.inFlow("ann", "o'name", 200, 2, 10)).containsExactly(app(1, 2, true));
  }

  @Test
  void timelineWritesMergeAndMetricsAreReadLatestFirst() {
    TimelineTables tables = new TimelineTables(database);
    Cell sum = Cell.of(Cell.Kind.AGGREGATION, "m", "SUM");
    tables.write(
        List.of(
            new StoredEntity(
                1,
                "T",
                "e",
                5,
                100L,
                "bob",
                List.of(Cell.of(Cell.Kind.INFO, "k", "1"), sample(1), sample(2), sum))));
    StoredEntity update = entity(1, "e", Cell.of(Cell.Kind.INFO, "k", "2"), sample(3));
    tables.write(List.of(update, update));

    StoredEntity head = tables.find(1, "T", "e").orElseThrow();
    assertThat(head).isEqualTo(new StoredEntity(1, "T", "e", 5, 100L, "bob", List.of()));
    assertThat(tables.withCells(head, Set.of(Cell.Kind.INFO), ALL_SAMPLES).cells())
        .containsExactly(Cell.of(Cell.Kind.INFO, "k", "2"));
    assertThat(tables.withCells(head, Set.of(Cell.Kind.METRIC), new Samples(2, 0, 9)).cells())
        .containsExactly(sample(3), sample(2));
    assertThat(tables.withCells(head, Set.of(Cell.Kind.METRIC), new Samples(9, 0, 1)).cells())
        .containsExactly(sample(1));
    assertThat(tables.contributions(1))
        .containsExactly(new TimelineTables.Contribution("m", "SUM", 3, "30"));
    assertThat(tables.pageOfUser("bob", "T", Position.FIRST, 9)).containsExactly(head);
    assertThat(tables.types(1)).containsExactly("T");
  }

  @Test
  void timelinePagesGoInByteOrderAndTheLongestKeysFit() {
    TimelineTables tables = new TimelineTables(database);
    tables.write(Stream.of("b", "B", "é", "a").map(id -> entity(1, id)).toList());
    assertThat(tables.page(1, "T", Position.FIRST, 9))
        .extracting(StoredEntity::id)
        .containsExactly("B", "a", "b", "é");
    assertThat(tables.page(1, "T", new Position(0, "a", 1), 2))
        .extracting(StoredEntity::id)
        .containsExactly("a", "b");
    assertThat(tables.find(1, "T", "no\0such")).isEmpty();

    Random random = new Random(1);
    Supplier<String> longest = () -> new String(random.ints(600, 33, 127).toArray(), 0, 600);
    StoredEntity wide =
        new StoredEntity(
            2,
            longest.get(),
            longest.get(),
            0,
            null,
            longest.get(),
            List.of(new Cell(Cell.Kind.IS_RELATED_TO, longest.get(), 1, "." + longest.get(), "1")));
    tables.write(List.of(wide));
    assertThat(tables.withCells(wide, Set.of(Cell.Kind.IS_RELATED_TO), ALL_SAMPLES))
        .isEqualTo(wide);
  }

  @Test
  void retentionRemovesOnlyWhatHasEnded() {
    new AppTable(database, CLUSTER).publish(List.of(app(1, 2, true), app(2, 1, false)));
    TimelineTables tables = new TimelineTables(database);
    tables.write(
        List.of(
            entity(
                1,
                "e",
                IntStream.range(0, 2500).mapToObj(StorageContract::sample).toArray(Cell[]::new)),
            entity(2, "e")));
    tables.setOffset(1, 0, 4);
    tables.setOffset(1, 0, 9);
    assertThat(tables.offset(1, 0)).isEqualTo(9);

    tables.purge(Long.MAX_VALUE);

    assertThat(List.of(tables.isKept(1), tables.isKept(2))).containsExactly(false, true);
    assertThat(tables.withCells(entity(1, "e"), Set.of(Cell.Kind.METRIC), ALL_SAMPLES).cells())
        .isEmpty();
    assertThat(tables.types(1)).isEmpty();
    assertThat(tables.offset(1, 0)).isZero();
    assertThat(tables.types(2)).containsExactly("T");
  }

  @Test
  void aRemovalThatIsCutShortKeepsItsProgressAndIsFinishedLater() {
    AppId app = new AppId(CLUSTER, 1);
    String attempt = "RMAppAttempt|" + app.attempt(1);
    String live = "RMApp|" + new AppId(CLUSTER, 2);
    String unlisted = "RMApp|" + new AppId(CLUSTER, 3);
    AppTable apps = new AppTable(database, CLUSTER);
    apps.publish(List.of(app(1, 2, true), app(2, 1, false)));
    insertEvents(attempt, 1200, String.valueOf(MEMBER));
    List.of(live, unlisted).forEach(id -> insertEvents(id, 1, String.valueOf(MEMBER)));
    new UsageTotals(database, apps).catchUp(); // This makes the last event's removal fail.
    List<String> obstacle =
        database.isShared()
            ? List.of(
                "CREATE TABLE obstacle (event BIGINT REFERENCES event_journal (ordering))",
                "INSERT INTO obstacle SELECT ordering FROM event_journal WHERE sequence_number = 1200")
            : List.of(
                "CREATE TRIGGER obstacle BEFORE DELETE ON event_journal WHEN OLD.sequence_number = 1200 BEGIN SELECT RAISE(ABORT, 'obstacle'); END");
    obstacle.forEach(statement -> database.write(sql -> sql.update(statement)));
    JournalReader journal = new JournalReader(database);

    assertThatThrownBy(() -> new Retention(database, CLUSTER).removeBefore(CLUSTER))
        .hasMessageContaining("obstacle");
    assertThat(journal.events(attempt, 0, 2000)).hasSize(200);
    assertThat(apps.find(app)).isPresent();

    database.write(
        sql -> sql.update(database.isShared() ? "DROP TABLE obstacle" : "DROP TRIGGER obstacle"));
    new Retention(database, CLUSTER).removeBefore(CLUSTER);
    assertThat(journal.journals("")).containsExactly(live);
    assertThat(apps.find(app)).isEmpty();
  }

  @Test
  void skippedIdsAreNotIssuedAndCannotUseUpTheRest() {
    assertThatThrownBy(() -> ClusterTable.skipAppIds(database, 5))
        .hasMessageContaining("belongs to no cluster");
    ClusterTable ids = new ClusterTable(database, CLUSTER);
    assertThat(ClusterTable.skipAppIds(database, 5)).isEqualTo(new AppId(CLUSTER, 6));
    assertThatThrownBy(() -> ClusterTable.skipAppIds(database, Integer.MAX_VALUE))
        .hasMessageContaining("Skip fewer");
    assertThat(ids.nextAppId()).isEqualTo(new AppId(CLUSTER, 6));
  }

  void insertEvents(String journal, int count, String writer) {
    database.write(
        sql ->
            sql.update(
                """
                WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
                INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp,
                  adapter_manifest, event_payload, event_ser_id, event_ser_manifest)
                SELECT ?, n, ?, 1, '', ?, 0, '' FROM numbers""",
                count,
                journal,
                writer,
                new byte[1]));
  }

  @Test
  void aSchemaFromANewerReleaseIsRefused() {
    database.write(sql -> sql.update("UPDATE flyway_schema_history SET version = '999'"));
    assertThatThrownBy(this::reopen).hasMessageContaining("schema 999, from a newer Bobbin");
  }

  abstract void reopen();

  static AppView app(int number, long version, boolean ended) {
    QueuePosition placement = new QueuePosition("root.q", 0);
    Submission submission =
        new Submission(
            "ann",
            "o'name",
            "SPARK",
            List.of("Tag" + number),
            placement,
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
            Terms.NONE);
    return new AppView(
        new AppId(CLUSTER, number),
        version,
        submission,
        placement,
        100L * number,
        0,
        ended ? AppPhase.KILLED : AppPhase.RUNNING,
        1,
        List.of(),
        EarlierAttempts.NONE,
        ended ? Outcome.killed("", 1000L * number) : null,
        ended,
        !ended);
  }

  static StoredEntity entity(int app, String id, Cell... cells) {
    return new StoredEntity(app, "T", id, 0, null, null, List.of(cells));
  }

  static Cell sample(int at) {
    return new Cell(Cell.Kind.METRIC, "m", at, "", String.valueOf(10 * at));
  }

  static SigningKey key(int id, int secret) {
    return new SigningKey(id, Secret.of(new byte[] {0, (byte) secret, -1}), CLUSTER, CLUSTER + 1);
  }
}
