package dev.bobbin.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.InetAddresses;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.FileFacts;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.PrivateFiles;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.WorkerKeys;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.net.NetUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns TLS and SASL privacy on for a cluster that reaches beyond loopback. */
final class Encryption {
  private static final Logger LOG = LoggerFactory.getLogger(Encryption.class);

  private Encryption() {}

  /** Simple authentication has no credentials to protect, and stock NodeManagers to serve. */
  static Settings decide(Settings settings, boolean beyondLoopback) {
    if (settings.isEncrypted() || !beyondLoopback || new Auth(settings).isSimple()) {
      return settings;
    }
    if (settings.find(CommonKeys.HTTP_POLICY).isPresent()) {
      throw settings.invalid(
          CommonKeys.HTTP_POLICY, "HTTPS_ONLY or unset, since the cluster listens beyond loopback");
    }
    return settings.with(CommonKeys.HTTP_POLICY, "HTTPS_ONLY");
  }

  /** A worker follows its managers, wherever it listens itself. */
  static Settings decide(Settings settings, Mode mode) {
    return decide(
        settings,
        Managers.ENDPOINTS.stream()
                .anyMatch(
                    port ->
                        mode.hasManager()
                            ? isRemote(port.bindAddress(settings))
                            : Managers.addresses(settings, port).stream()
                                .map(NetUtils::createSocketAddr)
                                .anyMatch(Encryption::isRemote))
            || (mode.hasWorker()
                && Addresses.OF_WORKER.stream()
                    .anyMatch(port -> isRemote(port.bindAddress(settings)))));
  }

  /** A manager that was given no key makes the cluster's certificates in its data directory. */
  static Settings forServer(Settings configured, DataDir data, Mode mode) throws IOException {
    Settings settings = decide(configured, mode);
    if (!settings.isEncrypted() || Tls.keyStore(settings).isPresent()) {
      return settings;
    }
    Path root = data.manager().resolve("tls");
    if (mode.hasManager()) {
      if (Managers.ids(settings).size() > 1) {
        throw new SetupException(
            "Several managers need the same %s and %s in their configuration directory. Copy them from the \"manager\" directory that \"bobbin init\" wrote, or set ssl.server.keystore.location."
                .formatted(Tls.KEY_STORE, Tls.TRUST_STORE));
      }
      createUnlessCurrent(root, settings, mode);
    } else if (!FileFacts.exists(root.resolve("worker"))) {
      throw new SetupException(
          "This worker needs a key for TLS, as every server of a cluster beyond loopback does. Use the \"worker\" directory of \"bobbin init\", or copy the files in manager/tls/worker from the manager's data directory into this worker's --conf. A manager on loopback has them only with %s=HTTPS_ONLY."
              .formatted(CommonKeys.HTTP_POLICY));
    }
    Settings withKeys =
        settings.with(
            CommonKeys.TLS_DIR, root.resolve(mode.hasManager() ? "manager" : "worker").toString());
    return mode.hasWorker()
        ? withKeys.with(WorkerKeys.SHUFFLE_KEYS_DIR, root.resolve("worker").toString())
        : withKeys;
  }

  /** The names by which clients may know these servers. Stock ones look up the canonical name. */
  static Set<String> names(List<String> addresses) {
    Set<String> names = new TreeSet<>();
    for (String address : addresses) {
      String host = address.substring(0, address.lastIndexOf(':'));
      names.add(host);
      InetAddress resolved = new InetSocketAddress(host, 0).getAddress();
      if (resolved != null) {
        names.add(InetAddresses.toUriString(resolved));
        Optional.of(resolved.getCanonicalHostName())
            .filter(name -> !InetAddresses.isInetAddress(name))
            .ifPresent(names::add);
      }
    }
    return names;
  }

  private static void createUnlessCurrent(Path root, Settings settings, Mode mode)
      throws IOException {
    List<String> addresses =
        Stream.of(Endpoint.WEB, Endpoint.WORKER_WEB)
            .limit(mode.hasWorker() ? 2 : 1)
            .map(port -> port.address(settings))
            .toList();
    String host = addresses.get(0).replaceFirst(":\\d+$", "");
    Path madeFor = root.resolve("host");
    if (FileFacts.exists(madeFor)) {
      if (Files.readString(madeFor).equals(host)) {
        return;
      }
      LOG.warn(
          "The manager's name is now {}, so it has new certificates. Other machines need new copies from {}.",
          host,
          root);
    }
    Certificates.create(
        PrivateFiles.directory(root.resolve("manager")),
        names(Stream.concat(addresses.stream(), Stream.of("localhost:0")).toList()),
        PrivateFiles.directory(root.resolve("worker")),
        List.of());
    StoredFiles.write(madeFor, host.getBytes(UTF_8));
  }

  private static boolean isRemote(InetSocketAddress address) {
    return !address.isUnresolved() && !address.getAddress().isLoopbackAddress();
  }
}
