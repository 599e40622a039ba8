package dev.bobbin.entity;

/** An entity's durable state. Events are the only thing that changes it. */
public interface State<E> {
  /** Applies an event that was decided at the time {@code at}. */
  void apply(E event, long at);

  /** A few words for the state, which replay shows before and after each event. */
  String summary();
}
