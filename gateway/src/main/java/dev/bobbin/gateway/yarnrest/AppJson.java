package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Joiner;
import dev.bobbin.demand.Allocation;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.gateway.service.reports.AppReports;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Outcome;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.api.records.ApplicationTimeout;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;

/**
 * Applications and attempts in YARN's JSON. It starts from the RPC report, so that the two agree.
 */
final class AppJson {
  private static final String NONE = "N/A";

  private AppJson() {}

  static ObjectNode application(AppReports reports, ApplicationReport report, AppStatus status) {
    ApplicationId id = report.getApplicationId();
    boolean ended = report.getFinishTime() > 0;
    boolean tracked = !report.getTrackingUrl().equals(NONE);
    ObjectNode json =
        Shapes.object()
            .put("id", id.toString())
            .put("user", report.getUser())
            .put("name", report.getName())
            .put("queue", report.getQueue())
            .put("state", report.getYarnApplicationState().name())
            .put("finalStatus", report.getFinalApplicationStatus().name())
            .put("progress", 100 * report.getProgress())
            .put(
                "trackingUI",
                !tracked
                    ? "UNASSIGNED"
                    : ended
                        ? "History"
                        : report.getYarnApplicationState() == YarnApplicationState.RUNNING
                            ? "ApplicationMaster"
                            : "UNASSIGNED")
            .put("diagnostics", report.getDiagnostics())
            .put("clusterId", id.getClusterTimestamp())
            .put("applicationType", report.getApplicationType())
            .put("applicationTags", String.join(",", new TreeSet<>(report.getApplicationTags())))
            .put("priority", report.getPriority().getPriority())
            .put("startedTime", report.getStartTime())
            .put("launchTime", report.getLaunchTime())
            .put("finishedTime", report.getFinishTime())
            .put(
                "elapsedTime",
                Math.max(
                    0,
                    (ended ? report.getFinishTime() : System.currentTimeMillis())
                        - report.getStartTime()))
            .put("unmanagedApplication", report.isUnmanagedApp())
            .put("appNodeLabelExpression", label(report.getAppNodeLabelExpression()))
            .put("amNodeLabelExpression", label(report.getAmNodeLabelExpression()));
    if (tracked) {
      json.put("trackingUrl", report.getTrackingUrl());
    }
    if (report.getRpcPort() >= 0) {
      json.put("amRPCAddress", report.getHost() + ":" + report.getRpcPort());
    }
    if (report.getLogAggregationStatus() != null) {
      json.put("logAggregationStatus", report.getLogAggregationStatus().name());
    }
    // The report hides the attempt from a caller who may not view the application.
    AttemptReport attempt =
        report.getCurrentApplicationAttemptId().getAttemptId() < 0 ? null : status.current();
    Allocation master = attempt == null ? null : attempt.master();
    if (master != null) {
      json.put("amContainerLogs", reports.logUrl(master, report.getUser()))
          .put("amHostHttpAddress", master.grant().httpAddress())
          .put("masterNodeId", master.grant().node().toString());
    }
    addUsage(json, report.getApplicationResourceUsageReport());
    json.set(
        "timeouts",
        Shapes.list(
            "timeout",
            report.getApplicationTimeouts().values().stream().map(AppJson::timeout).toList()));
    return json;
  }

  static ObjectNode timeout(ApplicationTimeout timeout) {
    return Shapes.object()
        .put("type", timeout.getTimeoutType().name())
        .put("expiryTime", timeout.getExpiryTime())
        .put("remainingTimeInSeconds", timeout.getRemainingTime());
  }

  static ObjectNode attempt(AppReports reports, AttemptView view, String user) {
    AttemptReport attempt = view.report();
    Allocation master = attempt.master();
    Outcome outcome = attempt.outcome();
    return Shapes.object()
        .put("id", attempt.id().number())
        .put("appAttemptId", attempt.id().toString())
        .put("appAttemptState", attempt.phase().name())
        .put("blacklistedNodes", String.join(", ", view.blacklist()))
        .put("nodesBlacklistedBySystem", Joiner.on(", ").join(view.avoided()))
        .put("startTime", attempt.startedAt())
        .put("finishedTime", outcome == null ? 0 : outcome.at())
        .put("containerId", master == null ? "" : master.id().toString())
        .put("nodeId", master == null ? "" : master.grant().node().toString())
        .put("nodeHttpAddress", master == null ? "" : master.grant().httpAddress())
        .put("logsLink", master == null ? "" : reports.logUrl(master, user));
  }

  private static void addUsage(ObjectNode json, ApplicationResourceUsageReport usage) {
    json.put("allocatedMB", usage.getUsedResources().getMemorySize())
        .put("allocatedVCores", usage.getUsedResources().getVirtualCores())
        .put("reservedMB", usage.getReservedResources().getMemorySize())
        .put("reservedVCores", usage.getReservedResources().getVirtualCores())
        .put("runningContainers", usage.getNumUsedContainers())
        .put("memorySeconds", usage.getMemorySeconds())
        .put("vcoreSeconds", usage.getVcoreSeconds())
        .put("preemptedMemorySeconds", usage.getPreemptedMemorySeconds())
        .put("preemptedVcoreSeconds", usage.getPreemptedVcoreSeconds())
        .put("queueUsagePercentage", usage.getQueueUsagePercentage())
        .put("clusterUsagePercentage", usage.getClusterUsagePercentage())
        .set(
            "resourceSecondsMap",
            Shapes.list(
                "entry",
                new TreeMap<>(usage.getResourceSecondsMap())
                    .entrySet().stream()
                        .map(
                            entry ->
                                Shapes.object()
                                    .put("key", entry.getKey())
                                    .put("value", entry.getValue()))
                        .toList()));
  }

  /** RPC spells out the default partition for people; REST leaves it empty. */
  private static String label(String name) {
    return name.equals(NodeLabel.NODE_LABEL_EXPRESSION_NOT_SET)
            || name.equals(NodeLabel.DEFAULT_NODE_LABEL_PARTITION)
        ? ""
        : name;
  }
}
