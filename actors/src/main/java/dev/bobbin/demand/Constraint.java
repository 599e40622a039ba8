package dev.bobbin.demand;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A condition on the node of a container.
 *
 * @param parts of {@code ALL} and {@code ANY}
 * @param values the tags that are counted, or the values that the attribute is compared with
 * @param min with {@code max}, how many containers with each tag there must be already
 */
public record Constraint(
    Op op,
    List<Constraint> parts,
    String attribute,
    List<String> values,
    Whose whose,
    boolean perRack,
    int min,
    int max) {
  /** What is tested. */
  public enum Op {
    ALL,
    ANY,
    IS,
    IS_NOT,
    COUNT
  }

  /** Whose containers are counted. {@code APP} is the one that {@code attribute} names. */
  public enum Whose {
    SELF,
    OTHERS,
    EVERYBODY,
    APP
  }

  public static Constraint of(Op op, List<Constraint> parts) {
    return new Constraint(op, parts, "", List.of(), Whose.SELF, false, 0, 0);
  }

  public static Constraint attribute(String name, boolean equal, List<String> values) {
    return new Constraint(
        equal ? Op.IS : Op.IS_NOT, List.of(), name, values, Whose.SELF, false, 0, 0);
  }

  public static Constraint count(
      List<String> tags, Whose whose, String app, boolean perRack, int min, int max) {
    return new Constraint(Op.COUNT, List.of(), app, tags, whose, perRack, min, max);
  }

  @Override
  public String toString() {
    return switch (op) {
      case ALL, ANY ->
          parts.stream()
              .map(Constraint::toString)
              .collect(
                  Collectors.joining(
                      op == Op.ALL ? " and " : " or ",
                      parts.size() > 1 ? "(" : "",
                      parts.size() > 1 ? ")" : ""));
      case IS, IS_NOT -> attribute + (op == Op.IS ? "=" : "!=") + String.join(",", values);
      case COUNT ->
          "%s tagged %s on its %s"
              .formatted(
                  max == 0
                      ? "none"
                      : max == Integer.MAX_VALUE ? "at least " + min : min + " to " + max,
                  String.join(",", values),
                  perRack ? "rack" : "node");
    };
  }
}
