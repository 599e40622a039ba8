package dev.bobbin.gateway.timeline;

import io.javalin.http.BadRequestResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** YARN's timeline identifiers: parts joined by {@code !}, with {@code *} as the escape. */
public final class Uid {
  private Uid() {}

  static String of(Object... parts) {
    return Arrays.stream(parts)
        .map(part -> part.toString().replace("*", "**").replace("!", "*!"))
        .collect(Collectors.joining("!"));
  }

  /** The application that the UID in this route names. */
  public static String app(String route, String uid) {
    return last(uid, route.contains("/entity-uid/") ? 4 : 1).get(0);
  }

  /** The last {@code count} parts. */
  static List<String> last(String uid, int count) {
    List<String> parts = new ArrayList<>();
    StringBuilder part = new StringBuilder();
    for (int i = 0; i < uid.length(); i++) {
      if (uid.charAt(i) == '!') {
        parts.add(part.toString());
        part.setLength(0);
      } else {
        part.append(uid.charAt(uid.charAt(i) == '*' && i + 1 < uid.length() ? ++i : i));
      }
    }
    parts.add(part.toString());
    if (parts.size() < count) {
      throw new BadRequestResponse(
          "\"%s\" is not a UID or FROM_ID that the reader gave.".formatted(uid));
    }
    return parts.subList(parts.size() - count, parts.size());
  }
}
