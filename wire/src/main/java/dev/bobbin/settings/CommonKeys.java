package dev.bobbin.settings;

import static dev.bobbin.settings.ManagerKeys.RM;
import static dev.bobbin.settings.Setting.setting;
import static dev.bobbin.settings.Syntax.FLAG;
import static dev.bobbin.settings.Syntax.LIST;
import static dev.bobbin.settings.Syntax.SECONDS;
import static dev.bobbin.settings.Syntax.TEXT;
import static java.time.Duration.ofDays;

import java.time.Duration;
import java.util.List;

/** The settings that both managers and workers read. */
public interface CommonKeys {

  String SPNEGO = "hadoop.http.authentication.kerberos.";

  Setting<String> HOST = setting("bobbin.host", TEXT, "This server's name, as --host gives it");
  Setting<Boolean> HA_ENABLED =
      setting(RM + "ha.enabled", FLAG, false, "Whether there are several managers");
  Setting<List<String>> HA_IDS = setting(RM + "ha.rm-ids", LIST, List.of(), "The managers' ids");
  Setting<String> HA_ID = setting(RM + "ha.id", TEXT, "Which manager this is");

  Setting<String> AUTH =
      setting("bobbin.auth", TEXT, "token", "With simple, callers need no token");
  Setting<List<String>> SIMPLE_NETWORKS =
      setting("bobbin.auth.simple.networks", LIST, List.of(), "From where simple takes callers");
  Setting<String> HADOOP_AUTH =
      setting("hadoop.security.authentication", TEXT, "simple", "With kerberos, tickets count");

  Setting<Boolean> SERVICE_ACLS =
      setting("hadoop.security.authorization", FLAG, false, "Whether hadoop-policy.xml applies");
  Setting<String> HTTP_PRINCIPAL = setting(SPNEGO + "principal", TEXT, "For SPNEGO on any server");
  Setting<String> HTTP_KEYTAB = setting(SPNEGO + "keytab", TEXT, "For SPNEGO on any server");
  Setting<String> HTTP_POLICY =
      setting("yarn.http.policy", TEXT, "HTTPS_ONLY encrypts HTTP and RPC");
  Setting<String> TLS_DIR = setting("bobbin.tls.dir", TEXT, "Where Bobbin's own key stores are");
  Setting<String> KEY_STORE = setting("ssl.server.keystore.location", TEXT, "The site's key store");
  Setting<String> TRUST_STORE =
      setting("ssl.client.truststore.location", TEXT, "The site's trust store");

  Setting<Duration> LOG_RETENTION =
      setting("yarn.nodemanager.log.retain-seconds", SECONDS, ofDays(30), "How long logs stay");
  Setting<Boolean> AGGREGATION =
      setting("yarn.log-aggregation-enable", FLAG, false, "Whether workers upload logs");
  Setting<List<String>> LOG_FORMATS =
      setting(
          "yarn.log-aggregation.file-formats",
          LIST,
          List.of("TFile"),
          "Logs are written in the first");
  Setting<String> LOG_FORMAT_CLASS =
      setting(
          "yarn.log-aggregation.file-controller.NAME.class", TEXT, "Hadoop's class for a format");
  Setting<Duration> ROLLING =
      setting(
          "yarn.nodemanager.log-aggregation.roll-monitoring-interval-seconds",
          Syntax.SECONDS_OR_NONE,
          Duration.ZERO,
          "Time between uploads of a running job's logs; -1 for none");
  Setting<String> REMOTE_LOG_DIR =
      setting("yarn.nodemanager.remote-app-log-dir", TEXT, "/tmp/logs", "Where logs are uploaded");
  Setting<String> REMOTE_LOG_SUFFIX =
      setting(
          "yarn.nodemanager.remote-app-log-dir-suffix",
          TEXT,
          "logs",
          "Part of uploaded logs' path");
  Setting<String> FORMAT_LOG_DIR =
      setting("yarn.log-aggregation.NAME.remote-app-log-dir", TEXT, "Wins over the general key");
  Setting<String> FORMAT_LOG_SUFFIX =
      setting(
          "yarn.log-aggregation.NAME.remote-app-log-dir-suffix", TEXT, "Wins over the general key");
}
