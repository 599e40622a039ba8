package dev.bobbin.app;

import dev.bobbin.attempt.AttemptReport;
import dev.bobbin.demand.Allocation;
import java.util.List;

/** The stored history of an application. */
public sealed interface AppEvent {
  record Submitted(Submission submission) implements AppEvent {}

  /** {@code inherited}: containers that outlived the previous attempt. */
  record AttemptCreated(int number, List<Allocation> inherited) implements AppEvent {}

  record AttemptChanged(AttemptReport report) implements AppEvent {}

  record Moved(Placement placement) implements AppEvent {}

  record DeadlineChanged(long deadline) implements AppEvent {}

  record AppEnded(Outcome outcome) implements AppEvent {}
}
