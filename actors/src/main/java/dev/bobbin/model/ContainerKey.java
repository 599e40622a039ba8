package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A container's id: the attempt that was granted it, and a number from that attempt's journal. */
public record ContainerKey(AttemptId attempt, long number) {
  private static final Pattern FORM = Pattern.compile("container_(\\d+)_(\\d+)_(\\d+)_(\\d+)");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static ContainerKey parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("\"%s\" is not a container id.".formatted(text));
    }
    return AttemptId.from(parts).container(Long.parseLong(parts.group(4)));
  }

  @JsonValue
  @Override
  public String toString() {
    return "container_"
        + attempt.app().digits()
        + "_"
        + AppId.padded(attempt.number(), 2)
        + "_"
        + AppId.padded(number, 6);
  }
}
