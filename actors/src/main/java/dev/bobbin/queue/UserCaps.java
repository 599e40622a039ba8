package dev.bobbin.queue;

import java.util.Map;

/** How many applications of one user may have a master at once, in all queues together. */
public record UserCaps(int usual, Map<String, Integer> byUser) {
  public static final UserCaps NONE = new UserCaps(Integer.MAX_VALUE, Map.of());

  public int of(String user) {
    return byUser.getOrDefault(user, usual);
  }
}
