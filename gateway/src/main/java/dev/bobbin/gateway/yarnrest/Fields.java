package dev.bobbin.gateway.yarnrest;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.primitives.Longs;
import dev.bobbin.gateway.http.Parameters;
import dev.bobbin.gateway.service.apps.Submissions;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A place in a request's JSON. As in YARN, a number or a flag may come as text, and a list of one
 * as its element. An error names the place, and never quotes what may be a secret.
 */
record Fields(String path, JsonNode json) {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** Room for the largest submission, with its binary parts in base64. */
  private static final int MAX_BODY_BYTES = 2 * Submissions.MAX_BYTES;

  static byte[] body(Context context) throws IOException {
    byte[] body = context.bodyInputStream().readNBytes(MAX_BODY_BYTES + 1);
    if (body.length > MAX_BODY_BYTES) {
      throw new ContentTooLargeResponse(
          "The body is over the limit of %d bytes.".formatted(MAX_BODY_BYTES));
    }
    return body;
  }

  static Fields of(Context context) throws IOException {
    byte[] body = body(context);
    try {
      JsonNode json = JSON.readTree(body);
      if (!json.isObject()) {
        throw new BadRequestResponse("The body must be a JSON object.");
      }
      return new Fields("", json);
    } catch (JsonProcessingException e) {
      throw new BadRequestResponse(
          e.getLocation() == null
              ? "The body's JSON is nested too deeply, or has too long a value."
              : "The body is not valid JSON, at line %d, column %d."
                  .formatted(e.getLocation().getLineNr(), e.getLocation().getColumnNr()));
    }
  }

  boolean isPresent() {
    // YARN itself writes an empty element as "".
    return !json.isMissingNode() && !json.isNull() && !"".equals(json.textValue());
  }

  Fields get(String name) {
    if (isPresent() && !json.isObject()) {
      throw wrong("an object");
    }
    return new Fields(path.isEmpty() ? name : path + "." + name, json.path(name));
  }

  Fields required() {
    if (!isPresent()) {
      throw new BadRequestResponse("The body lacks %s.".formatted(path));
    }
    return this;
  }

  String text() {
    if (json.isContainerNode()) {
      throw wrong("text");
    }
    return json.asText("");
  }

  long number(long fallback) {
    Long value = isPresent() ? Longs.tryParse(text().strip()) : Long.valueOf(fallback);
    if (value == null) {
      throw wrong("a whole number");
    }
    return value;
  }

  int integer(int fallback) {
    long value = number(fallback);
    if (value != (int) value) {
      throw wrong("a whole number of 32 bits");
    }
    return (int) value;
  }

  boolean flag(boolean fallback) {
    return !isPresent()
        ? fallback
        : switch (text().strip().toLowerCase(Locale.ROOT)) {
          case "true" -> true;
          case "false" -> false;
          default -> throw wrong("true or false");
        };
  }

  <E extends Enum<E>> E constant(Class<E> type) {
    return Parameters.constant(path, required().text(), type);
  }

  byte[] base64() {
    try {
      return Base64.getUrlDecoder()
          .decode(text().replace('+', '-').replace('/', '_').replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw wrong("base64");
    }
  }

  List<Fields> items() {
    if (!json.isArray()) {
      return isPresent() ? List.of(this) : List.of();
    }
    return IntStream.range(0, json.size())
        .mapToObj(i -> new Fields(path + "[" + i + "]", json.get(i)))
        .toList();
  }

  /** A map in YARN's form: {@code {"entry": [{"key": …, "value": …}]}}. */
  <T> Map<String, T> entries(Function<Fields, T> value) {
    Fields entries = get("entry");
    if (json.size() > (json.has("entry") ? 1 : 0)) {
      throw wrong("of the form {\"entry\": [{\"key\": ..., \"value\": ...}]}");
    }
    Map<String, T> map = new LinkedHashMap<>();
    entries
        .items()
        .forEach(
            entry -> map.put(entry.get("key").required().text(), value.apply(entry.get("value"))));
    return map;
  }

  BadRequestResponse wrong(String expected) {
    return new BadRequestResponse("%s must be %s.".formatted(path, expected));
  }
}
