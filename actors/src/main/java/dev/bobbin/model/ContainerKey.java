package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** A container's id: the attempt that was granted it, and a number from that attempt's journal. */
public record ContainerKey(AttemptId attempt, long number) {

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static ContainerKey parse(String text) {
    long[] parts = AppId.numbers(text, "container", 18, 9, 10, 19);
    if (parts.length == 0 || parts[3] < 0) {
      throw new IllegalArgumentException("\"%s\" is not a container id.".formatted(text));
    }
    return AttemptId.from(parts).container(parts[3]);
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

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof ContainerKey that
            && number == that.number
            && attempt.equals(that.attempt));
  }

  @Override
  public int hashCode() {
    return 8191 * attempt.hashCode() + (int) number;
  }
}
