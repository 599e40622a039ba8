package dev.bobbin.replay;

import dev.bobbin.attempt.RMAppAttempt;
import dev.bobbin.node.NodeManager;

/** What the story calls the actors, and those who call them from outside. */
final class Names {
  private Names() {}

  static String actor(String entity) {
    String id = entity.substring(entity.indexOf('|') + 1);
    return switch (entity.substring(0, Math.max(0, entity.indexOf('|')))) {
      case RMAppAttempt.TYPE -> "attempt " + id.replaceFirst(".*_0*(?=\\d)", "");
      case NodeManager.TYPE -> "node " + id;
      case "" -> entity;
      default -> entity.substring(0, entity.indexOf('|'));
    };
  }

  /** Empty for an actor's own tick. */
  static String outsider(String command) {
    return switch (command) {
      case "RegisterMaster", "Allocate", "UnregisterMaster", "AuthorizeWrite" -> "master";
      case "RegisterNode", "Heartbeat", "UnregisterNode" -> "worker";
      case "LaunchAnswered" -> "launcher";
      default -> command.isEmpty() || command.endsWith("Tick") ? "" : "client";
    };
  }
}
