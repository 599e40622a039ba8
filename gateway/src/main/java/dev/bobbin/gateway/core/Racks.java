package dev.bobbin.gateway.core;

import static dev.bobbin.settings.ManagerKeys.RACK_CLASS;
import static dev.bobbin.settings.ManagerKeys.RACK_SCRIPT;
import static dev.bobbin.settings.ManagerKeys.RACK_TABLE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import com.google.common.net.InetAddresses;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import dev.bobbin.settings.TextTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.net.ScriptBasedMapping;
import org.apache.hadoop.net.TableMapping;
import org.apache.hadoop.util.ReflectionUtils;

/** Finds a host's rack by Hadoop's mapping settings: a table, a script or a class. */
public final class Racks {

  private static final Pattern HOST_NAME = Pattern.compile("[\\w\\[][\\w.:\\]-]*");
  private static final int MAX_CACHED = 100_000;

  private final UnaryOperator<List<String>> mapping;
  private final Cache<String, String> cache =
      CacheBuilder.newBuilder().maximumSize(MAX_CACHED).build();

  public Racks(Settings settings) {
    Optional<String> script = settings.find(RACK_SCRIPT);
    Optional<String> table = settings.find(RACK_TABLE);
    String type =
        settings
            .find(RACK_CLASS)
            .orElse(
                (script.isEmpty() && table.isPresent()
                        ? TableMapping.class
                        : ScriptBasedMapping.class)
                    .getName());
    if (type.equals(TableMapping.class.getName())) {
      mapping =
          fromTable(
              Path.of(
                  table.orElseThrow(() -> settings.invalid(RACK_TABLE, "the path of the table"))));
    } else if (type.equals(ScriptBasedMapping.class.getName()) && script.isEmpty()) {
      mapping = hosts -> Collections.nCopies(hosts.size(), NetworkTopology.DEFAULT_RACK);
    } else {
      mapping = fromClass(settings, type);
    }
  }

  /** The rack of each host. Hosts that the mapping does not know are in the default rack. */
  public Map<String, String> of(Collection<String> hosts) {
    Map<String, String> racks = Maps.newHashMapWithExpectedSize(hosts.size());
    List<String> unknown = new ArrayList<>();
    for (String host : hosts) {
      String known = cache.getIfPresent(host);
      // The names come from users and become a script's arguments, so only host names pass.
      if (racks.put(host, requireNonNullElse(known, NetworkTopology.DEFAULT_RACK)) == null
          && known == null
          && HOST_NAME.matcher(host).matches()) {
        unknown.add(host);
      }
    }
    List<String> found = unknown.isEmpty() ? List.of() : mapping.apply(unknown);
    for (int i = 0; i < unknown.size(); i++) {
      boolean answered = found.size() == unknown.size();
      String rack = answered ? found.get(i) : NetworkTopology.DEFAULT_RACK;
      racks.put(unknown.get(i), rack.startsWith("/") ? rack : "/" + rack);
      // A script that failed may work next time.
      if (answered) {
        cache.put(unknown.get(i), requireNonNull(racks.get(unknown.get(i))));
      }
    }
    return racks;
  }

  private static UnaryOperator<List<String>> fromClass(Settings settings, String type) {
    try {
      DNSToSwitchMapping hadoop =
          ReflectionUtils.newInstance(
              Class.forName(type).asSubclass(DNSToSwitchMapping.class), settings.hadoop());
      return hosts -> {
        synchronized (hadoop) {
          List<String> racks = hadoop.resolve(hosts);
          hadoop.reloadCachedMappings();
          return racks == null || racks.stream().anyMatch(Objects::isNull) ? List.of() : racks;
        }
      };
    } catch (ClassNotFoundException | ClassCastException e) {
      throw settings.invalid(RACK_CLASS, "a DNSToSwitchMapping class on the class path");
    }
  }

  /** Hadoop's own reader matches only addresses, and skips the lines that it cannot read. */
  private static UnaryOperator<List<String>> fromTable(Path file) {
    Map<String, String> table = new HashMap<>();
    for (List<String> words : TextTable.read(file)) {
      if (words.size() != 2) {
        throw new SetupException(
            "Cannot read %s: \"%s\" must be a host and its rack."
                .formatted(file, String.join(" ", words)));
      }
      String host = words.get(0).toLowerCase(Locale.ROOT);
      String earlier = table.put(host, words.get(1));
      if (earlier != null && !earlier.equals(words.get(1))) {
        throw new SetupException(
            "Cannot read %s: %s is in both %s and %s. Keep one line."
                .formatted(file, host, earlier, words.get(1)));
      }
    }
    boolean hasAddresses = table.keySet().stream().anyMatch(InetAddresses::isInetAddress);
    return hosts ->
        hosts.stream()
            .map(
                host ->
                    table.getOrDefault(
                        hasAddresses && !table.containsKey(host)
                            ? NetUtils.normalizeHostName(host)
                            : host,
                        NetworkTopology.DEFAULT_RACK))
            .toList();
  }
}
