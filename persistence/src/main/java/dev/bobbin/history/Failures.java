package dev.bobbin.history;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Words;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds an application's first real failure, and whether its failures gather on a node. */
final class Failures implements Walk.Listener {
  private static final Pattern PEAK =
      Pattern.compile("(?:Its peak was|Current usage:) (\\d{1,9}(?:\\.\\d{1,3})?) ([KMGT]?)B");

  private static final class OnNode {
    long containers;
    long failures;
  }

  private final AppView app;
  private final Map<NodeId, OnNode> nodes = new TreeMap<>();
  private @Nullable Life first;
  private @Nullable Life master;
  private long containers;
  private long failures;

  Failures(AppView app) {
    this.app = app;
  }

  @Override
  public void life(Life life) {
    OnNode node = nodes.computeIfAbsent(life.allocation().grant().node(), unused -> new OnNode());
    node.containers++;
    containers++;
    master = life.allocation().master() ? life : master;
    if (life.failed()) {
      node.failures++;
      failures++;
      // Frameworks get over a lost node, so a failure of the job's own says more.
      first = first == null || (first.wasLost() && !life.wasLost()) ? life : first;
    }
  }

  Review.@Nullable Failure find(LogEnds logs) {
    Outcome outcome = app.outcome();
    boolean failed = outcome != null && outcome.status() == Outcome.FinalStatus.FAILED;
    if (first != null && !(failed && first.wasLost() && !first.allocation().master())) {
      return ofContainer(first, logs);
    }
    if (outcome == null || (!failed && outcome.phase() != AppPhase.KILLED)) {
      return null;
    }
    // A master that gives up in good order has its reason in its diagnostics, or else in its logs.
    boolean gaveUp = outcome.phase() == AppPhase.FINISHED;
    Optional<TellingLine> line =
        !gaveUp
            ? Optional.empty()
            : TellingLine.in(
                master == null || master.exit() == null || !outcome.diagnostics().isBlank()
                    ? Map.of()
                    : logs.of(master.allocation()),
                outcome.diagnostics());
    String said =
        line.map(TellingLine::text)
            .orElse(outcome.diagnostics().strip().lines().findFirst().orElse(""));
    return new Review.Failure(
        outcome.at(),
        "",
        "",
        -1,
        0,
        line.map(TellingLine::file).orElse(""),
        said,
        null,
        failures,
        badNode(),
        ((gaveUp ? "Its master gave up. " : "") + said).strip() + tally());
  }

  private Review.Failure ofContainer(Life life, LogEnds logs) {
    Exit exit = requireNonNull(life.exit());
    Role role = Role.of(app.submission().type(), life.allocation());
    Review.MemoryKill memory =
        exit.status() == Exit.OVER_MEMORY
            ? new Review.MemoryKill(peakMb(life, exit), life.size().memoryMb(), role.overhead())
            : null;
    // Below zero, the cluster has ended it, and says why.
    TellingLine line =
        (exit.status() > 0 && !exit.ranOutOfTime()
                ? TellingLine.in(logs.of(life.allocation()), exit.diagnostics())
                : Optional.<TellingLine>empty())
            .orElse(new TellingLine("", exit.diagnostics().strip().lines().findFirst().orElse("")));
    String what;
    if (memory != null) {
      what =
          "was killed for its memory: %sthe limit is %s. %s"
              .formatted(
                  memory.peakMb() < 0
                      ? ""
                      : "its peak was %s, and ".formatted(Words.memory(memory.peakMb())),
                  Words.memory(memory.limitMb()),
                  memory.setting().isEmpty()
                      ? "Ask for more."
                      : "Raise %s.".formatted(memory.setting()));
    } else if (exit.ranOutOfTime()) {
      what = "was stopped. " + exit.diagnostics();
    } else if (exit.status() > 0) {
      what =
          "exited with code %d.\n%s%s"
              .formatted(
                  exit.status(), line.file().isEmpty() ? "" : line.file() + ": ", line.text());
    } else {
      what = (exit.status() == Exit.INVALID ? "could not start.\n" : "was lost.\n") + line.text();
    }
    NodeId node = life.allocation().grant().node();
    return new Review.Failure(
        life.until(),
        exit.container().toString(),
        node.toString(),
        life.task(),
        exit.status(),
        line.file(),
        line.text(),
        memory,
        failures,
        badNode(),
        "After %s, %s (%s) on %s %s"
                .formatted(
                    Words.duration(life.until() - app.submittedAt()),
                    life.task() >= 0
                        ? "task " + life.task()
                        : (life.allocation().master()
                                ? "the "
                                : role.name().startsWith("e") ? "an " : "a ")
                            + role.name(),
                    exit.container(),
                    node,
                    what)
                .strip()
            + tally());
  }

  private String tally() {
    String bad = badNode();
    if (bad.isEmpty()) {
      return failures > 1 ? "\n%d containers failed in all.".formatted(failures) : "";
    }
    OnNode node = requireNonNull(nodes.get(NodeId.parse(bad)));
    return "\n%d of its %d failures were on %s, which had %d of its %d containers. Look at that node."
        .formatted(node.failures, failures, bad, node.containers, containers);
  }

  /**
   * One that has most of several failures, and where a container was four times as likely to fail.
   */
  private String badNode() {
    return nodes.entrySet().stream()
        .filter(
            entry -> {
              OnNode node = entry.getValue();
              long elsewhere = containers - node.containers;
              return node.failures >= 2
                  && 2 * node.failures > failures
                  && elsewhere >= 2
                  && node.failures * elsewhere >= 4 * (failures - node.failures) * node.containers;
            })
        .map(entry -> entry.getKey().toString())
        .findFirst()
        .orElse("");
  }

  /** The kernel's figure is in the diagnostics. Samples can miss a peak. */
  private static long peakMb(Life life, Exit exit) {
    return PEAK.matcher(exit.diagnostics())
        .results()
        .mapToLong(
            size ->
                Math.round(
                    Double.parseDouble(size.group(1))
                        * Math.pow(
                            1024,
                            (size.group(2).isEmpty() ? -1 : "KMGT".indexOf(size.group(2))) - 1)))
        .max()
        .orElse(life.use() == null ? -1 : life.use().peakKb() >> 10);
  }
}
