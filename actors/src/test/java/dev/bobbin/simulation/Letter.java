package dev.bobbin.simulation;

import dev.bobbin.entity.Command;
import dev.bobbin.entity.Reply;
import java.util.function.Consumer;

/**
 * A command in transit.
 *
 * @param sender the serial number of the entity that sent it, or 0
 */
record Letter(String to, Command command, Consumer<Reply> replyTo, int sender) {
  static Letter of(Object to, Command command) {
    return new Letter(to.toString(), command, reply -> {}, 0);
  }
}
