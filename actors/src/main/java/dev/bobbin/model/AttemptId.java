package dev.bobbin.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** One try at running an application's master. The first is number 1. */
public record AttemptId(AppId app, int number) implements Comparable<AttemptId> {

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static AttemptId parse(String text) {
    long[] parts = AppId.numbers(text, "appattempt", 18, 9, 10);
    if (parts.length == 0) {
      throw new IllegalArgumentException("\"%s\" is not an attempt id.".formatted(text));
    }
    return from(parts);
  }

  static AttemptId from(long[] parts) {
    return new AppId(parts[0], (int) parts[1]).attempt((int) Math.min(Integer.MAX_VALUE, parts[2]));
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

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof AttemptId that && number == that.number && app.equals(that.app));
  }

  @Override
  public int hashCode() {
    return 31 * app.hashCode() + number;
  }
}
