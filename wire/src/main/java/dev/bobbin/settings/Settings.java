package dev.bobbin.settings;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * What the operator set, in the site files and with {@code -D}. Hadoop's own defaults do not show
 * through: each {@link Setting} has Bobbin's. The getters note which keys were asked for, so that
 * the rest can be listed as ignored.
 */
public final class Settings {
  private static final List<String> SITE_FILES =
      List.of(
          "core-site.xml",
          "hdfs-site.xml",
          "mapred-site.xml",
          "resource-types.xml",
          "ssl-client.xml",
          "ssl-server.xml",
          "yarn-site.xml",
          "hadoop-policy.xml");
  private static final String PROTECTION = "hadoop.rpc.protection";
  private static final Pattern HTTPS_ADDRESS =
      Pattern.compile("(yarn\\.(?:resource|node)manager\\.webapp)\\.https(\\.address.*)");

  private final @Nullable Path directory;
  private final SortedMap<String, String> site;
  private final Configuration merged = new YarnConfiguration();
  private final Set<String> asked;

  private final Map<String, String> overrides;

  private Settings(
      @Nullable Path directory,
      SortedMap<String, String> site,
      Map<String, String> overrides,
      Set<String> asked) {
    this.overrides = overrides;
    this.directory = directory;
    this.site = site;
    this.asked = asked;
    if (isEncrypted()) {
      site.put(PROTECTION, protection());
    }
    site.forEach(merged::set);
  }

  /** Reads the site files in {@code directory}, if there is one. The overrides win. */
  public static Settings load(@Nullable Path directory, Map<String, String> overrides) {
    SortedMap<String, String> site = new TreeMap<>();
    if (directory != null) {
      if (!Files.isDirectory(directory)) {
        throw new SetupException(
            "The configuration directory %s does not exist. Check --conf and HADOOP_CONF_DIR."
                .formatted(directory));
      }
      SITE_FILES.forEach(name -> site.putAll(SiteFiles.read(directory.resolve(name))));
    }
    overrides.forEach((key, value) -> site.put(key.strip(), value));
    if (is(site, CommonKeys.HTTP_POLICY, "HTTPS_ONLY")) {
      // A server has one HTTP port, which Bobbin knows by the plain key.
      for (String key : List.copyOf(site.keySet())) {
        Matcher https = HTTPS_ADDRESS.matcher(key);
        if (https.matches()) {
          String address = site.remove(key);
          if (!overrides.containsKey(https.group(1) + https.group(2))) {
            site.put(https.group(1) + https.group(2), address);
          }
        }
      }
    }
    return new Settings(directory, site, Map.copyOf(overrides), ConcurrentHashMap.newKeySet());
  }

  public Settings with(Setting<?> setting, String value) {
    return with(Map.of(setting.key(), value));
  }

  /** These settings with some values replaced. */
  public Settings with(Map<String, String> overrides) {
    SortedMap<String, String> changed = new TreeMap<>(site);
    changed.putAll(overrides);
    Map<String, String> all = new HashMap<>(this.overrides);
    all.putAll(overrides);
    return new Settings(directory, changed, all, asked);
  }

  /** The site files as they are now, under the same overrides. */
  public Settings reloaded() {
    return load(directory, overrides);
  }

  /** Whether HTTP uses TLS and RPC uses SASL privacy. One setting decides both. */
  public boolean isEncrypted() {
    asked.add(CommonKeys.HTTP_POLICY.key());
    return is(site, CommonKeys.HTTP_POLICY, "HTTPS_ONLY");
  }

  public Optional<Path> directory() {
    return Optional.ofNullable(directory);
  }

  /** Every key that the operator set, with variables unexpanded. */
  public SortedMap<String, String> site() {
    return Collections.unmodifiableSortedMap(site);
  }

  /** A copy for Hadoop's libraries: their defaults, under the operator's values. */
  public Configuration hadoop() {
    return new Configuration(merged);
  }

  /** The keys under {@code prefix} that are set but that no getter has been asked for. */
  public List<String> unread(String prefix) {
    return site.keySet().stream()
        .filter(key -> key.toLowerCase(Locale.ROOT).startsWith(prefix) && !asked.contains(key))
        .toList();
  }

  /** The operator's value, or else the default, which the setting must have. */
  public <T> T get(Setting<T> setting) {
    return find(setting).orElse(requireNonNull(setting.fallback(), setting + " has no default"));
  }

  /** The operator's value, if there is one. */
  public <T> Optional<T> find(Setting<T> setting) {
    Syntax<T> syntax = setting.syntax();
    return text(setting.key())
        .map(
            text ->
                syntax.parser().apply(text).orElseThrow(() -> invalid(setting, syntax.expected())));
  }

  /**
   * For keys that are found by their prefix, and so cannot be declared. The value is without
   * surrounding space, and a blank one counts as unset.
   */
  public Optional<String> text(String key) {
    asked.add(key);
    try {
      return site.containsKey(key)
          ? Optional.ofNullable(merged.getTrimmed(key)).filter(value -> !value.isEmpty())
          : Optional.empty();
    } catch (IllegalStateException e) {
      throw invalid(key, "a value whose variables do not refer to themselves");
    }
  }

  /**
   * What callers offer: privacy first, and then whatever HDFS or stock NodeManagers may insist on.
   */
  private String protection() {
    Set<String> levels = new LinkedHashSet<>(List.of("privacy"));
    String own = site.getOrDefault(PROTECTION, "").toLowerCase(Locale.ROOT);
    Splitter.on(',').trimResults().omitEmptyStrings().split(own).forEach(levels::add);
    if (is(site, CommonKeys.AUTH, "simple")
        || (own.isBlank() && is(site, CommonKeys.HADOOP_AUTH, "kerberos"))) {
      levels.add("authentication");
    }
    return String.join(",", levels);
  }

  private static boolean is(Map<String, String> site, Setting<?> setting, String value) {
    return site.getOrDefault(setting.key(), "").strip().equalsIgnoreCase(value);
  }

  /** The error for a value that is not {@code expected}. */
  public SetupException invalid(Setting<?> setting, String expected) {
    return invalid(setting.key(), expected);
  }

  public SetupException invalid(String key, String expected) {
    return new SetupException(
        "The setting %s is \"%s\", but must be %s."
            .formatted(key, site.getOrDefault(key, "").strip(), expected));
  }
}
