package dev.bobbin.cli;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.cli.time.Times;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import picocli.CommandLine.TypeConversionException;

/** Reads the values that several commands take. */
final class Arguments {
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?) ?(?:([mgt])(?:i?b)?)?", Pattern.CASE_INSENSITIVE);

  private Arguments() {}

  static ApplicationId applicationId(String text) {
    try {
      return ApplicationId.fromString(text.strip());
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(
          "\"%s\" is not an application id such as application_1700000000000_0001. `bobbin apps` lists them."
              .formatted(text));
    }
  }

  /** A size such as 512m or 1.5g. A bare number is megabytes, as everywhere in YARN. */
  static long megabytes(String text) {
    Matcher size = SIZE.matcher(text.strip());
    if (size.matches()) {
      String unit = requireNonNullElse(size.group(2), "m").toLowerCase(Locale.ROOT);
      double megabytes = Double.parseDouble(size.group(1)) * Math.pow(1024, "mgt".indexOf(unit));
      if (megabytes > 0) {
        return (long) Math.ceil(megabytes);
      }
    }
    throw new TypeConversionException("\"%s\" is not a size such as 512m or 2g.".formatted(text));
  }

  static Instant instant(String text) {
    return converted(() -> Instant.ofEpochMilli(Times.moment(text)));
  }

  static Duration duration(String text) {
    return converted(() -> Times.duration(text));
  }

  private static <T> T converted(Supplier<T> reading) {
    try {
      return reading.get();
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  /** The variable as a path, unless it is unset or empty. */
  static Optional<Path> pathVariable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty()).map(Path::of);
  }
}
