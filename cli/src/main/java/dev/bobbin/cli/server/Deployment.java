package dev.bobbin.cli.server;

import dev.bobbin.cluster.ClusterCertificate;
import dev.bobbin.cluster.Databases;
import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.entity.SteadyClock;
import dev.bobbin.gateway.auth.tokens.TokenFiles;
import dev.bobbin.gateway.auth.tokens.Tokens;
import dev.bobbin.gateway.auth.tokens.UserTokens;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.KeyTable;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.ServerKeys;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.worker.Worker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** Writes the configuration directories of a cluster, each with only the secrets of its role. */
public final class Deployment {
  /** The file that names the cluster for clients, beside the secret-free {@code conf}. */
  private static final String TOKEN = "token";

  private static final Pattern MANAGER = Pattern.compile("([\\w.-]+)(?::(\\d{1,5}))?");
  private static final int CLUSTER_PORT = 8034;
  private static final Setting<String> WORKER_HOST = Endpoint.WORKER.own(ServerKeys.HOSTNAME);

  private Deployment() {}

  /** The Hadoop configuration in a directory that {@code init} wrote for clients. */
  public static Optional<Path> clientConfIn(Path directory) {
    return Optional.of(directory.resolve("conf"))
        .filter(
            conf ->
                Files.exists(conf.resolve("yarn-site.xml"))
                    && Files.exists(directory.resolve(TOKEN)));
  }

  /** The token that lies beside a client's configuration, if there is one. */
  public static Optional<Path> tokenBeside(Path conf) {
    return Optional.ofNullable(conf.getParent())
        .filter(parent -> clientConfIn(parent).equals(Optional.of(conf)))
        .map(parent -> parent.resolve(TOKEN));
  }

  /**
   * {@code site} holds what every role shares. A manager is a host, with a first port if it shares
   * that host.
   */
  public static void write(
      Path root,
      List<String> managers,
      List<String> workers,
      String url,
      @Nullable String password,
      Settings site)
      throws IOException {
    for (String role : List.of("manager", "worker", "client")) {
      if (FileFacts.exists(root.resolve(role))) {
        throw new SetupException(
            "%s exists already, and may hold a running cluster's secrets. Choose another directory."
                .formatted(root.resolve(role)));
      }
    }
    Databases.requireShared(url, managers.size());
    Map<String, String> shared = addresses(managers, site);
    Certificates.requireHosts(workers);
    boolean beyondLoopback =
        !Managers.all(site.with(shared)).stream().allMatch(Deployment::isOnLoopback);
    Settings common =
        Encryption.decide(
            site.with(shared),
            beyondLoopback
                || Stream.of(
                        Endpoint.CLIENT.own(ServerKeys.BIND_HOST),
                        Endpoint.WORKER.own(ServerKeys.BIND_HOST),
                        WORKER_HOST)
                    .flatMap(setting -> site.find(setting).stream())
                    .anyMatch(host -> !isLoopback(host)));
    Map<String, String> forManagers = new TreeMap<>(Map.of(ManagerKeys.DB_URL.key(), url));
    if (password != null) {
      forManagers.put(ManagerKeys.DB_PASSWORD.key(), password);
    }
    String user = System.getProperty("user.name");
    if (site.find(ManagerKeys.ADMINS).isEmpty()) {
      forManagers.put(ManagerKeys.ADMINS.key(), user);
    }
    try (Database database = Database.postgresql(url, password)) {
      LongSupplier clock = new SteadyClock();
      Tokens tokens =
          new Tokens(
              new KeyTable(database),
              ManagerSettings.from(common),
              new ClusterTable(database, clock.getAsLong()).firstEpoch(),
              clock);

      Path manager = PrivateFiles.directory(root.resolve("manager"));
      writeSite(manager, common.with(forManagers).site());
      ClusterCertificate.create(manager.resolve(ClusterCertificate.FILE_NAME));
      for (Path name : QueueFile.names(site)) {
        Optional<Path> queues = site.directory().map(directory -> directory.resolve(name));
        if (queues.isPresent() && FileFacts.exists(queues.get())) {
          PrivateFiles.write(manager.resolve(name), Files.readAllBytes(queues.get()));
        }
      }

      Path worker = PrivateFiles.directory(root.resolve("worker"));
      Map<String, String> forWorkers = new TreeMap<>(common.site());
      forWorkers
          .keySet()
          .removeIf(key -> key.startsWith("bobbin.db.") || key.startsWith("bobbin.cluster."));
      if (beyondLoopback) {
        forWorkers.putIfAbsent(WORKER_HOST.key(), "0.0.0.0");
      }
      writeSite(worker, forWorkers);
      TokenFiles.writeForWorkers(worker.resolve(Worker.TOKEN_FILE_NAME), tokens);

      Path client = PrivateFiles.directory(root.resolve("client"));
      if (common.isEncrypted() && common.find(CommonKeys.KEY_STORE).isEmpty()) {
        Certificates.create(
            manager, Encryption.names(Managers.addresses(common, Endpoint.WEB)), worker, workers);
      }
      new ClientConf(common.with(CommonKeys.TLS_DIR, manager.toString()))
          .writeTo(client.resolve("conf"));
      ClientConf.publish(client.resolve("conf"));
      TokenFiles.writeForUser(
          client.resolve(TOKEN),
          new UserTokens(common, database, tokens, clock).forOwner(user),
          common);
    }
  }

