package dev.bobbin.cluster;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import dev.bobbin.persistence.JournalSetup;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.util.HashMap;
import java.util.Map;

/** Akka's configuration: the built-in one, under {@code bobbin.conf}, under {@code -D akka.*}. */
final class AkkaSettings {
  static final String PORT_KEY = "bobbin.cluster.port";

  private AkkaSettings() {}

  static Config from(Settings settings) {
    Map<String, Object> overrides = new HashMap<>();
    overrides.put("akka.remote.artery.canonical.hostname", "127.0.0.1");
    overrides.put("akka.remote.artery.canonical.port", settings.number(PORT_KEY, 0, 0, 65_535));
    settings
        .site()
        .forEach(
            (key, value) -> {
              if (key.startsWith("akka.")) {
                overrides.put(key, value.strip());
              }
            });
    try {
      Config file =
          settings
              .directory()
              .map(directory -> ConfigFactory.parseFile(directory.resolve("bobbin.conf").toFile()))
              .orElse(ConfigFactory.empty());
      return ConfigFactory.load(
          ConfigFactory.parseMap(overrides)
              .withFallback(file)
              .withFallback(ConfigFactory.parseResources("bobbin-cluster.conf"))
              .withFallback(JournalSetup.config()));
    } catch (ConfigException e) {
      throw new SetupException("Cannot read the Akka settings: " + e.getMessage(), e);
    }
  }
}
