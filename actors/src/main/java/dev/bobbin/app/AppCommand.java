package dev.bobbin.app;

import dev.bobbin.attempt.AttemptReport;
import dev.bobbin.entity.Command;

/** What an {@link RMApp} can be told. Callers' rights are checked before these are sent. */
public sealed interface AppCommand extends Command {
  record Submit(Submission submission) implements AppCommand {}

  record Kill(String diagnostics) implements AppCommand {}

  record MoveTo(String queue) implements AppCommand {}

  record SetPriority(int priority) implements AppCommand {}

  record SetDeadline(long deadline) implements AppCommand {}

  /** Answered with {@link AppView}. */
  record DescribeApp() implements AppCommand {}

  /** Answered with {@link Submission}, secrets included. */
  record GetSubmission() implements AppCommand {}

  /** From an attempt, until its revision is noted. */
  record NoteAttempt(AttemptReport report) implements AppCommand {}

  /** From a node, which wants to hear when the application is over. */
  record HasFilesOn(String node) implements AppCommand {}

  /** From the read table, which now holds this version. */
  record Published(long version) implements AppCommand {}

  record WakeApp() implements AppCommand {}

  record AppTick() implements AppCommand {}
}
