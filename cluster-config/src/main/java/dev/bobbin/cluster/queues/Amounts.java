package dev.bobbin.cluster.queues;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.bobbin.model.Resources;
import dev.bobbin.queue.Share;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads shares and amounts. A text that is neither throws, with what it must be. */
final class Amounts {
  private static final String NUMBER = "(\\d{1,12}\\.?\\d*|\\.\\d+)";
  private static final Pattern RELATIVE = Pattern.compile(NUMBER + "\\s*([w%]?)");
  private static final Pattern WHOLE = Pattern.compile("(\\d{1,12})\\s*([mgt]?)i?b?");
  private static final Pattern NAMED = Pattern.compile("\\s*([\\w./-]+)\\s*=\\s*(.*?)\\s*");
  private static final Pattern WITH_UNIT =
      Pattern.compile("(?i)(\\d{1,12})(\\.\\d*)?\\s*(?:(%)\\s*(memory|cpu)|(mb|vcores))");

  /** Far above any cluster, and far enough below overflow that sums over all queues are safe. */
  private static final long MAX_AMOUNT = 1_000_000_000_000L;

  private Amounts() {}

  /** As in the Capacity Scheduler's file. With {@code memoryOnly}, vcores are left out. */
  static Share share(String text, boolean memoryOnly) {
    if (!text.startsWith("[") || !text.endsWith("]")) {
      return relative(text)
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "a percentage up to 100, a weight such as 2w, or an amount such as [memory=4096,vcores=4]"));
    }
    Map<String, Share> parts = named(text.substring(1, text.length() - 1));
    if (memoryOnly) {
      parts.remove(Resources.VCORES);
    }
    return isAbsolute(parts) ? Share.absolute(amountOf(parts)) : Share.vector(parts);
  }

  /** As in {@code memory=4096,vcores=4}. */
  static Resources amount(String text) {
    return amountOf(named(text));
  }

  /** As in the Fair Scheduler's file, whose percentages are of the cluster. */
  static Share fairLimit(String text) {
    if (text.matches(NUMBER + "\\s*%")) {
      return Share.ofCluster(Double.parseDouble(text.replace("%", "")));
    }
    Map<String, Share> parts = fairParts(text);
    if (parts.values().stream().anyMatch(part -> part.kind() == Share.Kind.WEIGHT)) {
      throw new IllegalArgumentException("amounts or percentages");
    }
    parts.replaceAll(
        (name, part) -> part.kind() == Share.Kind.PERCENT ? Share.ofCluster(part.value()) : part);
    return Share.vector(parts);
  }

  static Resources fairAmount(String text) {
    return amountOf(fairParts(text));
  }

  private static Map<String, Share> fairParts(String text) {
    if (text.contains("=")) {
      return named(text);
    }
    Map<String, Share> parts = new HashMap<>();
    Matcher part = WITH_UNIT.matcher(text);
    while (part.find()) {
      boolean memory = requireNonNullElse(part.group(4), part.group(5)).matches("(?i)mb|memory");
      parts.put(
          memory ? Resources.MEMORY : Resources.VCORES,
          part.group(3) == null
              ? Share.absolute(Resources.of(Long.parseLong(part.group(1)), 0))
              : Share.percent(
                  Double.parseDouble(part.group(1) + requireNonNullElse(part.group(2), ""))));
    }
    if (parts.size() != 2 || !part.replaceAll("").matches("[,\\s]*")) {
      throw new IllegalArgumentException(
          "like \"4096 mb, 4 vcores\" or \"memory-mb=4096, vcores=4\"");
    }
    return parts;
  }

  private static Optional<Share> relative(String text) {
    Matcher parts = RELATIVE.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      return Optional.empty();
    }
    double value = Double.parseDouble(parts.group(1));
    return parts.group(2).equals("w")
        ? Optional.of(Share.weight(value))
        : Optional.of(Share.percent(value)).filter(share -> value <= 100);
  }

  private static Map<String, Share> named(String list) {
    Map<String, Share> parts = new HashMap<>();
    for (String item : list.split(",", -1)) {
      Matcher part = NAMED.matcher(item);
      if (!part.matches()) {
        throw notWhole();
      }
      String lower = part.group(1).toLowerCase(Locale.ROOT);
      String name =
          lower.equals("memory")
              ? Resources.MEMORY
              : lower.equals(Resources.MEMORY) || lower.equals(Resources.VCORES)
                  ? lower
                  : part.group(1);
      String value = part.group(2).toLowerCase(Locale.ROOT);
      parts.put(
          name,
          value.endsWith("%") || value.endsWith("w")
              ? relative(value).orElseThrow(Amounts::notWhole)
              : Share.absolute(Resources.of(whole(value, name.equals(Resources.MEMORY)), 0)));
    }
    return parts;
  }

  private static long whole(String text, boolean memory) {
    Matcher parts = WHOLE.matcher(text);
    if (!parts.matches()) {
      throw notWhole();
    }
    if (!memory && !parts.group(2).isEmpty()) {
      throw new IllegalArgumentException("amounts of which only memory has a unit");
    }
    long amount = Long.parseLong(parts.group(1)) << (10 * "mgt".indexOf(parts.group(2)));
    if (amount > MAX_AMOUNT) {
      throw new IllegalArgumentException("amounts of at most " + MAX_AMOUNT);
    }
    return amount;
  }

  private static boolean isAbsolute(Map<String, Share> parts) {
    return parts.values().stream().allMatch(part -> part.kind() == Share.Kind.ABSOLUTE);
  }

  private static Resources amountOf(Map<String, Share> parts) {
    if (!isAbsolute(parts)) {
      throw notWhole();
    }
    return Resources.byName(Maps.transformValues(parts, part -> part.amount().memoryMb()));
  }

  private static IllegalArgumentException notWhole() {
    return new IllegalArgumentException("whole amounts, such as memory=4096,vcores=4");
  }
}
