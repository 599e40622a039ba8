package dev.bobbin.protocol;

import dev.bobbin.model.Reply;
import java.util.Map;

/**
 * The keys of a {@code capacity-scheduler.xml}, as administrators have changed them through the
 * API.
 *
 * @param version counts the changes, and is 0 before the first
 */
public record QueueSource(long version, Map<String, String> keys) implements Reply {
  public static final QueueSource NONE = new QueueSource(0, Map.of());
}
