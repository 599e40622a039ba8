package dev.bobbin.gateway;

import static dev.bobbin.gateway.RawMaster.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bobbin.cluster.Databases;
import dev.bobbin.persistence.Database;
import dev.bobbin.replay.Bundle;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a manager does with its journal over time: snapshots, damage and the retention. */
class HistoryTest {
  @Test
  void snapshotsEqualReplayAndDamageStopsOnlyItsOwnEntity(@TempDir Path directory)
      throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      FakeWorker worker = manager.worker("localhost", 16);
      YarnClient client = manager.client();
      RawMaster busy = manager.master("default");
      for (int i = 0; i < 510; i++) {
        ResourceRequest unmet = row("elsewhere", i);
        unmet.setRelaxLocality(false);
        busy.ask(unmet);
      }
      RawMaster brokenApp = manager.master("default");
      ApplicationId brokenAttempt =
          client.submitApplication(TestManager.managed(client, "default", 1));
      worker.masterToken(brokenAttempt, 1);
      Replay replay = Replay.until(exported(manager, busy.app()), (step, event) -> false);
      assertThat(replay.snapshotsChecked()).isPositive();
      assertThat(problems(manager, busy.app())).isEmpty();

      ApplicationAttemptId first = ApplicationAttemptId.newInstance(brokenAttempt, 1);
      change(
          manager,
          "UPDATE event_journal SET event_payload = x'00ff' WHERE sequence_number = 2 AND persistence_id IN (?, ?)",
          "RMAppAttempt|" + first,
          "RMApp|" + brokenApp.app());
      change(
          manager,
          "UPDATE snapshot SET snapshot_payload = x'00ff' WHERE persistence_id = ?",
          "RMAppAttempt|" + busy.attempt);
      manager.restart();

      assertThatThrownBy(() -> client.getApplicationReport(brokenApp.app()))
          .hasMessageContaining("RMApp|" + brokenApp.app() + " is damaged at event 2");
      assertThat(client.getApplications()).hasSize(3);
      worker.masterToken(brokenAttempt, 2);
      await().until(() -> !worker.has(ContainerId.newContainerId(first, 1)));

      busy.ask(row("*", 1));
      busy.awaitGranted(1);
      assertThat(problems(manager, brokenAttempt))
          .containsExactly(
              "RMAppAttempt|%s, event 2: the event is damaged: its bytes are not a valid attempt/Synced."
                  .formatted(first));
      assertThat(problems(manager, busy.app()))
          .singleElement()
          .asString()
          .contains("event 500: its snapshot is damaged");
    }
  }

  @Test
  void theRetentionRemovesEndedApplicationsAndShortensTheSchedulersJournal(@TempDir Path directory)
      throws Exception {
    try (TestManager manager =
        new TestManager(
            directory,
            "bobbin.history.retain-seconds",
            "1",
            "yarn.timeline-service.app-collector.linger-period.ms",
            "1")) {
      manager.worker("h1", 4);
      YarnClient client = manager.client();
      RawMaster kept = manager.master("default");
      kept.ask(row("*", 3));
      kept.awaitGranted(3);
      for (int i = 0; i < 250; i++) {
        client.killApplication(client.submitApplication(TestManager.unmanaged(client, "default")));
      }
      await().until(() -> client.getApplications().size() == 1);
      await()
          .until(
              () ->
                  count(
                          manager,
                          "SELECT MIN(sequence_number) FROM event_journal WHERE persistence_id = 'Scheduler|scheduler'")
                      == 500);
      assertThat(count(manager, "SELECT COUNT(DISTINCT persistence_id) FROM event_journal"))
          .as("an application's three, a node and the scheduler")
          .isEqualTo(5);
      assertThat(
              manager
                  .get(
                      "/api/v1/replay/"
                          + ApplicationId.newInstance(kept.app().getClusterTimestamp(), 2))
                  .body())
          .contains("older than the retention");

      manager.restart();
      RawMaster next = manager.master("default");
      next.ask(row("*", 3));
      next.pollUntil(
          () ->
              !next.granted.isEmpty()
                  && client
                      .getApplicationReport(next.app())
                      .getDiagnostics()
                      .contains("no node has room"));
      assertThat(next.granted).hasSize(1);
      assertThat(problems(manager, kept.app())).isEmpty();
    }
  }

  private static History exported(TestManager manager, ApplicationId app) throws Exception {
    byte[] bundle = manager.get("/api/v1/replay/" + app).body().getBytes(UTF_8);
    return new Bundle("the export", since -> new ByteArrayInputStream(bundle));
  }

  private static List<String> problems(TestManager manager, ApplicationId app) throws Exception {
    History history = exported(manager, app);
    try (Stream<Step> steps = new Replay(history).steps(history, 0)) {
      return steps.map(Step::problem).filter(problem -> !problem.isEmpty()).toList();
    }
  }

  private static void change(TestManager manager, String statement, Object... values) {
    try (Database database = Database.sqlite(Databases.sqliteFile(manager.data))) {
      int changed = database.write(sql -> sql.update(statement, values));
      assertThat(changed).isEqualTo(values.length);
    }
  }

  private static long count(TestManager manager, String query) {
    try (Database database = Database.sqliteReadOnly(Databases.sqliteFile(manager.data))) {
      return database.read(sql -> sql.query(query, row -> row.getLong(1))).get(0);
    }
  }
}
