package dev.bobbin.gateway.timeline;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.persistence.StorageException;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.StoredEntity;
import java.util.Comparator;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Writes entities in the shape that YARN's reader gives, and that its Java client reads. */
final class EntityJson {
  private EntityJson() {}

  static ObjectNode of(StoredEntity entity, String uid) {
    ObjectNode json = EntityParser.JSON.createObjectNode();
    json.putObject("identifier").put("type", entity.type()).put("id", entity.id());
    json.put("id", entity.id()).put("type", entity.type()).put("idprefix", entity.idPrefix());
    if (entity.createdAt() != null) {
      json.put("createdtime", entity.createdAt());
    }
    ObjectNode info = json.putObject("info");
    entity.cells(Cell.Kind.INFO).forEach(cell -> info.set(cell.name(), value(cell)));
    info.put("UID", uid).put("FROM_ID", uid);
    ObjectNode configs = json.putObject("configs");
    entity.cells(Cell.Kind.CONFIG).forEach(cell -> configs.set(cell.name(), value(cell)));
    events(entity, json.putArray("events"));
    metrics(entity, json.putArray("metrics"));
    relations(entity, Cell.Kind.RELATES_TO, json.putObject("relatesto"));
    relations(entity, Cell.Kind.IS_RELATED_TO, json.putObject("isrelatedto"));
    return json;
  }

  static JsonNode value(Cell cell) {
    try {
      return EntityParser.JSON.readTree(cell.value());
    } catch (JsonProcessingException e) {
      throw new StorageException(
          "The stored timeline value of \"%s\" is damaged.".formatted(cell.name()), e);
    }
  }

  /** Latest first. An event's own cell comes before those of its info. */
  private static void events(StoredEntity entity, ArrayNode events) {
    ObjectNode info = null;
    for (Cell cell :
        entity
            .cells(Cell.Kind.EVENT)
            .sorted(Comparator.comparingLong(Cell::at).reversed())
            .toList()) {
      if (cell.detail().isEmpty()) {
        info =
            events.addObject().put("id", cell.name()).put("timestamp", cell.at()).putObject("info");
      } else if (info != null) {
        info.set(cell.detail().substring(1), value(cell));
      }
    }
  }

  private static void metrics(StoredEntity entity, ArrayNode metrics) {
    entity
        .cells(Cell.Kind.METRIC)
        .collect(Collectors.groupingBy(Cell::name, TreeMap::new, Collectors.toList()))
        .forEach(
            (name, samples) -> {
              ObjectNode values =
                  metrics
                      .addObject()
                      .put("type", samples.size() > 1 ? "TIME_SERIES" : "SINGLE_VALUE")
                      .put("id", name)
                      .put("aggregationOp", "NOP")
                      .putObject("values");
              samples.forEach(sample -> values.set(String.valueOf(sample.at()), value(sample)));
            });
  }

  private static void relations(StoredEntity entity, Cell.Kind kind, ObjectNode byType) {
    entity.cells(kind).forEach(cell -> byType.withArrayProperty(cell.name()).add(cell.detail()));
  }
}
