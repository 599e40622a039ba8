package dev.bobbin.cli;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.gateway.service.apps.Apps;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import java.net.URI;
import java.time.Duration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;

/** An application as {@code apps} and {@code status} show it. Its fields are their JSON. */
record AppSummary(
    String id,
    String name,
    String type,
    String user,
    String queue,
    YarnApplicationState state,
    FinalApplicationStatus finalStatus,
    float progress,
    long startTime,
    long finishTime,
    int attempt,
    int containers,
    long memoryMb,
    int vcores,
    String trackingUrl,
    String historyUrl,
    String diagnostics) {

  static AppSummary of(ApplicationReport report) {
    ApplicationResourceUsageReport usage = report.getApplicationResourceUsageReport();
    ApplicationAttemptId attempt = report.getCurrentApplicationAttemptId();
    String original = requireNonNullElse(report.getOriginalTrackingUrl(), "");
    return new AppSummary(
        report.getApplicationId().toString(),
        requireNonNullElse(report.getName(), ""),
        requireNonNullElse(report.getApplicationType(), ""),
        requireNonNullElse(report.getUser(), ""),
        requireNonNullElse(report.getQueue(), ""),
        report.getYarnApplicationState(),
        report.getFinalApplicationStatus(),
        report.getProgress(),
        report.getStartTime(),
        report.getFinishTime(),
        attempt == null ? -1 : attempt.getAttemptId(),
        usage.getNumUsedContainers(),
        usage.getUsedResources().getMemorySize(),
        usage.getUsedResources().getVirtualCores(),
        requireNonNullElse(report.getTrackingUrl(), ""),
        report.getYarnApplicationState() == YarnApplicationState.FINISHED && !original.equals("N/A")
            ? original
            : "",
        requireNonNullElse(report.getDiagnostics(), "").strip());
  }

  /** From its row, which has no figures of the moment. */
  static AppSummary of(AppView app) {
    Outcome outcome = app.outcome();
    return new AppSummary(
        app.id().toString(),
        app.submission().name(),
        app.submission().type(),
        app.submission().user(),
        app.placement().queue(),
        YarnApplicationState.valueOf(app.phase().name()),
        outcome == null
            ? FinalApplicationStatus.UNDEFINED
            : FinalApplicationStatus.valueOf(outcome.status().name()),
        outcome == null ? 0 : 1,
        app.submittedAt(),
        outcome == null ? 0 : outcome.at(),
        app.attemptCount(),
        -1,
        -1,
        -1,
        "",
        Apps.historyPages(app).map(URI::toString).orElse(""),
        outcome == null ? "" : outcome.diagnostics().strip());
  }

  /** One word for both states: FINISHED alone does not say whether the job worked. */
  String outcome() {
    return state == YarnApplicationState.FINISHED && finalStatus != FinalApplicationStatus.UNDEFINED
        ? finalStatus.name()
        : state.name();
  }

  Duration elapsed() {
    long end = finishTime > 0 ? finishTime : System.currentTimeMillis();
    return Duration.ofMillis(Math.max(0, end - startTime));
  }
}
