package dev.bobbin.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Host;
import dev.bobbin.harness.Postgres;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseCopy;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.persistence.MemberTable;
import dev.bobbin.persistence.MemberTable.Member;
import dev.bobbin.persistence.WriteProbe;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.protocol.CollectorData;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What PostgreSQL must do for several managers, however they reach it. */
abstract class SharedStorageContract extends StorageContract {
  static Postgres postgres;
  String url;

  /** The URL of an empty database. */
  abstract String newDatabase() throws SQLException;

  @BeforeAll
  static void startServer() throws IOException {
    postgres = new Postgres(Host.LOOPBACK);
  }

  @AfterAll
  static void stopServer() {
    postgres.close();
  }

  @Override
  Database open(Path directory) throws SQLException {
    url = newDatabase();
    Database opened = Database.postgresql(url, postgres.password);
    try (MemberTable members = new MemberTable(opened)) {
      members.enter(MEMBER, "first", "web");
    }
    return opened;
  }

  @Override
  void reopen() {
    Database.postgresql(url, postgres.password).close();
  }

  @Test
  void managersThatStartTogetherMigrateOnceAndFoundOneCluster() throws Exception {
    String empty = newDatabase();
    List<List<String>> seeds =
        together(
            4,
            uid -> {
              try (Database own = Database.postgresql(empty, postgres.password);
                  MemberTable members = new MemberTable(own)) {
                return members.enter(uid, "m" + uid, "web");
              }
            });
    assertThat(seeds).filteredOn(List::isEmpty).hasSize(1);
    assertThat(seeds)
        .filteredOn(list -> !list.isEmpty())
        .containsOnly(List.of("m" + seeds.indexOf(List.of())));
  }

  @Test
  void ofTwoManagersThatEvictEachOtherOneStays() throws Exception {
    try (MemberTable members = new MemberTable(database)) {
      members.enter(MEMBER + 1, "second", "web");
    }
    List<Boolean> won =
        together(
            2,
            side -> {
              try (MemberTable members = new MemberTable(database)) {
                return members.evict(MEMBER + side, MEMBER + 1 - side);
              }
            });
    assertThat(won).containsExactlyInAnyOrder(true, false);
    assertThat(MemberTable.list(database)).hasSize(1);
  }

  @Test
  void aBeatSavesAMemberAndAnEvictedOneCannotWrite() {
    try (MemberTable members = new MemberTable(database);
        Scribe scribe = new Scribe(database, MEMBER)) {
      Member seen = members.beat(MEMBER, true).get(0);
      Member later = members.beat(MEMBER, true).get(0);
      assertThat(members.evictSilent(seen)).isFalse();
      scribe.write("as a member").join();

      assertThat(members.evictSilent(later)).isTrue();
      long before = System.nanoTime();
      CompletableFuture<CollectorData> late = scribe.write("evicted");

      assertThat(
              Cluster.patiently()
                  .until(() -> database.journalFailureSince(before), Optional::isPresent)
                  .get())
          .hasMessageContaining("was evicted");
      assertThat(late).isNotDone();
      assertThat(new JournalReader(database).events(Scribe.ID, 0, 10)).hasSize(1);
      assertThat(members.beat(MEMBER, true)).as("a beat does not bring it back").isEmpty();
    }
  }

  @Test
  void anEventThatNamesNoMemberIsRefused() {
    for (String writer : List.of("", "8", "0f8fad5b-d9cb-469f-a165-70867728950e")) {
      assertThatThrownBy(() -> insertEvents("RMApp|a", 1, writer))
          .hasMessageContaining("may not write");
    }
  }

  @Test
  void aReadOnlyConnectionCannotWrite() {
    try (Database reader = Database.postgresqlReadOnly(url, postgres.password)) {
      assertThat(new WriteProbe(reader).run()).isEqualTo(WriteProbe.Result.FAILED);
    }
    assertThat(new WriteProbe(database).run()).isEqualTo(WriteProbe.Result.WRITTEN);
  }

  @Test
  void aCopyHasEveryTableAndCarriesOn(@TempDir Path directory) throws SQLException {
    try (Database from = Database.sqlite(directory.resolve("bobbin.db"));
        Database to = Database.postgresql(newDatabase(), postgres.password);
        MemberTable members = new MemberTable(to)) {
      new ClusterTable(from, CLUSTER).nextAppId();
      new KeyTable(from).add("p", key(1, 1), 0);
      new AppTable(from, CLUSTER).publish(List.of(app(1, 2, true)));
      new TimelineTables(from)
          .write(
              List.of(
                  entity(
                      1,
                      "e",
                      IntStream.range(0, 450)
                          .mapToObj(StorageContract::sample)
                          .toArray(Cell[]::new))));
      try (Scribe scribe = new Scribe(from, MEMBER)) {
        scribe.write("a", "b", "c").join();
      }

      assertThat(DatabaseCopy.copy(from, to))
          .containsEntry("timeline_cells", 450L)
          .containsEntry("event_journal", 3L);

      assertThat(new ClusterTable(to, 1).nextAppId()).isEqualTo(new AppId(CLUSTER, 2));
      assertThat(new KeyTable(to).load("p")).containsExactly(key(1, 1));
      assertThat(new AppTable(to, CLUSTER).list(AppFilter.ALL, 9, 100))
          .containsExactly(app(1, 2, true));
      members.enter(MEMBER, "first", "web");
      try (Scribe scribe = new Scribe(to, MEMBER)) {
        assertThat(scribe.write("d").join().generation()).isEqualTo(4);
      }
      assertThatThrownBy(
              () -> to.write(sql -> sql.update("INSERT INTO event_journal (writer) VALUES ('')")))
          .as("the fence is up again")
          .hasMessageContaining("may not write");
      assertThatThrownBy(() -> DatabaseCopy.copy(from, to))
          .hasMessageContaining("already belongs to a cluster");
    }
  }

  private static <T> List<T> together(int count, IntFunction<T> work) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      List<Callable<T>> calls =
          IntStream.range(0, count).<Callable<T>>mapToObj(i -> () -> work.apply(i)).toList();
      List<T> results = new ArrayList<>();
      for (Future<T> result : threads.invokeAll(calls)) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdown();
    }
  }
}
