package dev.bobbin.cli.server;

import dev.bobbin.settings.CommonKeys;
import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.ServerKeys;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.Auth;
import dev.bobbin.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a server's settings come from. The manager's is stored, so that an embedded cluster finds
 * the same logs and keeps them as long as the server that ran before it.
 */
public record Setup(@Nullable String conf, Map<String, String> overrides) {

  /** The setup with which a manager last served this data directory. */
  public static Setup last(DataDir data) {
    return StoredFiles.readJson(file(data), Setup.class).orElse(new Setup(null, Map.of()));
  }

  public Optional<Path> directory() {
    return Optional.ofNullable(conf).map(Path::of);
  }

  /**
   * This setup under what the command gave. Nobody asked to open the ports, so they need tokens.
   */
  public Setup forEmbedded(Setup given) {
    Map<String, String> merged = new TreeMap<>(overrides);
    merged.putAll(given.overrides);
    merged.put(Auth.KEY, "token");
    Optional<Path> directory = given.directory().or(() -> directory().filter(Files::isDirectory));
    return new Setup(directory.map(Path::toString).orElse(null), merged);
  }

  /** The settings of a process in this mode, with its own addresses under the plain keys. */
  Settings load(Mode mode) {
    Settings settings = Settings.load(directory().orElse(null), overrides);
    Optional<String> host = settings.find(CommonKeys.HOST);
    if (mode == Mode.EMBEDDED && settings.find(ManagerKeys.DB_URL).isPresent()) {
      throw new SetupException(
          "This data directory belongs to a manager of a cluster on PostgreSQL. Name that cluster with --conf, or `bobbin env --conf`.");
    }
    if (mode.hasManager() && mode.hasWorker() && settings.find(ManagerKeys.DB_URL).isEmpty()) {
      settings = OldManagers.leave(settings, overrides.keySet());
    }
    if (mode.hasWorker() && host.isPresent()) {
      settings = settings.with(Endpoint.WORKER.own(ServerKeys.HOSTNAME), host.get());
    }
    return mode.hasManager() ? Managers.own(settings, host.orElse(null)) : settings;
  }

  /** Throws what {@code bobbin up} would find wrong with its worker's settings or its ports. */
  public void checkUp(DataDir data) {
    Worker.check(Encryption.decide(load(Mode.UP), Mode.UP), data);
  }

  void store(DataDir data) throws IOException {
    StoredFiles.writeJson(file(data), this);
  }

  private static Path file(DataDir data) {
    return data.manager().resolve("setup.json");
  }
}
