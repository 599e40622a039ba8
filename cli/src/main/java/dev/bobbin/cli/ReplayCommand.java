package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.app.AppState;
import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.replay.Moment;
import dev.bobbin.cli.replay.MomentText;
import dev.bobbin.cli.replay.Stepper;
import dev.bobbin.cli.replay.StoryPrinter;
import dev.bobbin.cli.replay.StoryPrinter.Format;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.time.Times;
import dev.bobbin.history.ClusterMoment;
import dev.bobbin.history.Viewer;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.replay.Brief;
import dev.bobbin.replay.Bundle;
import dev.bobbin.replay.DatabaseHistory;
import dev.bobbin.replay.History;
import dev.bobbin.replay.Redacted;
import dev.bobbin.replay.Replay;
import dev.bobbin.replay.Step;
import dev.bobbin.settings.SetupException;
import dev.bobbin.wire.HttpCall;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "replay",
    description =
        "Tell the story of an application or a node, or show the cluster at a moment. It changes nothing.")
final class ReplayCommand implements Callable<Integer> {
  private static final Duration FOLLOW_INTERVAL = Duration.ofMillis(300);

  /** Covers slow commits, and managers whose clocks differ. */
  private static final long FOLLOW_OVERLAP_MS = 30_000;

  @Parameters(
      paramLabel = "APP|NODE|FILE|cluster",
      description =
          "An application's id, a node's host:port, a file from --export, or cluster with --at.")
  private String subject = "";

  @Option(
      names = "--at",
      paramLabel = "SEQ|TIME",
      description = "Print the full state after this step, or at this time.")
  private @Nullable String at;

  @Option(
      names = "--brief",
      description = "Leave out bookkeeping, fold repetition, and show waits.")
  private boolean brief;

  @Option(names = "--step", description = "Walk forwards and back at a prompt.")
  private boolean step;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the application is over.")
  private boolean follow;

  @Option(names = "--json", description = "The same as --format json.")
  private boolean json;

  @Option(
      names = "--format",
      paramLabel = "text|json|mermaid",
      description = "json is one step on each line; mermaid is a sequence diagram.")
  private Format format = Format.TEXT;

  @Option(
      names = "--export",
      paramLabel = "FILE",
      description = "Write a bundle for a bug report, without tokens or environments.")
  private @Nullable Path export;

  @Option(
      names = "--verify",
      description = "Check that replay from the first event equals each snapshot.")
  private boolean verify;

  @Mixin private HistorySource source = new HistorySource();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (Stream.of(at != null && !step, step, follow, export != null, verify)
            .filter(given -> given)
            .count()
        > 1) {
      throw new SetupException(
          "Give only one of --at, --step, --follow, --export and --verify. --step may start --at a point.");
    }
    if (brief && (at != null || step || export != null || verify)) {
      throw new SetupException("--brief does not go with --at, --step, --export or --verify.");
    }
    String id = subject.strip();
    if (id.equalsIgnoreCase("cluster")) {
      return showCluster();
    }
    boolean app = id.matches("(?i)application_\\d{1,18}_\\d{1,9}");
    if (!app && Files.isRegularFile(Path.of(subject))) {
      follow = false;
      return show(Bundle.open(Path.of(subject)));
    }
    if (!app && !id.matches("[\\w.:\\[\\]-]+:\\d{1,5}")) {
      throw new SetupException(
          "\"%s\" is not an application's id (application_1700000000000_0001), a node's host:port, or a file."
              .formatted(subject));
    }
    String known = app ? AppId.parse(id.toLowerCase(Locale.ROOT)).toString() : id;
    Optional<DatabaseAddress> address = source.database();
    if (address.isEmpty()) {
      try (Connection connection = source.cluster.connect(new Screen())) {
        String target = "/api/v1/replay/" + HttpCall.escape(known) + "?since=";
        return show(
            new Bundle(
                "The manager's answer",
                since ->
                    new ByteArrayInputStream(
                        connection.fetch("GET", target + Math.min(since, Long.MAX_VALUE / 10)))));
      }
    }
    try (Database database = address.get().openReadOnly()) {
      return show(
          DatabaseHistory.of(database, known)
              .orElseThrow(() -> HistorySource.noHistory(database, known)));
    }
  }

  private int showCluster() throws IOException, InterruptedException {
    if (at == null || step || format == Format.MERMAID) {
      throw new SetupException(
          "The cluster is shown at one moment, as text or JSON. Give --at TIME.");
    }
    long time;
    try {
      time = Math.max(0, Math.min(System.currentTimeMillis(), Times.moment(at)));
    } catch (IllegalArgumentException e) {
      throw new SetupException("--at: " + e.getMessage(), e);
    }
    ClusterMoment moment =
        source.answer(
            (database, apps) -> ClusterMoment.of(database, apps, Viewer.EVERYTHING, time),
            "/api/v1/moment?at=" + time,
            ClusterMoment.class);
    System.out.print(json || format == Format.JSON ? Json.format(moment) : MomentText.of(moment));
    return 0;
  }

  private int show(History history) throws IOException, InterruptedException {
    StoryPrinter printer = new StoryPrinter(json ? Format.JSON : format, System.out);
    Replay point = at == null ? null : Replay.until(history, Moment.after(at, history));
    if (export != null) {
      try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(export))) {
        Bundle.write(history, 0, out);
      }
    } else if (step) {
      new Stepper(history, printer)
          .walk(
              new BufferedReader(new InputStreamReader(System.in, UTF_8)),
              point == null ? 1 : point.stepCount());
    } else if (point != null) {
      System.err.printf("The state after step %d:%n", point.stepCount());
      System.out.print(Json.format(Redacted.json(point.states())));
    } else {
      return tell(history, printer);
    }
    return 0;
  }

  private int tell(History history, StoryPrinter printer) throws InterruptedException {
    Replay replay = new Replay(history);
    List<String> problems = new ArrayList<>();
    AtomicLong latest = new AtomicLong();
    Consumer<Step> take =
        next -> {
          latest.accumulateAndGet(next.at(), Math::max);
          if (!next.problem().isEmpty()) {
            problems.add(next.problem());
          }
          if (!verify) {
            printer.print(next);
          }
        };
    Brief shortened = new Brief(take);
    while (true) {
      long since = Math.max(0, latest.get() - FOLLOW_OVERLAP_MS);
      if (brief) {
        replay.tell(history, since, shortened);
      } else {
        try (Stream<Step> steps = replay.steps(history, since)) {
          steps.takeWhile(next -> !System.out.checkError()).forEachOrdered(take);
        }
      }
      if (!follow
          || System.out.checkError()
          || replay.states().values().stream()
              .anyMatch(state -> state instanceof AppState app && app.isRetired())) {
        break;
      }
      Thread.sleep(FOLLOW_INTERVAL.toMillis());
    }
    problems.forEach(problem -> System.err.println("bobbin: " + Printable.line(problem)));
    if (verify && problems.isEmpty()) {
      System.out.printf(
          "Replayed %d events. All %d snapshots equal the replayed state.%n",
          replay.stepCount(), replay.snapshotsChecked());
    }
    return problems.isEmpty() ? 0 : 1;
  }
}
