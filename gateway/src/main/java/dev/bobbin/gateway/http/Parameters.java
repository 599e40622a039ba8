package dev.bobbin.gateway.http;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The one reader of a request's query. Lists follow YARN's rules: they are repeated or
 * comma-separated, and constants ignore case.
 */
public record Parameters(Context context) {
  private static final int MAX_VALUES = 1000;

  /** The application that the route's path names. */
  public static AppId app(Context context) {
    return appId(context.pathParam("app"));
  }

  /** The container that the route's path names. */
  public static ContainerKey container(Context context) {
    try {
      return ContainerKey.parse(context.pathParam("container"));
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(
          "\"%s\" is not a container id.".formatted(context.pathParam("container")));
    }
  }

  public static AppId appId(@Nullable String text) {
    try {
      return AppId.parse(String.valueOf(text));
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
  }

  /** As it was sent, even if blank. */
  public Optional<String> raw(String name) {
    return Optional.ofNullable(context.queryParam(name));
  }

  public String required(String name) {
    return raw(name)
        .orElseThrow(() -> new BadRequestResponse("The parameter %s is missing.".formatted(name)));
  }

  /** {@code complaint} is formatted with the name and a value that does not match. */
  public Optional<String> matching(String name, String regex, String complaint) {
    Optional<String> value = raw(name);
    if (value.isPresent() && !value.get().matches(regex)) {
      throw new BadRequestResponse(complaint.formatted(name, value.get()));
    }
    return value;
  }

  public boolean flag(String name) {
    return matching(
            name, "(?i)true|false", "The parameter %s is \"%s\", but must be true or false.")
        .map(Boolean::parseBoolean)
        .orElse(false);
  }

  public Optional<String> unlessBlank(String name) {
    return raw(name).filter(value -> !value.isBlank());
  }

  /** Text that can go into a query of the database. */
  public Optional<String> text(String name) {
    return unlessBlank(name).map(value -> storable(name, value));
  }

  public Set<String> list(String name) {
    Set<String> values = new TreeSet<>();
    context
        .queryParams(name)
        .forEach(
            value ->
                Splitter.on(',')
                    .trimResults()
                    .omitEmptyStrings()
                    .split(storable(name, value))
                    .forEach(values::add));
    if (values.size() > MAX_VALUES) {
      throw new BadRequestResponse(
          "%s has %d values, over the limit of %d.".formatted(name, values.size(), MAX_VALUES));
    }
    return values;
  }

  /** The names of the constants given. */
  public <E extends Enum<E>> Set<String> constants(String name, Class<E> type) {
    return list(name).stream()
        .map(value -> constant(name, value, type).name())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public long number(String name, long fallback, long min) {
    Optional<String> text = text(name);
    Long value = text.isEmpty() ? Long.valueOf(fallback) : Longs.tryParse(text.get().strip());
    if (value == null || value < min) {
      throw new BadRequestResponse(
          "%s is \"%s\", but must be a whole number from %d up."
              .formatted(name, text.orElse(""), min));
    }
    return value;
  }

  public long number(String name, long fallback, long min, long max) {
    long value = unlessBlank(name).map(text -> whole(name, text)).orElse(fallback);
    if (value < min || value > max) {
      throw new BadRequestResponse(
          "The parameter %s is %d, but must be from %d to %d.".formatted(name, value, min, max));
    }
    return value;
  }

  public static long whole(String what, String text) {
    Long value = Longs.tryParse(text.strip());
    if (value == null) {
      throw new BadRequestResponse("The %s \"%s\" is not a whole number.".formatted(what, text));
    }
    return value;
  }

  public static <E extends Enum<E>> E constant(String name, String value, Class<E> type) {
    return Arrays.stream(type.getEnumConstants())
        .filter(known -> known.name().equalsIgnoreCase(value.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new BadRequestResponse(
                    "%s has \"%s\", but must be one of %s."
                        .formatted(name, value, Arrays.toString(type.getEnumConstants()))));
  }

  private static String storable(String name, String value) {
    if (value.indexOf('\0') >= 0) {
      throw new BadRequestResponse("%s holds a NUL character.".formatted(name));
    }
    return value;
  }
}
