package dev.bobbin.persistence.timeline;

/**
 * One part of a timeline entity. A later write of the same kind, name, time and detail replaces it.
 *
 * @param value JSON
 */
public record Cell(Kind kind, String name, long at, String detail, String value) {
  /** The kinds are stored by name. */
  public enum Kind {
    INFO,
    CONFIG,
    /** With an empty detail, the event itself. Otherwise one key of its info, after a dot. */
    EVENT,
    METRIC,
    /** All values of a metric whose samples are thinned. Readers get them as {@link #METRIC}. */
    SERIES,
    /** How a metric adds up over an application's entities. */
    AGGREGATION,
    /** The name is the other entity's type, and the detail its id. */
    RELATES_TO,
    IS_RELATED_TO
  }

  public static Cell of(Kind kind, String name, String value) {
    return new Cell(kind, name, 0, "", value);
  }
}
