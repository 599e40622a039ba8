package dev.bobbin.cli.server;

import com.google.common.io.Resources;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.Tls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the Hadoop configuration that clients and containers read. */
public final class ClientConf {
  private static final Logger LOG = LoggerFactory.getLogger(ClientConf.class);
  private static final String CLASS_PATH = "$HADOOP_CONF_DIR,$BOBBIN_HADOOP_LIB/*";

  private static final String HISTORY_SERVER = "mapreduce.jobhistory.address";
  private static final String EMIT_TIMELINE = "mapreduce.job.emit-timeline-data";

  /** The site's own values win over these. */
  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(

          // On only for a MapReduce job that publishes. Spark's shaded Hadoop lacks the timeline
          // reader's classes, so with "true" it cannot submit.
          Map.entry(YarnConfiguration.TIMELINE_SERVICE_ENABLED, "${" + EMIT_TIMELINE + "}"),
          Map.entry(YarnConfiguration.TIMELINE_SERVICE_VERSION, "2.0"),
          Map.entry(YarnConfiguration.YARN_APPLICATION_CLASSPATH, CLASS_PATH),
          Map.entry("mapreduce.application.classpath", CLASS_PATH),
          Map.entry("mapreduce.framework.name", "yarn"),
          // Map output outlives a worker's restart, so a broken transfer is no reason to map again.
          Map.entry("mapreduce.reduce.shuffle.fetch.retry.enabled", "true"),
          // With an empty address, a client takes an ended job's outcome from the manager and
          // waits for no history server. Hadoop drops an empty value, but not one that expands so.
          Map.entry(HISTORY_SERVER, "${env.BOBBIN_HISTORY_SERVER:-}"),
          // A job's master needs some address, or it fails to finish writing the job's history.
          Map.entry(
              "yarn.app.mapreduce.am.admin.user.env",
              "BOBBIN_HISTORY_SERVER=localhost:10020,BOBBIN_HISTORY_PORT=0"));

  /** Keys that would send clients elsewhere, or that describe one server process. */
  private static final Pattern FOR_SERVERS =
      Pattern.compile(
          "bobbin\\..*|ssl\\.server\\..*|mapreduce\\.shuffle\\.port|yarn\\.resourcemanager\\.ha\\..*"
              + "|yarn\\.nodemanager\\.(address|webapp\\.address)|yarn\\.web-proxy\\..*");

  private final Map<String, String> values = new TreeMap<>(DEFAULTS);
  private final Settings settings;

  ClientConf(Settings settings) {
    this.settings = settings;
    values.putAll(ClientRetries.forStockClients(settings));
    if (settings.isEncrypted()) {
      values.put(WorkerKeys.SHUFFLE_TLS.key(), "true");
    }
    if (!settings.site().containsKey(HISTORY_SERVER)) {
      // By port 0 in the link that a job leaves, the manager knows that it leads nowhere.
      values.put(
          "mapreduce.jobhistory.webapp.address", "0.0.0.0:${env.BOBBIN_HISTORY_PORT:-19888}");
    }
    if (hasOwnTimelineServer(settings)) {
      values.remove(YarnConfiguration.TIMELINE_SERVICE_VERSION);
    }
    Secrets secrets = new Secrets(settings);
    List<String> withheld = new ArrayList<>();
    settings
        .site()
        .forEach(
            (key, value) -> {
              if (FOR_SERVERS.matcher(key).matches()) {
                return;
              }
              if (secrets.isSecret(key, value)) {
                withheld.add(key);
              } else {
                values.put(key, value);
              }
            });
    values.putAll(managerAddresses(settings));
    if (!withheld.isEmpty()) {
      LOG.warn(
          "These settings look secret, so clients and containers do not get them: {}",
          String.join(", ", withheld));
    }
  }

  /** Whether the site's clients use a timeline server of version 1, which is YARN's default. */
  public static boolean hasOwnTimelineServer(Settings settings) {
    Configuration conf = settings.hadoop();
    return conf.getBoolean(YarnConfiguration.TIMELINE_SERVICE_ENABLED, false)
        && conf.getTrimmed(
                YarnConfiguration.TIMELINE_SERVICE_VERSIONS,
                conf.getTrimmed(YarnConfiguration.TIMELINE_SERVICE_VERSION))
            .matches("(.*,)?\\s*1.*");
  }

