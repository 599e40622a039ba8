package dev.bobbin.cli.doctor;

import dev.bobbin.cli.doctor.Fates.Fate;
import dev.bobbin.cli.doctor.Fates.Kind;
import dev.bobbin.cli.server.ClientConf;
import dev.bobbin.cli.server.Deployment;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cluster.queues.QueueFile;
import dev.bobbin.settings.ManagerKeys;
import dev.bobbin.settings.Managers;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SiteFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Tells a YARN site what becomes of its configuration. It shows no value, for some are secret. */
public final class SiteReport {
  private static final Map<String, Fate> FILES =
      Map.of(
          "container-executor.cfg",
              new Fate(
                  Kind.REPLACED,
                  "a worker that runs as root switches accounts by itself, and bans none"),
          "yarn-env.sh", new Fate(Kind.REPLACED, "the servers take JVM options from BOBBIN_OPTS"));

  private SiteReport() {}

  /** A line for each setting, under a heading for each fate. */
  public static List<String> of(Path conf) throws IOException {
    Settings settings = Settings.load(conf, Map.of());
    Set<String> keys = new TreeSet<>(settings.site().keySet());
    keys.addAll(SiteFiles.read(conf.resolve("capacity-scheduler.xml")).keySet());
    keys.addAll(SiteFiles.read(conf.resolve("node-resources.xml")).keySet());
    QueueFile queues = QueueFile.load(settings);
    List<String> withoutEffect = queues.unsupported();
    keys.addAll(withoutEffect);
    boolean fair = queues.queues().fairForm();

    Fates fates = new Fates();
    Map<Fate, List<String>> groups =
        new TreeMap<>(Comparator.comparing(Fate::kind).thenComparing(Fate::explanation));
    for (String key : keys) {
      Fate fate =
          withoutEffect.contains(key)
                  || key.startsWith(fair ? "yarn.scheduler.capacity." : "yarn.scheduler.fair.")
              ? new Fate(Kind.IGNORED, "it has no effect in Bobbin")
              : byValue(settings, key).orElseGet(() -> fates.of(key));
      groups.computeIfAbsent(fate, unused -> new ArrayList<>()).add(key);
    }
    FILES.forEach(
        (name, fate) -> {
          if (Files.exists(conf.resolve(name))) {
            groups.computeIfAbsent(fate, unused -> new ArrayList<>()).add("the file " + name);
          }
        });

    String unread = fair ? "capacity-scheduler.xml" : "fair-scheduler.xml";
    if (Files.exists(conf.resolve(unread))) {
      groups
          .computeIfAbsent(
              new Fate(
                  Kind.IGNORED, "%s names the other scheduler".formatted(ManagerKeys.SCHEDULER)),
              unused -> new ArrayList<>())
          .add("the file " + unread);
    }
    List<String> lines = new ArrayList<>();
    groups.forEach(
        (fate, members) -> {
          lines.add(fate.kind().name().toLowerCase(Locale.ROOT) + ": " + fate.explanation());
          members.forEach(key -> lines.add("      " + Printable.line(key)));
        });
    Map<String, String> differing = Defaults.differing(keys, fair);
    if (!differing.isEmpty()) {
      lines.add("differs: it is not set, and Bobbin's default is not YARN's");
      differing.forEach((key, effect) -> lines.add("      " + key + ": " + effect));
    }
    return lines;
  }

  /** Where the key alone does not say. */
  private static Optional<Fate> byValue(Settings settings, String key) {
    if (key.equals(ManagerKeys.QUEUE_STORE.key()) && QueueFile.isEditable(settings)) {
      return Optional.of(
          new Fate(
              Kind.REPLACED,
              "changes are kept in the journal, and YARN's store is not read: save \"yarn schedulerconf -getConf\" as capacity-scheduler.xml"));
    }
    if (key.startsWith(ManagerKeys.TIMELINE) && ClientConf.hasOwnTimelineServer(settings)) {
      return Optional.of(new Fate(Kind.PASSED, "the site's own timeline server keeps its clients"));
    }
    if (key.contains(".system-metrics-publisher.") && ClientConf.hasOwnTimelineServer(settings)) {
      return Optional.of(
          new Fate(
              Kind.LOST,
              "managers publish to their own timeline, and not to a server of version 1"));
    }
    boolean ofOldManagers =
        settings.find(ManagerKeys.DB_URL).isEmpty()
            && !Deployment.isWorkers(settings)
            && Managers.ids(settings).stream()
                .anyMatch(
                    id ->
                        key.startsWith(ManagerKeys.RM)
                            && (key.endsWith("." + id) || key.contains(".ha.")));
    return ofOldManagers
        ? Optional.of(
            new Fate(
                Kind.REPLACED,
                "\"bobbin up\" is a cluster of one, and \"bobbin init --managers\" names the new managers"))
        : Optional.empty();
  }
}
