package dev.bobbin.worker.container;

import static java.util.Objects.requireNonNull;

import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.util.Apps;

/** The variables that the site adds to every container's own, by Hadoop's rules. */
final class AdminEnv {
  private static final String ARENAS = "MALLOC_ARENA_MAX";

  private final Configuration conf = new Configuration(false);
  private final String arenas;

  AdminEnv(Settings settings, Map<String, String> workerEnvironment) {
    // Hadoop's start scripts give every NodeManager this one.
    arenas = workerEnvironment.getOrDefault(ARENAS, "4");
    conf.set(WorkerKeys.ADMIN_ENV.key(), settings.get(WorkerKeys.ADMIN_ENV));
    String prefix = WorkerKeys.ADMIN_VARIABLE.named("").key();
    for (String key : settings.site().keySet()) {
      if (key.startsWith(prefix)) {
        if (!key.substring(prefix.length()).matches("[A-Za-z_]\\w*")) {
          throw settings.invalid(key, "under a name that a shell can export");
        }
        settings.text(key).ifPresent(value -> conf.set(key, value));
      }
    }
  }

  /** A value is appended to the container's own after a colon, unless it only repeats that. */
  Map<String, String> addTo(Map<String, String> own) {
    Map<String, String> before = new LinkedHashMap<>(own);
    before.putIfAbsent(ARENAS, arenas);
    Map<String, String> all = new LinkedHashMap<>(before);
    Apps.setEnvFromInputProperty(all, WorkerKeys.ADMIN_ENV.key(), "", conf, ":");
    String ofArenas = requireNonNull(all.get(ARENAS));
    if (!own.containsKey(ARENAS)) {
      all.put(ARENAS, ofArenas.substring(ofArenas.lastIndexOf(':') + 1));
    }
    own.forEach((name, value) -> all.replace(name, value + ":" + value, value));
    return all;
  }
}
