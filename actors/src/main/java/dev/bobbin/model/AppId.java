package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** An application: the database's first epoch, and a number from its sequence. */
public record AppId(long cluster, int number) implements Comparable<AppId> {

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static AppId parse(String text) {
    long[] parts = numbers(text, "application", 18, 9);
    if (parts.length == 0) {
      throw new IllegalArgumentException(
          "\"%s\" is not an application id. One looks like application_1700000000000_0001."
              .formatted(text));
    }
    return new AppId(parts[0], (int) parts[1]);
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

  /**
   * The numbers after an id's prefix, each of at most so many digits. None if it has another form.
   * A pattern would be most of the cost of a message between managers.
   */
  static long[] numbers(String text, String prefix, int... maxDigits) {
    long[] numbers = new long[maxDigits.length];
    int at = text.startsWith(prefix) ? prefix.length() : text.length();
    for (int i = 0; i < numbers.length; i++) {
      int start = at + 1;
      if (!text.startsWith("_", at++)) {
        return new long[0];
      }
      while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
        numbers[i] = 10 * numbers[i] + text.charAt(at++) - '0';
      }
      if (at == start || at - start > maxDigits[i]) {
        return new long[0];
      }
    }
    return at == text.length() ? numbers : new long[0];
  }

  String digits() {
    return cluster + "_" + padded(number, 4);
  }

  static String padded(long value, int width) {
    String text = Long.toString(value);
    return text.length() >= width ? text : "0".repeat(width - text.length()) + text;
  }

  /**
   * Written out in the keys of every container: a record's own are slow until the optimising
   * compiler has had them.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof AppId that && number == that.number && cluster == that.cluster);
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(cluster) + number;
  }
}
