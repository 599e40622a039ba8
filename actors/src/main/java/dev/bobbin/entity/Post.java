package dev.bobbin.entity;

/** Carries commands to entities, and tasks to the services that do I/O for them. */
public interface Post {
  void send(String to, Envelope envelope);

  default void tell(Object to, Command command) {
    send(to.toString(), Envelope.of(command));
  }
}
