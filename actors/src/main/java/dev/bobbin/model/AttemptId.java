package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One try at running an application's master. The first is number 1. */
public record AttemptId(AppId app, int number) implements Comparable<AttemptId> {
  private static final Pattern FORM = Pattern.compile("appattempt_(\\d+)_(\\d+)_(\\d+)");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static AttemptId parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("\"%s\" is not an attempt id.".formatted(text));
    }
    return from(parts);
  }

  static AttemptId from(Matcher parts) {
    return new AppId(Long.parseLong(parts.group(1)), Integer.parseInt(parts.group(2)))
        .attempt(Integer.parseInt(parts.group(3)));
  }

  public ContainerKey container(long container) {
    return new ContainerKey(this, container);
  }

  @Override
  public int compareTo(AttemptId other) {
    int byApp = app.compareTo(other.app);
    return byApp != 0 ? byApp : Integer.compare(number, other.number);
  }

  @JsonValue
  @Override
  public String toString() {
    return "appattempt_" + app.digits() + "_" + AppId.padded(number, 6);
  }
}
