package dev.bobbin.gateway.timeline;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.persistence.timeline.Cell;
import dev.bobbin.persistence.timeline.StoredEntity;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Parses the reader's filter expressions: terms joined by AND and OR, with parentheses, and !
 * before a group.
 */
final class Filters {
  private static final int MAX_DEPTH = 32;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** A flat JSON object is one value. The stock client filters containers by their parent so. */
  private static final Pattern TOKEN = Pattern.compile("!?\\s*\\(|\\)|,|\\{[^{}]*}|[^\\s(),]+");

  private final String parameter;
  private final Deque<String> tokens;
  private final Function<Filters, Predicate<StoredEntity>> term;

  private Filters(String parameter, String text, Function<Filters, Predicate<StoredEntity>> term) {
    this.parameter = parameter;
    this.tokens =
        TOKEN
            .matcher(text)
            .results()
            .map(MatchResult::group)
            .map(token -> token.endsWith("(") ? token.replaceAll("\\s", "") : token)
            .collect(Collectors.toCollection(ArrayDeque::new));
    this.term = term;
  }

  /** Terms such as {@code key eq value}. Only metrics can be ordered. */
  static Predicate<StoredEntity> comparing(String parameter, String text, Cell.Kind kind) {
    return new Filters(parameter, text, filters -> filters.comparison(kind)).all();
  }

  /** Terms that name an event or, for relations, {@code type:id:id}. A comma means AND. */
  static Predicate<StoredEntity> having(String parameter, String text, Cell.Kind kind) {
    return new Filters(
            parameter,
            text,
            filters -> {
              String word = filters.word();
              if (kind == Cell.Kind.EVENT) {
                return entity -> entity.cells(kind).anyMatch(cell -> cell.name().equals(word));
              }
              List<String> parts = List.of(word.split(":", -1));
              if (parts.size() < 2) {
                throw filters.malformed("\"%s\" must be type:id".formatted(word));
              }
              return entity ->
                  parts.stream()
                      .skip(1)
                      .allMatch(
                          id ->
                              entity
                                  .cells(kind)
                                  .anyMatch(
                                      cell ->
                                          cell.name().equals(parts.get(0))
                                              && cell.detail().equals(id)));
            })
        .all();
  }

  /** A list of name prefixes to keep or, after !, to leave out. */
  static Predicate<String> prefixes(String text) {
    List<String> prefixes =
        Arrays.stream(text.replaceAll("^\\s*!|[()]", "").split(","))
            .map(String::strip)
            .filter(prefix -> !prefix.isEmpty())
            .toList();
    boolean negated = text.strip().startsWith("!");
    return name -> negated != prefixes.stream().anyMatch(name::startsWith);
  }

  private Predicate<StoredEntity> all() {
    Predicate<StoredEntity> filter = anyOf(0, false);
    if (!tokens.isEmpty()) {
      throw malformed("\"%s\" is out of place".formatted(tokens.peek()));
    }
    return filter;
  }

  /** As in YARN, ! applies to each term in its group: {@code !(a,b)} is neither a nor b. */
  private Predicate<StoredEntity> anyOf(int depth, boolean negated) {
    List<List<Predicate<StoredEntity>>> alternatives = new ArrayList<>();
    do {
      List<Predicate<StoredEntity>> required = new ArrayList<>();
      do {
        required.add(one(depth, negated));
      } while (take("AND") || take(","));
      alternatives.add(required);
    } while (take("OR"));
    return entity ->
        alternatives.stream()
            .anyMatch(required -> required.stream().allMatch(filter -> filter.test(entity)));
  }

  private Predicate<StoredEntity> one(int depth, boolean negated) {
    boolean negate = take("!(");
    if (!negate && !take("(")) {
      return negated ? term.apply(this).negate() : term.apply(this);
    }
    if (depth >= MAX_DEPTH) {
      throw malformed("it is nested more than %d deep".formatted(MAX_DEPTH));
    }
    Predicate<StoredEntity> group = anyOf(depth + 1, negated != negate);
    if (!take(")")) {
      throw malformed("a parenthesis is not closed");
    }
    return group;
  }

  private Predicate<StoredEntity> comparison(Cell.Kind kind) {
    String key = word();
    String operator = word().toLowerCase(Locale.ROOT);
    String wanted = word();
    boolean metric = kind == Cell.Kind.METRIC;
    if (!operator.matches(metric ? "eq|ne|ene|gt|ge|lt|le" : "eq|ne|ene")) {
      throw malformed("\"%s\" is not one of its operators".formatted(operator));
    }
    if (metric && !wanted.matches("-?\\d{1,30}(\\.\\d{1,30})?")) {
      throw malformed("\"%s\" is not a number".formatted(wanted));
    }
    JsonNode object = objectOrMissing(wanted);
    return entity ->
        entity
            .cells(kind)
            .filter(cell -> cell.name().equals(key))
            .findFirst()
            .map(
                cell -> {
                  int order =
                      metric
                          ? new BigDecimal(cell.value()).compareTo(new BigDecimal(wanted))
                          : cell.value().equals(wanted)
                                  || EntityJson.value(cell).equals(object)
                                  || EntityJson.value(cell).asText().equals(wanted)
                              ? 0
                              : 1;
                  return switch (operator) {
                    case "eq" -> order == 0;
                    case "gt" -> order > 0;
                    case "ge" -> order >= 0;
                    case "lt" -> order < 0;
                    case "le" -> order <= 0;
                    default -> order != 0;
                  };
                })
            .orElse(operator.equals("ne"));
  }

  /** Objects are equal whatever the order of their keys. */
  private static JsonNode objectOrMissing(String text) {
    try {
      return text.startsWith("{") ? JSON.readTree(text) : JSON.missingNode();
    } catch (IOException plainText) {
      return JSON.missingNode();
    }
  }

  private boolean take(String token) {
    return token.equalsIgnoreCase(tokens.peek()) && tokens.poll() != null;
  }

  private String word() {
    String word = tokens.poll();
    if (word == null || word.matches("!?\\(|\\)|,")) {
      throw malformed("a term is incomplete");
    }
    return word;
  }

  private BadRequestResponse malformed(String cause) {
    return new BadRequestResponse("The parameter %s is malformed: %s.".formatted(parameter, cause));
  }
}