  /** An ordinary configuration for one ResourceManager, or for several under high availability. */
  private static Map<String, String> managerAddresses(Settings settings) {
    List<String> ids = Managers.ids(settings);
    List<Settings> managers = Managers.all(settings);
    Map<String, String> addresses = new TreeMap<>();
    for (int i = 0; i < managers.size(); i++) {
      for (Endpoint endpoint : Managers.ENDPOINTS) {
        addresses.put(
            endpoint.key() + (ids.isEmpty() ? "" : "." + ids.get(i)),
            endpoint.address(managers.get(i)));
      }
    }
    addresses.put(
        YarnConfiguration.TIMELINE_SERVICE_READER_WEBAPP_ADDRESS,
        Endpoint.WEB.address(managers.get(0)));
    if (settings.isEncrypted()) {
      Map.copyOf(addresses)
          .forEach(
              (key, address) ->
                  addresses.put(key.replace(".webapp.address", ".webapp.https.address"), address));
    }
    if (!ids.isEmpty()) {
      addresses.put(CommonKeys.HA_ENABLED.key(), "true");
      addresses.put(CommonKeys.HA_IDS.key(), String.join(",", ids));
    }
    return addresses;
  }

  /** The data directory whose manager wrote this configuration, if one on this machine did. */
  public static Optional<DataDir> writtenBy(Path conf) {
    DataDir data = new DataDir(conf.resolve("../.."));
    return data.clientConf().equals(conf.toAbsolutePath().normalize())
            && LockFile.exists(data.manager())
        ? Optional.of(data)
        : Optional.empty();
  }

  void writeTo(Path directory) throws IOException {
    List<Certificate> trusted = settings.isEncrypted() ? Tls.trusted(settings) : List.of();
    for (String file : List.of("core", "hdfs", "mapred", "yarn")) {
      Configuration part = new Configuration(false);
      values.forEach(
          (key, value) -> {
            if (fileOf(key).equals(file)) {
              part.set(key, value, "bobbin");
            }
          });
      // Only MapReduce loads this key's default, and any other client would warn that it is unset.
      if (file.equals("core")) {
        part.set(EMIT_TIMELINE, "false", "bobbin");
      }
      // A reducer whose class path lacks ssl-client.xml looks in its job's configuration.
      if (file.equals("mapred") && !trusted.isEmpty()) {
        part.set(CommonKeys.TRUST_STORE.key(), Tls.TRUST_STORE_IN_CONF, "bobbin");
      }
      ByteArrayOutputStream xml = new ByteArrayOutputStream();
      part.writeXml(xml);
      StoredFiles.write(directory.resolve(file + "-site.xml"), xml.toByteArray());
    }
    if (settings.isEncrypted()) {
      writeTrust(directory, trusted);
    }
    // MapReduce's tasks look for the second, which stock YARN keeps in the NodeManager's jar.
    for (String name : List.of("log4j.properties", "container-log4j.properties")) {
      Optional<Path> own = settings.directory().map(site -> site.resolve(name));
      StoredFiles.write(
          directory.resolve(name),
          own.isPresent() && FileFacts.exists(own.get())
              ? Files.readAllBytes(own.get())
              : Resources.toByteArray(Resources.getResource(ClientConf.class, name)));
    }
  }

  /** For the other accounts of the machine. */
  static void publish(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.toList()) {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
      }
    }
  }

  /** In a store without a password, since the configuration may hold no secret. */
  private static void writeTrust(Path directory, List<Certificate> trusted) throws IOException {
    Configuration client = new Configuration(false);
    if (!trusted.isEmpty()) {
      Certificates.writeTrust(directory, trusted);
      client.set(CommonKeys.TRUST_STORE.key(), Tls.TRUST_STORE_IN_CONF, "bobbin");
    }
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    client.writeXml(xml);
    StoredFiles.write(directory.resolve("ssl-client.xml"), xml.toByteArray());
  }

  /** Hadoop loads each file of defaults after core-site.xml, so a key must be in its own file. */
  private static String fileOf(String key) {
    if (key.startsWith("mapred") || key.startsWith("yarn.app.mapreduce.")) {
      return "mapred";
    }
    return key.startsWith("yarn.") ? "yarn" : key.startsWith("dfs.") ? "hdfs" : "core";
  }
}
