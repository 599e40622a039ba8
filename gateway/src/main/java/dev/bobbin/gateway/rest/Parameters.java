package dev.bobbin.gateway.rest;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A request's query, by YARN's rules: lists are repeated or comma-separated, and ignore case. */
record Parameters(Context context) {
  private static final int MAX_VALUES = 1000;

  Optional<String> text(String name) {
    return Optional.ofNullable(context.queryParam(name))
        .filter(value -> !value.isBlank())
        .map(value -> storable(name, value));
  }

  Set<String> list(String name) {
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
  <E extends Enum<E>> Set<String> constants(String name, Class<E> type) {
    return list(name).stream()
        .map(value -> constant(name, value, type).name())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  long number(String name, long fallback, long min) {
    Optional<String> text = text(name);
    Long value = text.isEmpty() ? Long.valueOf(fallback) : Longs.tryParse(text.get().strip());
    if (value == null || value < min) {
      throw new BadRequestResponse(
          "%s is \"%s\", but must be a whole number from %d up."
              .formatted(name, text.orElse(""), min));
    }
    return value;
  }

  static <E extends Enum<E>> E constant(String name, String value, Class<E> type) {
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
