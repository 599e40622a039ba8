package dev.bobbin.gateway.service.logs;

import static java.util.Objects.requireNonNull;

import dev.bobbin.model.NodeId;
import dev.bobbin.persistence.LogUploadTable.Upload;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.settings.CommonKeys;
import dev.bobbin.wire.logs.ContainerLogs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.jspecify.annotations.Nullable;

/**
 * One look for an application's logs: on each node's worker and, for what that lacks, in its
 * aggregates.
 */
public final class LogSearch {
  /** {@code places} is by the name of the file. */
  public record Found(ContainerLogs logs, Map<String, LogPlace> places) {
    /**
     * The other's files win, and so does its word on the container unless only this one has seen it
     * end.
     */
    Found under(Found other) {
      Map<String, LogPlace> allPlaces = new HashMap<>(places);
      allPlaces.putAll(other.places);
      Map<String, ContainerLogs.LogFile> files = new TreeMap<>();
      Stream.concat(logs.files().stream(), other.logs.files().stream())
          .forEach(file -> files.put(file.name(), file));
      return new Found(
          (logs.ended() && !other.logs.ended() ? logs : other.logs)
              .with(List.copyOf(files.values())),
          allPlaces);
    }
  }

  /** What a worker said. {@code failure} is null if it answered in full. */
  public record Answer(
      NodeId node, String server, List<ContainerLogs> containers, @Nullable String failure) {}

  private final SortedMap<String, Found> found = new TreeMap<>();
  private final Set<String> gaps = new LinkedHashSet<>();

  private boolean worthRetrying;
  private boolean unreadable;

  private final AppView app;
  private final Map<NodeId, Integer> ranOn;
  private final Aggregates aggregates;
  private final boolean rolls;
  private final Map<String, Upload> uploads;
  private final boolean pastRetention;

  public LogSearch(
      AppView app, Map<NodeId, Integer> ranOn, Aggregation aggregation, Duration retention) {
    this.ranOn = ranOn;
    this.app = app;
    aggregates = new Aggregates(aggregation.remote(), app);
    rolls = aggregation.rolls();
    uploads = aggregation.uploads(app.id());
    Outcome outcome = app.outcome();
    pastRetention =
        outcome != null && System.currentTimeMillis() - outcome.at() > retention.toMillis();
  }

  /** {@code answers} are those of the workers that may hold this node's logs. */
  public void add(NodeId node, List<Answer> answers) {
    long onAWorker = 0;
    int ran = ranOn.getOrDefault(node, 0);
    List<String> emptied = new ArrayList<>();
    for (Answer answer : answers) {
      for (ContainerLogs logs : answer.containers()) {
        add(logs, file -> new LogPlace.OnWorker(answer.server()));
        // A container that got as far as an exit code has at least its launch's output.
        if (logs.files().isEmpty() && logs.exitCode() != null && logs.exitCode() >= 0) {
          emptied.add(logs.id());
        }
      }
      // Another worker on the host cannot speak for this node's disk.
      onAWorker +=
          answer.containers().stream().filter(logs -> node.toString().equals(logs.node())).count();
    }
    boolean partial =
        answers.stream()
            .anyMatch(answer -> answer.failure() != null && !answer.containers().isEmpty());
    boolean listed = onAWorker >= Math.max(1, ran) && !partial;
    boolean whole = listed && emptied.isEmpty();
    boolean aggregated = (rolls || !whole) && addAggregates(node, !whole);
    emptied.stream()
        .filter(id -> requireNonNull(found.get(id)).places().isEmpty())
        .forEach(
            id -> gaps.add("The log files of %s have been deleted from its worker.".formatted(id)));
    if (listed || aggregated) {
      return;
    }
    Upload upload = uploads.get(node.toString());
    String why =
        upload == null || upload.message().isEmpty()
            ? ""
            : " They are not aggregated: " + upload.message();
    List<Answer> failed = answers.stream().filter(answer -> answer.failure() != null).toList();
    for (Answer answer : failed) {
      gaps.add(
          "Cannot read the logs on %s: %s%s".formatted(answer.server(), answer.failure(), why));
      worthRetrying = true;
    }
    if (failed.isEmpty() && answers.stream().noneMatch(answer -> answer.node().equals(node))) {
      gaps.add(
          "The logs on %s are missing: its worker is not connected.%s".formatted(node.host(), why));
    } else if (failed.isEmpty()
        && (ran > 0 || pastRetention || upload != null || ranAMaster(node))) {
      // Otherwise the application was granted containers there, and started none.
      gaps.add(
          "The worker on %s no longer has all of this application's logs. It keeps them for %s."
              .formatted(node.host(), CommonKeys.LOG_RETENTION));
    }
  }

  /** By container id. */
  public SortedMap<String, Found> found() {
    return found;
  }

  /** Why other logs are missing. */
  public List<String> gaps() {
    return List.copyOf(gaps);
  }

  /** Whether a gap comes from a failure that may pass. */
  public boolean worthRetrying() {
    return worthRetrying;
  }

  /** Whether an aggregate is there, or may be, and could not be read. */
  public boolean unreadable() {
    return unreadable;
  }

  private boolean ranAMaster(NodeId node) {
    return app.attempts().stream()
        .anyMatch(
            attempt ->
                attempt.launchedAt() > 0
                    && attempt.master() != null
                    && attempt.master().grant().node().equals(node));
  }

  private void add(ContainerLogs logs, IntFunction<LogPlace> placeOfFile) {
    Map<String, LogPlace> places = new HashMap<>();
    for (int file = 0; file < logs.files().size(); file++) {
      places.put(logs.files().get(file).name(), placeOfFile.apply(file));
    }
    found.merge(logs.id(), new Found(logs, places), Found::under);
  }

  /** Whether the node's last upload was among them. */
  private boolean addAggregates(NodeId node, boolean withLast) {
    List<Aggregates.Part> parts =
        aggregates.of(
            node,
            withLast,
            failure -> {
              gaps.add(failure);
              unreadable = true;
            });
    Upload upload = uploads.get(node.toString());
    for (Aggregates.Part part : parts) {
      List<ContainerLogs> containers = part.index().containers();
      IntStream.range(0, containers.size())
          .forEach(
              place ->
                  add(
                      containers.get(place),
                      file ->
                          new LogPlace.InAggregate(
                              part.remote(), app.submission().user(), part.path(), place, file)));
      if (part.last()
          && !part.index().afterEnd()
          && (upload == null || !upload.status().equals(LogAggregationStatus.SUCCEEDED.name()))) {
        gaps.add(
            "The logs on %s were aggregated before the application ended, so later ones may be missing."
                .formatted(node.host()));
      }
    }
    return parts.stream().anyMatch(Aggregates.Part::last);
  }
}
