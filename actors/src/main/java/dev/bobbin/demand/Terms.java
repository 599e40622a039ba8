package dev.bobbin.demand;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * How an application's containers are to be placed and ended. Tags say, so that any framework can.
 *
 * @param gang all that it asks for at one time is granted together, or not at all
 * @param limitMs how long each container but its master may be held; 0 for ever
 * @param images it runs only on nodes that can run an image
 */
public record Terms(boolean gang, long limitMs, boolean images) {
  public static final Terms NONE = new Terms(false, 0, false);
  public static final String GANG_TAG = "bobbin.gang";
  public static final String IMAGE_TAG = "bobbin.image";

  /** Followed by seconds. */
  public static final String LIMIT_TAG = "bobbin.time=";

  /** One offer carries a whole gang. */
  public static final int MAX_GANG = 5000;

  /** Throws {@link IllegalArgumentException} for a tag of Bobbin's that it cannot follow. */
  public static Terms of(Collection<String> tags, boolean masterHasAnImage) {
    List<String> own =
        tags.stream()
            .map(tag -> tag.strip().toLowerCase(Locale.ROOT))
            .filter(tag -> tag.startsWith("bobbin."))
            .toList();
    long limitMs = 0;
    for (String tag : own) {
      if (tag.matches(Pattern.quote(LIMIT_TAG) + "[1-9]\\d{0,9}") && limitMs == 0) {
        limitMs = 1000 * Long.parseLong(tag.substring(LIMIT_TAG.length()));
      } else if (tag.startsWith("bobbin.time")) {
        throw new IllegalArgumentException(
            "The tag \"%s\" is not one time limit in seconds, such as %s7200."
                .formatted(tag, LIMIT_TAG));
      }
    }
    return new Terms(own.contains(GANG_TAG), limitMs, masterHasAnImage || own.contains(IMAGE_TAG));
  }
}
