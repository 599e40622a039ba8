package dev.bobbin.cluster;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Doubles;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Share;
import dev.bobbin.settings.SetupException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The values under {@code yarn.scheduler.capacity.}, parsed, with a note of which were used. */
final class QueueKeys {
  static final String PREFIX = "yarn.scheduler.capacity.";
  private static final Pattern RELATIVE = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)\\s*([w%]?)");
  private static final Pattern AMOUNT =
      Pattern.compile(
          "\\s*([\\w./-]+)\\s*=\\s*(\\d{1,12})\\s*([mgt]?)i?b?\\s*", Pattern.CASE_INSENSITIVE);

  /** Far above any cluster, and far enough below overflow that sums over all queues are safe. */
  private static final long MAX_AMOUNT = 1_000_000_000_000L;

  private final String source;
  private final SortedMap<String, String> values;
  private final Set<String> used = new HashSet<>();

  QueueKeys(String source, SortedMap<String, String> values) {
    this.source = source;
    this.values = values;
  }

  List<String> unused() {
    return values.keySet().stream().filter(key -> !used.contains(key)).sorted().toList();
  }

  /** The names that follow a prefix in the keys, up to the next dot. */
  Set<String> namesAfter(String prefix) {
    return values.tailMap(PREFIX + prefix).keySet().stream()
        .takeWhile(key -> key.startsWith(PREFIX + prefix))
        .map(key -> key.substring((PREFIX + prefix).length()).replaceFirst("\\..*", ""))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** With its spaces, which matter in an access list. */
  Optional<String> raw(String key) {
    used.add(PREFIX + key);
    return Optional.ofNullable(values.get(PREFIX + key));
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

  double number(String key, double fallback, double min, double max) {
    Optional<String> text = text(key);
    Double value = text.isEmpty() ? Double.valueOf(fallback) : Doubles.tryParse(text.get());
    if (value == null || (text.isPresent() && !(value >= min && value <= max))) {
      throw invalid(key, "a number from %.0f to %.0f".formatted(min, max));
    }
    return value;
  }

  Optional<Share> share(String key) {
    return text(key)
        .map(
            value -> {
              if (value.startsWith("[") && value.endsWith("]")) {
                return Share.absolute(amount(key, value.substring(1, value.length() - 1)));
              }
              Matcher parts = RELATIVE.matcher(value.toLowerCase(Locale.ROOT));
              if (parts.matches() && parts.group(2).equals("w")) {
                return Share.weight(Double.parseDouble(parts.group(1)));
              }
              if (parts.matches() && Double.parseDouble(parts.group(1)) <= 100) {
                return Share.percent(Double.parseDouble(parts.group(1)));
              }
              throw invalid(
                  key,
                  "a percentage up to 100, a weight such as 2w, or an amount such as [memory=4096,vcores=4]");
            });
  }

  Resources amount(String key, String list) {
    Map<String, Long> amounts = new HashMap<>();
    for (String item : list.split(",", -1)) {
      Matcher parts = AMOUNT.matcher(item);
      if (!parts.matches()) {
        throw invalid(key, "whole amounts, such as memory=4096,vcores=4");
      }
      String name = parts.group(1).toLowerCase(Locale.ROOT);
      boolean memory = name.equals("memory") || name.equals(Resources.MEMORY);
      String unit = parts.group(3).toLowerCase(Locale.ROOT);
      if (!memory && !unit.isEmpty()) {
        throw invalid(key, "amounts of which only memory has a unit");
      }
      int shift = 10 * "mgt".indexOf(unit);
      long amount = Long.parseLong(parts.group(2)) << shift;
      if (amount > MAX_AMOUNT) {
        throw invalid(key, "amounts of at most " + MAX_AMOUNT);
      }
      amounts.put(
          memory ? Resources.MEMORY : name.equals(Resources.VCORES) ? name : parts.group(1),
          amount);
    }
    return new Resources(
        requireNonNullElse(amounts.remove(Resources.MEMORY), 0L),
        requireNonNullElse(amounts.remove(Resources.VCORES), 0L),
        amounts);
  }

  SetupException invalid(String key, String expected) {
    return refuse(
        "%s%s is \"%s\", but must be %s"
            .formatted(PREFIX, key, values.getOrDefault(PREFIX + key, "").strip(), expected));
  }

  SetupException refuse(String cause) {
    return new SetupException("Cannot use the queues in %s: %s.".formatted(source, cause));
  }
}
