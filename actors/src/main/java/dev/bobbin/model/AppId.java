package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An application: the database's first epoch, and a number from its sequence. */
public record AppId(long cluster, int number) implements Comparable<AppId> {
  private static final Pattern FORM = Pattern.compile("application_(\\d{1,18})_(\\d{1,9})");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static AppId parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "\"%s\" is not an application id. One looks like application_1700000000000_0001."
              .formatted(text));
    }
    return new AppId(Long.parseLong(parts.group(1)), Integer.parseInt(parts.group(2)));
  }

  public AttemptId attempt(int attempt) {
    return new AttemptId(this, attempt);
  }

  @Override
  public int compareTo(AppId other) {
    return cluster != other.cluster
        ? Long.compare(cluster, other.cluster)
        : Integer.compare(number, other.number);
  }

  @JsonValue
  @Override
  public String toString() {
    return "application_" + digits();
  }

  String digits() {
    return cluster + "_" + padded(number, 4);
  }

  static String padded(long value, int width) {
    String text = Long.toString(value);
    return text.length() >= width ? text : "0".repeat(width - text.length()) + text;
  }
}
