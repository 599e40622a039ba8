package dev.bobbin.gateway.api;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.bobbin.demand.Allocation;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.history.WaitCycle;
import dev.bobbin.model.AppId;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.replay.Step;
import dev.bobbin.wire.logs.ContainerLogs;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What {@code /api/v1} says of applications. The server and the CLI share these shapes. */
public interface AppReplies {
  record AppPage(List<AppRow> apps, boolean more) {}

  /** {@code detail} is null for a caller who may not view the application. */
  record AppRow(
      String id,
      String name,
      String type,
      List<String> tags,
      String user,
      String queue,
      int priority,
      String state,
      String finalStatus,
      long submittedAt,
      long endedAt,
      @Nullable AppDetail detail) {
    static AppRow of(AppStatus status, boolean visible) {
      AppView app = status.app();
      Submission submission = app.submission();
      Outcome outcome = app.outcome();
      return new AppRow(
          app.id().toString(),
          submission.name(),
          submission.type(),
          submission.tags(),
          submission.user(),
          app.placement().queue(),
          app.placement().priority(),
          app.phase().name(),
          outcome == null ? "UNDEFINED" : outcome.status().name(),
          app.submittedAt(),
          outcome == null ? 0 : outcome.at(),
          visible ? AppDetail.of(status) : null);
    }
  }

  record AppDetail(
      float progress,
      int containers,
      long memoryMb,
      long vcores,
      Map<String, Double> seconds,
      String diagnostics,
      boolean hasUi,
      boolean hasHistory,
      List<AttemptRow> attempts) {
    static AppDetail of(AppStatus status) {
      return new AppDetail(
          status.progress(),
          status.containers(),
          status.used().memoryMb(),
          status.used().vcores(),
          status.usage().seconds(),
          status.diagnostics(),
          Apps.masterPages(status.app()).isPresent(),
          Apps.historyPages(status.app()).isPresent(),
          status.app().attempts().stream().map(AttemptRow::of).toList());
    }
  }

  record AttemptRow(
      String id,
      int number,
      String state,
      long startedAt,
      long endedAt,
      String node,
      String container,
      String diagnostics) {
    static AttemptRow of(AttemptReport attempt) {
      Outcome outcome = attempt.outcome();
      Allocation master = attempt.master();
      return new AttemptRow(
          attempt.id().toString(),
          attempt.id().number(),
          attempt.phase().name(),
          attempt.startedAt(),
          outcome == null ? 0 : outcome.at(),
          master == null ? "" : master.grant().node().toString(),
          master == null ? "" : master.id().toString(),
          outcome == null ? "" : outcome.diagnostics());
    }
  }

  /** {@code cycle} has the applications that wait on each other, if this is one. */
  record Why(
      String application,
      String state,
      String queue,
      String summary,
      int unmetRequests,
      List<WaitRow> waits,
      @JsonSetter(nulls = Nulls.AS_EMPTY) List<AppId> cycle) {
    static Why of(AppStatus status, List<AppId> cycle) {
      AppView app = status.app();
      return new Why(
          app.id().toString(),
          app.phase().name(),
          app.placement().queue(),
          cycle.isEmpty() ? status.whyItWaits() : WaitCycle.describe(cycle),
          status.standing().unmetRequests(),
          status.standing().waits().stream()
              .map(wait -> WaitRow.of(wait, !cycle.isEmpty()))
              .toList(),
          cycle);
    }
  }

  record WaitRow(
      int priority,
      long allocationRequestId,
      boolean master,
      int count,
      Map<String, Long> size,
      String what,
      String reason,
      String cause,
      String remedy,
      List<AppId> behind) {
    static WaitRow of(Wait wait, boolean inACycle) {
      return new WaitRow(
          wait.request().priority(),
          wait.request().id(),
          wait.master(),
          wait.count(),
          wait.size().byName(),
          wait.what(),
          wait.reason().name(),
          wait.cause(),
          inACycle
              ? "Those applications wait too, so do not count on their ending."
              : wait.remedy(),
          wait.behind());
    }
  }

  /**
   * The logs that can be read now.
   *
   * @param ended no container runs or will
   * @param gaps why others are missing
   * @param worthRetrying a gap comes from a failure that may pass
   */
  record LogFiles(
      boolean ended, List<String> gaps, boolean worthRetrying, List<ContainerLogs> containers) {}

  record LogHosts(boolean ended, Set<String> servers, Set<String> unreachableHosts) {}

  record Viewer(boolean allowed) {}

  record UiTicket(String prefix) {}

  record Steps(List<Step> steps) {}
}
