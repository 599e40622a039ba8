package dev.bobbin.node;

/** The stored history of a node. */
public sealed interface NodeEvent {
  /** {@code withStrays}: it came back with containers that had already been given up as lost. */
  record NodeRegistered(NodeInfo info, boolean withStrays) implements NodeEvent {}

  record StraysStopped() implements NodeEvent {}

  record HealthChanged(boolean healthy, String report) implements NodeEvent {}

  record DrainStarted(long deadline) implements NodeEvent {}

  record DrainCancelled() implements NodeEvent {}

  record NodeLeft(NodePhase phase, String reason) implements NodeEvent {}
}
