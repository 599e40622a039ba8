package dev.bobbin.protocol;

import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import org.jspecify.annotations.Nullable;

/** What an {@link RMApp} can be told. Callers' rights are checked before these are sent. */
public sealed interface AppCommand extends Command {
  /** {@code epoch} is that of the scheduler that placed it, or 0. */
  record Submit(Submission submission, long epoch) implements AppCommand {}

  record Kill(String diagnostics) implements AppCommand {}

  /** From the scheduler, until the application ends: no attempt of it could succeed. */
  record Reject(String diagnostics) implements AppCommand {}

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
  record HasFilesOn(NodeId node) implements AppCommand {}

  /** From the read table, which now holds this version. */
  record Published(long version) implements AppCommand {}

  /** From a node, or from the collector itself if {@code node} is null, until answered. */
  record ReportCollector(CollectorData data, @Nullable NodeId node, long number)
      implements AppCommand {}

  /** From the scheduler, when asked. */
  record EpochIs(long epoch) implements AppCommand {}

  /** From a node that has journaled something of the application's collector. */
  record WatchCollector(NodeId node) implements AppCommand {}

  /** From an attempt: it has journaled collector data with this stamp. */
  record CollectorDelivered(AttemptId attempt, Stamp stamp) implements AppCommand {}

  record CollectorEnded() implements AppCommand {}

  record WakeApp() implements AppCommand {}

  record AppTick() implements AppCommand {}
}
