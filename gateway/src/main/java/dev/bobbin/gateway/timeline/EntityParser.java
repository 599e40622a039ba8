package dev.bobbin.gateway.timeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.StoredEntity;
import io.javalin.http.BadRequestResponse;
import java.io.CharConversionException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the body of a timeline write. All of it is checked before any of it is stored. */
final class EntityParser {
  static final int MAX_NESTING = 64;

  /** Types, ids and names are in the tables' keys. */
  static final int MAX_NAME_BYTES = 600;

  static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(MAX_NESTING).build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final List<Cell> cells = new ArrayList<>();

  private EntityParser() {}

  static List<StoredEntity> parse(byte[] body, int app, @Nullable String subAppUser)
      throws IOException {
    JsonNode root;
    try {
      root = JSON.readTree(body);
    } catch (JsonProcessingException | CharConversionException e) {
      throw malformed(
          e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.toString());
    }
    if (!root.path("entities").isArray()) {
      throw malformed("it must be an object with the array \"entities\"");
    }
    List<StoredEntity> entities = new ArrayList<>();
    root.path("entities")
        .forEach(entity -> entities.add(new EntityParser().entity(entity, app, subAppUser)));
    return entities;
  }

  private StoredEntity entity(JsonNode entity, int app, @Nullable String subAppUser) {
    JsonNode identifier = entity.hasNonNull("identifier") ? entity.path("identifier") : entity;
    fields(entity, "info")
        .forEach(
            field ->
                cells.add(
                    Cell.of(Cell.Kind.INFO, name(field.getKey()), field.getValue().toString())));
    fields(entity, "configs")
        .forEach(
            field ->
                cells.add(
                    Cell.of(Cell.Kind.CONFIG, name(field.getKey()), field.getValue().toString())));
    relations(entity, "relatesto", Cell.Kind.RELATES_TO);
    relations(entity, "isrelatedto", Cell.Kind.IS_RELATED_TO);
    items(entity.path("events"), "events").forEach(this::event);
    items(entity.path("metrics"), "metrics").forEach(this::metric);
    return new StoredEntity(
        app,
        name(identifier, "type"),
        name(identifier, "id"),
        entity.hasNonNull("idprefix") ? whole(entity.path("idprefix").asText(), "idprefix") : 0,
        entity.hasNonNull("createdtime")
            ? whole(entity.path("createdtime").asText(), "createdtime")
            : null,
        subAppUser,
        cells);
  }

  private void relations(JsonNode entity, String field, Cell.Kind kind) {
    fields(entity, field)
        .forEach(
            type ->
                items(type.getValue(), field)
                    .forEach(
                        id ->
                            cells.add(
                                new Cell(
                                    kind, name(type.getKey()), 0, name(id.asText()), "true"))));
  }

  private void event(JsonNode event) {
    String id = name(event, "id");
    long at = whole(event.path("timestamp").asText("0"), "timestamp");
    cells.add(new Cell(Cell.Kind.EVENT, id, at, "", "true"));
    fields(event, "info")
        .forEach(
            field ->
                cells.add(
                    new Cell(
                        Cell.Kind.EVENT,
                        id,
                        at,
                        "." + name(field.getKey()),
                        field.getValue().toString())));
  }

  private void metric(JsonNode metric) {
    String id = name(metric, "id");
    for (Map.Entry<String, JsonNode> sample : fields(metric, "values")) {
      if (!sample.getValue().isNumber() || !Double.isFinite(sample.getValue().doubleValue())) {
        throw malformed("a value of the metric \"%s\" is not a finite number".formatted(id));
      }
      cells.add(
          new Cell(
              Cell.Kind.METRIC,
              id,
              whole(sample.getKey(), "metric timestamp"),
              "",
              sample.getValue().toString()));
    }
    String operation =
        metric
            .path(metric.has("realtimeAggregationOp") ? "realtimeAggregationOp" : "aggregationOp")
            .asText();
    if (operation.matches("SUM|MAX|AVG|REPLACE")) {
      cells.add(Cell.of(Cell.Kind.AGGREGATION, id, operation));
    }
  }

  private static Set<Map.Entry<String, JsonNode>> fields(JsonNode parent, String field) {
    if (parent.hasNonNull(field) && !parent.path(field).isObject()) {
      throw malformed("\"%s\" must be an object".formatted(field));
    }
    return parent.path(field).properties();
  }

  private static JsonNode items(JsonNode array, String field) {
    if (!array.isArray() && !array.isNull() && !array.isMissingNode()) {
      throw malformed("\"%s\" must be an array".formatted(field));
    }
    return array;
  }

  private static String name(JsonNode parent, String field) {
    if (!parent.path(field).isTextual() || parent.path(field).asText().isEmpty()) {
      throw malformed("an entity, event or metric has no \"%s\"".formatted(field));
    }
    return name(parent.path(field).asText());
  }

  private static String name(String name) {
    if (name.getBytes(UTF_8).length > MAX_NAME_BYTES || name.indexOf('\0') >= 0) {
      throw malformed(
          "the name \"%.40s\" is longer than %d bytes, or holds NUL"
              .formatted(name, MAX_NAME_BYTES));
    }
    return name;
  }

  private static long whole(String text, String what) {
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw malformed("the %s \"%.40s\" is not a whole number".formatted(what, text));
    }
  }

  private static BadRequestResponse malformed(String cause) {
    return new BadRequestResponse("The entities are malformed: " + cause + ".");
  }
}
