package dev.bobbin.settings;

import static dev.bobbin.settings.Setting.setting;
import static dev.bobbin.settings.Syntax.COUNT;
import static dev.bobbin.settings.Syntax.FLAG;
import static dev.bobbin.settings.Syntax.LIST;
import static dev.bobbin.settings.Syntax.MILLIS;
import static dev.bobbin.settings.Syntax.PORT;
import static dev.bobbin.settings.Syntax.POSITIVE;
import static dev.bobbin.settings.Syntax.SECONDS;
import static dev.bobbin.settings.Syntax.TEXT;
import static dev.bobbin.settings.Syntax.integer;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.List;

/** The settings that only managers read. */
public interface ManagerKeys {
  String RM = "yarn.resourcemanager.";
  String TIMELINE = "yarn.timeline-service.";
  String WITHIN_QUEUES = RM + "monitor.capacity.preemption.intra-queue-preemption.";

  Setting<String> DB_URL = setting("bobbin.db.url", TEXT, "PostgreSQL's URL, in place of SQLite");
  Setting<String> DB_PASSWORD = setting("bobbin.db.password", TEXT, "PostgreSQL's password");
  Setting<Integer> CLUSTER_PORT =
      setting("bobbin.cluster.port", PORT, 0, "The port between managers; 0 for any");
  Setting<String> CLUSTER_NAME =
      setting(RM + "cluster-id", TEXT, "yarn_cluster", "The cluster's name in the timeline");
  Setting<Integer> RPC_HANDLERS =
      setting("bobbin.rpc.handlers", integer(1, 1000), 16, "Threads for each RPC port");

  Setting<Boolean> ACLS_ENABLED =
      setting("yarn.acl.enable", FLAG.or("0", false), true, "If false, everyone administers");
  Setting<String> ADMINS =
      setting("yarn.admin.acl", TEXT, "Administrators; else the manager's account");

  Setting<String> INCLUDE_FILE =
      setting(RM + "nodes.include-path", TEXT, "A file of hosts that may join");
  Setting<String> EXCLUDE_FILE =
      setting(RM + "nodes.exclude-path", TEXT, "A file of hosts that may not join");
  Setting<Integer> AUDIT_FILE_KB =
      setting("bobbin.audit.file-size-kb", POSITIVE, 10_240, "The size of one audit file");
  Setting<Integer> AUDIT_FILES =
      setting("bobbin.audit.files", integer(2, 1000), 10, "How many audit files are kept");
  Setting<Duration> TOKEN_RENEWAL =
      setting(
          RM + "delegation.token.renew-interval", MILLIS, ofDays(1), "A token's life unrenewed");
  Setting<Duration> TOKEN_LIFETIME =
      setting(RM + "delegation.token.max-lifetime", MILLIS, ofDays(7), "A token's longest life");
  Setting<Boolean> REPLACES_TOKENS =
      setting(
          RM + "proxy-user-privileges.enabled",
          FLAG,
          false,
          "Whether HDFS tokens are replaced before they end");
  Setting<Duration> REPLACEMENT_LEAD =
      setting(
          RM + "system-credentials.valid-time-remaining",
          MILLIS,
          ofHours(3),
          "How long before their end");
  Setting<String> TIMELINE_V1_HOST =
      setting(TIMELINE + "hostname", TEXT, "localhost", "The site's timeline server of version 1");
  Setting<String> TIMELINE_V1_HTTP =
      setting(TIMELINE + "webapp.address", TEXT, "Where its tokens are renewed");
  Setting<String> TIMELINE_V1_HTTPS =
      setting(TIMELINE + "webapp.https.address", TEXT, "The same, under TLS");
  Setting<Duration> MASTER_KEY_ROLL =
      setting(
          RM + "am-rm-tokens.master-key-rolling-interval-secs",
          SECONDS,
          ofDays(1),
          "How often the key for masters changes");
  Setting<Duration> CONTAINER_KEY_ROLL =
      setting(
          RM + "container-tokens.master-key-rolling-interval-secs",
          SECONDS,
          ofDays(1),
          "How often the key for containers changes");
  Setting<Duration> NODE_KEY_ROLL =
      setting(
          RM + "nm-tokens.master-key-rolling-interval-secs",
          SECONDS,
          ofDays(1),
          "How often the key for nodes changes");

  Setting<Integer> ATTEMPTS =
      setting(RM + "am.max-attempts", POSITIVE, 2, "Attempts, unless asked; if set, also the most");
  Setting<Integer> ATTEMPTS_CAP =
      setting(RM + "am.global.max-attempts", POSITIVE, 100, "The most attempts to ask for");
  Setting<Duration> MASTER_EXPIRY =
      setting(
          "yarn.am.liveness-monitor.expiry-interval-ms",
          MILLIS,
          ofMinutes(15),
          "When a silent master has failed");
  Setting<Duration> NODE_EXPIRY =
      setting(
          "yarn.nm.liveness-monitor.expiry-interval-ms",
          MILLIS,
          ofMinutes(10),
          "When a silent worker is lost");
  Setting<Duration> CONTAINER_EXPIRY =
      setting(
          RM + "rm.container-allocation.expiry-interval-ms",
          MILLIS,
          ofMinutes(10),
          "When a container that was never started is taken back");
  Setting<Duration> HEARTBEAT =
      setting(
          RM + "nodemanagers.heartbeat-interval-ms",
          MILLIS,
          ofSeconds(1),
          "Time between heartbeats");
  Setting<Duration> DRAIN_TIMEOUT =
      setting(
          RM + "nodemanager-graceful-decommission-timeout-secs",
          SECONDS,
          ofHours(1),
          "How long a drain waits");
  Setting<Duration> HISTORY_RETENTION =
      setting("bobbin.history.retain-seconds", SECONDS, ofDays(30), "How long history is kept");
  Setting<Integer> MAX_LISTED =
      setting(RM + "max-completed-applications", COUNT, 10_000, "Ended applications in one answer");
  Setting<Duration> AGGREGATION_TIMEOUT =
      setting(
          "yarn.log-aggregation-status.time-out.ms",
          MILLIS,
          ofMinutes(10),
          "How long a worker's upload of logs is awaited");

