package dev.bobbin.settings;

import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The type of a setting.
 *
 * @param expected completes the sentence "It must be"
 * @param parser gives nothing for a text that is not as expected
 */
public record Syntax<T>(String expected, Function<String, Optional<T>> parser) {
  private static final Splitter ITEMS =
      Splitter.onPattern("[,\\n]").trimResults().omitEmptyStrings();

  public static final Syntax<String> TEXT = new Syntax<>("text", Optional::of);
  public static final Syntax<List<String>> LIST =
      new Syntax<>("a list", text -> Optional.of(ITEMS.splitToList(text)));
  public static final Syntax<Boolean> FLAG =
      new Syntax<>(
          "true or false",
          text ->
              Optional.of(text)
                  .filter(word -> word.matches("(?i)true|false"))
                  .map(Boolean::valueOf));
  public static final Syntax<Integer> COUNT = integer(0, Integer.MAX_VALUE);
  public static final Syntax<Integer> POSITIVE = integer(1, Integer.MAX_VALUE);
  public static final Syntax<Integer> PORT = integer(0, 65_535);
  public static final Syntax<Duration> MILLIS = time(ChronoUnit.MILLIS);
  public static final Syntax<Duration> SECONDS = time(ChronoUnit.SECONDS);

  /** Zero stands for none, which YARN's files write as -1 or 0. */
  public static final Syntax<Duration> SECONDS_OR_NONE =
      new Syntax<>(
          "a number of seconds, or -1",
          SECONDS.or("-1", Duration.ZERO).or("0", Duration.ZERO).parser());

  public static Syntax<Integer> integer(int min, int max) {
    return number(min, max).map(Long::intValue);
  }

  static Syntax<Long> number(long min, long max) {
    return new Syntax<>(
        "a whole number from %d to %d".formatted(min, max),
        text -> Optional.ofNullable(Longs.tryParse(text)).filter(n -> n >= min && n <= max));
  }

  static Syntax<Double> decimal(int max) {
    return new Syntax<>(
        "a number from 0 to " + max,
        text -> Optional.ofNullable(Doubles.tryParse(text)).filter(n -> n >= 0 && n <= max));
  }

  private static Syntax<Duration> time(ChronoUnit unit) {
    long century = Duration.ofDays(36_500).dividedBy(unit.getDuration());
    return number(1, century).map(count -> Duration.of(count, unit));
  }

  /** Also takes this word, for this value. */
  Syntax<T> or(String word, T value) {
    return new Syntax<>(
        expected, text -> text.equals(word) ? Optional.of(value) : parser.apply(text));
  }

  private <U> Syntax<U> map(Function<T, U> convert) {
    return new Syntax<>(expected, text -> parser.apply(text).map(convert));
  }
}
