package dev.bobbin.demand;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** Names one of an attempt's requests. Lower priorities are served first. */
public record RequestKey(int priority, long id) implements Comparable<RequestKey> {
  /** The key under which an attempt asks for its master's container. */
  public static final RequestKey MASTER = new RequestKey(0, -1);

  /** Kept for the room by which containers grow, which is served before all else. */
  public static final int GROWTH_PRIORITY = Integer.MIN_VALUE;

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static RequestKey parse(String text) {
    int slash = text.indexOf('/');
    return new RequestKey(
        Integer.parseInt(text.substring(0, slash)), Long.parseLong(text.substring(slash + 1)));
  }

  @Override
  public int compareTo(RequestKey other) {
    return priority != other.priority
        ? Integer.compare(priority, other.priority)
        : Long.compare(id, other.id);
  }

  @JsonValue
  @Override
  public String toString() {
    return priority + "/" + id;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof RequestKey that && priority == that.priority && id == that.id);
  }

  @Override
  public int hashCode() {
    return 8191 * priority + Long.hashCode(id);
  }
}
