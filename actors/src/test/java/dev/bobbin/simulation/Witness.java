package dev.bobbin.simulation;

import dev.bobbin.entity.Journaled;

/** Sees all that happens in a {@link World}. */
interface Witness {
  default void journaled(String entity, Journaled stored, Letter cause) {}

  default void sent(Letter letter, long sendersClock) {}

  default void stepped(Incarnation<?, ?, ?> entity) {}
}
