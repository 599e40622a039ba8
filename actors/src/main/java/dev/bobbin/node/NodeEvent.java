package dev.bobbin.node;

import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Resources;
import dev.bobbin.model.SetAside;
import dev.bobbin.protocol.CollectorCommand.StartCollector;
import dev.bobbin.protocol.CollectorData;
import java.util.Map;

/** The stored history of a node. */
public sealed interface NodeEvent {
  /** {@code withStrays}: it came back with containers that had already been given up as lost. */
  record NodeRegistered(NodeInfo info, boolean withStrays) implements NodeEvent {}

  record StraysStopped() implements NodeEvent {}

  record HealthChanged(boolean healthy, String report) implements NodeEvent {}

  record DrainStarted(long deadline) implements NodeEvent {}

  /** It stays out of service until the drain is cancelled, whatever its worker does. */
  record KeptOut() implements NodeEvent {}

  record DrainCancelled() implements NodeEvent {}

  record Relabelled(String label) implements NodeEvent {}

  /** All that administrators have given it. */
  record AttributesSet(Map<String, String> attributes) implements NodeEvent {}

  record CapacitySet(Resources capacity) implements NodeEvent {}

  record PutAside(SetAside entry) implements NodeEvent {}

  /** It is no longer set aside for this user. */
  record TakenBack(String user) implements NodeEvent {}

  record NodeLeft(NodePhase phase, String reason) implements NodeEvent {}

  /** A master has started here, so its application's collector must start. */
  record CollectorWanted(AppId app, StartCollector start) implements NodeEvent, AboutApp {}

  record CollectorAnswered(AppId app) implements NodeEvent, AboutApp {}

  record CollectorRegistering(AppId app, CollectorData data) implements NodeEvent, AboutApp {}

  record CollectorRegistered(AppId app) implements NodeEvent, AboutApp {}

  record CollectorLearned(AppId app, CollectorData data) implements NodeEvent, AboutApp {}

  record CollectorForgotten(AppId app) implements NodeEvent, AboutApp {}
}
