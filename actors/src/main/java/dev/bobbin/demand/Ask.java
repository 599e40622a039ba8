package dev.bobbin.demand;

import dev.bobbin.model.Resources;
import org.jspecify.annotations.Nullable;

/**
 * One row of a request, as a master sent it. It replaces the row of the same key and name.
 *
 * @param name a host, a rack (which starts with a slash) or {@code *}
 * @param rack the rack of a host, by the manager's mapping; otherwise empty
 * @param label the partition; empty for nodes without a label, null for the default
 */
public record Ask(
    RequestKey key,
    String name,
    String rack,
    int count,
    Resources size,
    boolean relaxed,
    @Nullable String label) {
  public static final String ANY = "*";

  public static Ask anywhere(RequestKey key, int count, Resources size) {
    return new Ask(key, ANY, "", count, size, true, null);
  }

  public static boolean isRack(String name) {
    return name.startsWith("/");
  }

  public static boolean isHost(String name) {
    return !name.equals(ANY) && !isRack(name);
  }

  public Ask resolved(Resources granted, String partition) {
    return new Ask(key, name, rack, count, granted, relaxed, partition);
  }
}