  private static Map<String, String> addresses(List<String> managers, Settings site) {
    Map<String, String> values = new TreeMap<>(Map.of(CommonKeys.HA_ENABLED.key(), "true"));
    List<String> ids = new ArrayList<>();
    for (String manager : managers) {
      Matcher parts = MANAGER.matcher(manager.strip());
      if (!parts.matches() || Collections.frequency(managers, manager) > 1) {
        throw new SetupException(
            "--managers takes distinct hosts, separated by commas, not \"%s\".".formatted(manager));
      }
      String id = "rm" + (ids.size() + 1);
      ids.add(id);
      // YARN's ports keep their distances from 8030.
      int shift = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2)) - 8030;
      values.put(Managers.HOSTNAME.forManager(id).key(), parts.group(1));
      Managers.ENDPOINTS.forEach(
          endpoint ->
              values.put(
                  endpoint.setting().forManager(id).key(),
                  parts.group(1) + ":" + (endpoint.configured(site).getPort() + shift)));
      values.put(
          ManagerKeys.CLUSTER_PORT.forManager(id).key(),
          String.valueOf(site.find(ManagerKeys.CLUSTER_PORT).orElse(CLUSTER_PORT) + shift));
    }
    values.put(CommonKeys.HA_IDS.key(), String.join(",", ids));
    return values;
  }

  private static boolean isOnLoopback(Settings manager) {
    return isLoopback(Endpoint.CLIENT.configured(manager).getHostString());
  }

  private static boolean isLoopback(String host) {
    InetAddress address = new InetSocketAddress(host, 0).getAddress();
    return address != null && address.isLoopbackAddress();
  }

  private static void writeSite(Path directory, Map<String, String> values) throws IOException {
    Configuration conf = new Configuration(false);
    values.forEach((key, value) -> conf.set(key, value, "bobbin init"));
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    conf.writeXml(xml);
    PrivateFiles.write(directory.resolve("yarn-site.xml"), xml.toByteArray());
  }

  /** Whether the settings are those of a worker that joins a cluster elsewhere. */
  public static boolean isWorkers(Settings settings) {
    return settings.find(WorkerKeys.TOKEN_FILE).isPresent()
        || settings
            .directory()
            .filter(conf -> Files.exists(conf.resolve(Worker.TOKEN_FILE_NAME)))
            .isPresent();
  }
}