  Setting<Duration> AGGREGATE_RETENTION =
      setting(
          "yarn.log-aggregation.retain-seconds",
          Syntax.SECONDS_OR_NONE,
          Duration.ZERO,
          "When aggregated logs are deleted; -1 for never");
  Setting<Duration> AGGREGATE_CHECKS =
      setting(
          "yarn.log-aggregation.retain-check-interval-seconds",
          Syntax.SECONDS_OR_NONE,
          Duration.ZERO,
          "Time between looks for them; -1 for a tenth of that");
  Setting<Integer> MIN_MB =
      setting(
          "yarn.scheduler.minimum-allocation-mb",
          POSITIVE,
          1024,
          "The least memory of a container");
  Setting<Integer> MIN_VCORES =
      setting(
          "yarn.scheduler.minimum-allocation-vcores",
          POSITIVE,
          1,
          "The fewest vcores of a container");
  Setting<Integer> MAX_MB =
      setting("yarn.scheduler.maximum-allocation-mb", POSITIVE, "The most memory of a container");
  Setting<Integer> MAX_VCORES =
      setting(
          "yarn.scheduler.maximum-allocation-vcores", POSITIVE, "The most vcores of a container");
  Setting<List<String>> RESOURCE_TYPES =
      setting("yarn.resource-types", LIST, List.of(), "Names of countable resources");
  Setting<String> RESOURCE_UNITS =
      setting("yarn.resource-types.NAME.units", TEXT, "", "The unit of a countable resource");
  Setting<String> SCHEDULER =
      setting(
          RM + "scheduler.class", TEXT, "", "If it is the Fair Scheduler, queues are in its file");
  Setting<String> QUEUE_STORE =
      setting(
          "yarn.scheduler.configuration.store.class",
          TEXT,
          "file",
          "Unless it is file, yarn schedulerconf changes the queues");
  Setting<String> FAIR_FILE =
      setting(
          "yarn.scheduler.fair.allocation.file",
          TEXT,
          "fair-scheduler.xml",
          "The Fair Scheduler's file");
  Setting<Boolean> FAIR_PREEMPTION =
      setting("yarn.scheduler.fair.preemption", FLAG, false, "Whether its queues preempt");
  Setting<Boolean> FAIR_USER_QUEUES =
      setting(
          "yarn.scheduler.fair.user-as-default-queue",
          FLAG,
          true,
          "Without placement rules, each user has a queue");
  Setting<Boolean> FAIR_NEW_QUEUES =
      setting(
          "yarn.scheduler.fair.allow-undeclared-pools",
          FLAG,
          true,
          "Without placement rules, queues are made on demand");
  Setting<Integer> MAX_PRIORITY =
      setting("yarn.cluster.max-application-priority", COUNT, "The highest priority");
  Setting<Integer> LOCALITY_WAIT_MS =
      setting("bobbin.scheduler.locality-wait-ms", COUNT, 1000, "The wait for a host, then a rack");
  Setting<Boolean> PREEMPTION =
      setting(RM + "scheduler.monitor.enable", FLAG, true, "Whether containers are preempted");
  Setting<Integer> PREEMPTION_GRACE_MS =
      setting(
          RM + "monitor.capacity.preemption.max_wait_before_kill",
          COUNT,
          15_000,
          "Time from the warning to the kill");
  Setting<Boolean> RIVALRY =
      setting(
          WITHIN_QUEUES + "enabled",
          FLAG,
          false,
          "Whether one queue's applications preempt each other");
  Setting<String> RIVALRY_ORDER =
      setting(
          WITHIN_QUEUES + "preemption-order-policy",
          TEXT,
          "userlimit_first",
          "With priority_first, priorities do too");
  Setting<Double> RIVALRY_THRESHOLD =
      setting(
          WITHIN_QUEUES + "minimum-threshold",
          Syntax.decimal(100),
          0.5,
          "How much of its guarantee such a queue must use");
  Setting<String> RACK_SCRIPT =
      setting("net.topology.script.file.name", TEXT, "Prints hosts' racks");
  Setting<String> RACK_TABLE = setting("net.topology.table.file.name", TEXT, "Lists hosts' racks");
  Setting<String> RACK_CLASS =
      setting("net.topology.node.switch.mapping.impl", TEXT, "A class that finds hosts' racks");

  Setting<Duration> TIMELINE_RETENTION =
      setting(TIMELINE + "ttl-ms", MILLIS, ofDays(30), "How long timeline data is kept");
  Setting<Duration> COLLECTOR_RENEWAL =
      setting(
          TIMELINE + "delegation.token.renew-interval",
          MILLIS,
          ofDays(1),
          "A collector token's life unrenewed");
  Setting<Duration> COLLECTOR_LIFETIME =
      setting(
          TIMELINE + "delegation.token.max-lifetime",
          MILLIS,
          ofDays(7),
          "A collector token's longest life");
  Setting<Duration> COLLECTOR_LINGER =
      setting(
          TIMELINE + "app-collector.linger-period.ms",
          MILLIS,
          ofMinutes(1),
          "How long a collector outlives the last master");
}
