package dev.bobbin.replay;

import static java.util.Objects.requireNonNull;

import dev.bobbin.app.AppEvent;
import dev.bobbin.app.AppState;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.collector.CollectorState;
import dev.bobbin.engine.Damaged;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Newer;
import dev.bobbin.engine.State;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeState;
import dev.bobbin.protocol.Kind;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Folds a history through the production {@code apply} code, one event at a time. */
public final class Replay {
  private static final String UNKNOWN = "unknown";

  /** One entity's state so far. It is null once that can no longer be known. */
  private static final class Track {
    @Nullable State<?> state;
    long sequence;
  }

  private final boolean ofApp;
  private final Map<String, Track> tracks = new LinkedHashMap<>();
  private long steps;
  private int snapshotsChecked;

  public Replay(History history) {
    ofApp = history.isOfApp();
  }

  /** The story, which ends where the stream is no longer read. Close it. */
  public Stream<Step> steps(History history, long since) {
    return history.events(since).map(this::take).flatMap(Optional::stream);
  }

  /** As {@link #steps}, in short. */
  public void tell(History history, long since, Brief brief) {
    try (Stream<Recorded> events = history.events(since)) {
      events.forEachOrdered(
          event ->
              take(event)
                  .ifPresent(
                      step ->
                          brief.take(
                              step,
                              event.journaled().event(),
                              requireNonNull(tracks.get(event.entity())).state)));
    }
    brief.flush();
  }

  /**
   * Replays a history up to the first event that {@code stop} refuses, given the number that its
   * step would have.
   */
  public static Replay until(History history, BiPredicate<Long, Recorded> stop) {
    Replay replay = new Replay(history);
    try (Stream<Recorded> events = history.events(0)) {
      events.takeWhile(event -> !stop.test(replay.steps + 1, event)).forEachOrdered(replay::take);
    }
    return replay;
  }

  public long stepCount() {
    return steps;
  }

  public int snapshotsChecked() {
    return snapshotsChecked;
  }

  /**
   * Each entity's state now, by the id of its journal. Of a node in an application's story, only
   * that application's part.
   */
  public Map<String, State<?>> states() {
    Map<String, State<?>> states = new LinkedHashMap<>();
    tracks.forEach(
        (entity, track) -> {
          if (track.state != null) {
            states.put(entity, track.state);
          }
        });
    return states;
  }

  /** Empty for an event that it has had already, or that only sets the scene. */
  private Optional<Step> take(Recorded recorded) {
    Track track = tracks.computeIfAbsent(recorded.entity(), unused -> start(recorded.entityType()));
    if (recorded.sequence() <= track.sequence) {
      return Optional.empty();
    }
    boolean node = recorded.entityType().equals(Kind.NODE.name());
    // The retention cuts a node's journal at a snapshot.
    boolean resumes =
        node
            && track.sequence == 0
            && recorded.sequence() > 1
            && recorded.snapshot() instanceof State;
    String problem = "";
    if (!node && recorded.sequence() != track.sequence + 1) {
      problem =
          lose(
              track,
              "events %d to %d are missing".formatted(track.sequence + 1, recorded.sequence() - 1));
    }
    String before = resumes ? UNKNOWN : summary(track.state);
    track.sequence = recorded.sequence();
    Journaled journaled = recorded.journaled();
    String text = "";
    try {
      if (journaled.event() instanceof Damaged damaged) {
        problem = lose(track, "the event is damaged: " + damaged.reason());
      } else if (journaled.event() instanceof Newer newer) {
        problem = lose(track, "a newer Bobbin wrote the event, and " + newer.reason());
      } else {
        text = Narrator.tell(journaled.event());
        if (resumes) {
          track.state = (State<?>) recorded.snapshot();
        } else {
          apply(track.state, journaled);
        }
      }
    } catch (RuntimeException e) {
      problem = lose(track, "the event does not fit the state before it");
    }
    problem = problem.isEmpty() && !resumes ? compare(track.state, recorded.snapshot()) : problem;
    // What a node went through before the submission is not part of the application's story.
    if (ofApp && node && steps == 0) {
      return Optional.empty();
    }
    String[] cause = journaled.cause().split(" from ", 2);
    String from = cause.length == 2 ? Names.actor(cause[1]) : Names.outsider(cause[0]);
    return Optional.of(
        new Step(
            ++steps,
            journaled.at(),
            Names.actor(recorded.entity()),
            recorded.entity(),
            recorded.sequence(),
            recorded.type().replaceFirst(".*/", ""),
            before,
            summary(track.state),
            from.isEmpty()
                ? (cause[0].isEmpty() ? UNKNOWN : "its timer")
                : cause[0] + " from " + from,
            from,
            text,
            problem.isEmpty()
                ? ""
                : "%s, event %d: %s.".formatted(recorded.entity(), recorded.sequence(), problem)));
  }

  private String compare(@Nullable State<?> state, @Nullable Object snapshot) {
    if (state == null || snapshot == null || snapshot instanceof Newer) {
      return "";
    }
    snapshotsChecked++;
    return snapshot instanceof Damaged damaged
        ? "its snapshot is damaged: " + damaged.reason()
        : Redacted.json(state).equals(Redacted.json(snapshot))
            ? ""
            : "its snapshot differs from the replayed state";
  }

  private static String lose(Track track, String problem) {
    track.state = null;
    return problem;
  }

  private static Track start(String entityType) {
    Track track = new Track();
    track.state =
        Map.<String, Supplier<@Nullable State<?>>>of(
                Kind.APP.name(),
                AppState::new,
                Kind.ATTEMPT.name(),
                AttemptState::new,
                Kind.COLLECTOR.name(),
                CollectorState::new,
                Kind.NODE.name(),
                NodeState::new)
            .getOrDefault(entityType, () -> null)
            .get();
    return track;
  }

  private static void apply(@Nullable State<?> state, Journaled journaled) {
    if (state instanceof AppState app) {
      app.apply((AppEvent) journaled.event(), journaled.at());
    } else if (state instanceof AttemptState attempt) {
      attempt.apply((AttemptEvent) journaled.event(), journaled.at());
    } else if (state instanceof CollectorState collector) {
      collector.apply((CollectorEvent) journaled.event(), journaled.at());
    } else if (state instanceof NodeState node) {
      node.apply((NodeEvent) journaled.event(), journaled.at());
    }
  }

  private static String summary(@Nullable State<?> state) {
    return state == null ? UNKNOWN : state.summary();
  }
}
