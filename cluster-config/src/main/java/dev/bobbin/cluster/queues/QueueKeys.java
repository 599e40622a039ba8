package dev.bobbin.cluster.queues;

import com.google.common.primitives.Doubles;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.SiteFiles;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;

/** The values under {@code yarn.scheduler.capacity.}, parsed, with a note of which were used. */
final class QueueKeys {
  static final String PREFIX = "yarn.scheduler.capacity.";

  private final String source;
  private final NavigableMap<String, String> values;
  private final Set<String> used;

  /** A key is looked for after each of these in turn. */
  private final List<String> prefixes;

  private QueueKeys(
      String source, NavigableMap<String, String> values, Set<String> used, List<String> prefixes) {
    this.source = source;
    this.values = values;
    this.used = used;
    this.prefixes = prefixes;
  }

  /** The same keys in the site files, or given with {@code -D}, win over the file's. */
  static SortedMap<String, String> inFiles(Settings settings) {
    Optional<Path> file = fileOf(settings);
    SortedMap<String, String> values = new TreeMap<>(file.map(SiteFiles::read).orElse(Map.of()));
    if (file.isPresent() && values.isEmpty()) {
      throw QueueFile.refuse(file.get(), "it holds no property");
    }
    settings
        .site()
        .forEach(
            (key, value) -> {
              if (key.startsWith(PREFIX) && settings.text(key).isPresent()) {
                values.put(key, value);
              }
            });
    return values;
  }

  static QueueKeys load(Settings settings) {
    return of(
        settings, fileOf(settings).map(Path::toString).orElse("the settings"), inFiles(settings));
  }

  static QueueKeys of(Settings settings, String source, Map<String, String> unexpanded) {
    NavigableMap<String, String> values = new TreeMap<>(unexpanded);
    Configuration expanding = settings.hadoop();
    values.forEach(expanding::set);
    try {
      values.replaceAll((key, value) -> expanding.get(key, value));
    } catch (IllegalStateException e) {
      throw QueueFile.refuse(source, Causes.describe(e));
    }
    return new QueueKeys(source, values, new HashSet<>(), List.of(PREFIX));
  }

  private static Optional<Path> fileOf(Settings settings) {
    return settings
        .directory()
        .map(directory -> directory.resolve("capacity-scheduler.xml"))
        .filter(path -> !Files.notExists(path, LinkOption.NOFOLLOW_LINKS));
  }

  /** The keys below these further names, of which the first that has a key counts. */
  QueueKeys under(List<String> names) {
    return new QueueKeys(
        source,
        values,
        used,
        prefixes.stream()
            .flatMap(prefix -> names.stream().map(name -> prefix + name + "."))
            .toList());
  }

  QueueKeys under(String name) {
    return under(List.of(name));
  }

  List<String> unused() {
    return values.keySet().stream().filter(key -> !used.contains(key)).toList();
  }

  /** What stands between the prefixes and an ending, in the keys that have both. */
  Set<String> namesBefore(String ending) {
    Set<String> names = new TreeSet<>();
    for (String prefix : prefixes) {
      values.tailMap(prefix, true).keySet().stream()
          .takeWhile(key -> key.startsWith(prefix))
          .map(key -> key.substring(prefix.length()))
          .filter(rest -> rest.endsWith("." + ending))
          .forEach(rest -> names.add(rest.substring(0, rest.length() - ending.length() - 1)));
    }
    return names;
  }

  /** With its spaces, which matter in an access list. */
  Optional<String> raw(String key) {
    prefixes.forEach(prefix -> used.add(prefix + key));
    return Optional.ofNullable(values.get(whole(key)));
  }

  Optional<String> text(String key) {
    return raw(key).map(String::strip).filter(value -> !value.isEmpty());
  }

  Optional<List<String>> list(String key) {
    return raw(key)
        .map(
            value ->
                Arrays.stream(value.split("[,\\s]+")).filter(item -> !item.isEmpty()).toList());
  }

  /** Whether the value is {@code yes} rather than {@code no}. */
  boolean choice(String key, String yes, String no, boolean fallback) {
    String value = text(key).orElse(fallback ? yes : no);
    if (!value.equalsIgnoreCase(yes) && !value.equalsIgnoreCase(no)) {
      throw invalid(key, yes + " or " + no);
    }
    return value.equalsIgnoreCase(yes);
  }

  boolean flag(String key, boolean fallback) {
    return choice(key, "true", "false", fallback);
  }

  double number(String key, double fallback, double min, double max) {
    Optional<String> text = text(key);
    Double value = text.isEmpty() ? Double.valueOf(fallback) : Doubles.tryParse(text.get());
    if (value == null || (text.isPresent() && !(value >= min && value <= max))) {
      throw invalid(key, "a number from %.0f to %.0f".formatted(min, max));
    }
    return value;
  }

  /** -1 stands for the fallback too. */
  int count(String key, int fallback) {
    int value = (int) number(key, -1, -1, Integer.MAX_VALUE);
    return value < 0 ? fallback : value;
  }

  /** {@code parser} throws with what it expected. */
  <T> Optional<T> parse(String key, Function<String, T> parser) {
    try {
      return text(key).map(parser);
    } catch (IllegalArgumentException e) {
      throw invalid(key, String.valueOf(e.getMessage()));
    }
  }

  SetupException invalid(String key, String expected) {
    return refuse(
        "%s is \"%s\", but must be %s"
            .formatted(whole(key), values.getOrDefault(whole(key), "").strip(), expected));
  }

  SetupException refuse(String cause) {
    return QueueFile.refuse(source, cause);
  }

  private String whole(String key) {
    return prefixes.stream()
        .map(prefix -> prefix + key)
        .filter(values::containsKey)
        .findFirst()
        .orElse(prefixes.get(0) + key);
  }
}
