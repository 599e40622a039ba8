package dev.bobbin.replay;

import java.util.stream.Stream;

/**
 * The events of an application or of a node, from whichever source. Reading it has no side effect.
 */
public interface History {
  /** The id of the application or the node. */
  String subject();

  /**
   * In causal order. {@code since} may skip what was written before that time. Close the stream.
   */
  Stream<Recorded> events(long since);

  default boolean isOfApp() {
    return subject().startsWith("application_");
  }
}
