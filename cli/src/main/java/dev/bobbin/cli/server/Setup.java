package dev.bobbin.cli.server;

import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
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

  Settings load() {
    return Settings.load(directory().orElse(null), overrides);
  }

  void store(DataDir data) throws IOException {
    StoredFiles.writeJson(file(data), this);
  }

  private static Path file(DataDir data) {
    return data.manager().resolve("setup.json");
  }
}
