package dev.bobbin.history;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptEvent.WaitChanged;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.engine.Newer;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Time;
import dev.bobbin.model.Use;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.JournalReader;
import dev.bobbin.persistence.timeline.TimelineTables;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Goes once through the journals of an application's attempts, with the production {@code apply}.
 * It keeps only the containers that are live, so a job of any length fits.
 */
public final class Walk {
  /**
   * The scheduler does not notice a shorter break in a wait, and so gives no new reason after it.
   */
  private static final long UNNOTICED_MS = 1000;

  /** Hears what a walk finds. */
  public interface Listener {
    /**
     * Each moment from the submission to the outcome is in one stretch. {@code why} is null if no
     * reason was recorded.
     */
    default void stretch(Stage stage, long from, long to, @Nullable WaitChanged why) {}

    /** Once for each container: at its end, or else at the walk's. */
    default void life(Life life) {}

    /**
     * After an event. The state lacks those rows for hosts and racks that add nothing to the
     * demand.
     */
    default void event(AttemptEvent event, long at, AttemptState after) {}
  }

  /**
   * How a walk left the application.
   *
   * @param since when its last stage began
   * @param lastAt the time of its last event
   * @param problems what could not be read, so that the answer lacks something
   * @param needsNewer whether a newer release could read more
   */
  public record End(
      AttemptState attempt,
      @Nullable WaitChanged why,
      long since,
      long lastAt,
      List<String> problems,
      boolean needsNewer) {}

  private static final class Open {
    final List<Life.Span> spans = new ArrayList<>(1);
    Allocation allocation;
    long since;
    int task = -1;

    Open(Allocation allocation, long since) {
      this.allocation = allocation;
      this.since = since;
    }

    void cut(long until, long resumed) {
      spans.add(new Life.Span(allocation.grant().size(), since, Math.max(since, until)));
      since = resumed;
    }
  }

  private final AppView app;
  private final Listener listener;
  private final Function<ContainerKey, @Nullable Use> samples;
  private final Map<ContainerKey, Open> open = new LinkedHashMap<>();
  private final List<String> problems = new ArrayList<>();
  private final long overAt;
  private AttemptState state = new AttemptState();
  private Stage stage = Stage.QUEUED;
  private long stageBegan;
  private long stageSince;
  private @Nullable WaitChanged why;
  private boolean whyIsCarried;
  private long lastAt;
  private long attemptEndedAt = Time.NEVER;
  private boolean needsNewer;

  private Walk(AppView app, Listener listener, Function<ContainerKey, @Nullable Use> samples) {
    this.app = app;
    this.listener = listener;
    this.samples = samples;
    overAt = app.outcome() == null ? Time.NEVER : app.outcome().at();
    stageSince = app.submittedAt();
    stageBegan = stageSince;
    lastAt = app.submittedAt();
  }

  /**
   * Up to the time {@code until}. Where an exit does not say what a container used, its samples are
   * asked.
   */
  public static End through(Database database, AppView app, long until, Listener listener) {
    return new Walk(app, listener, new TimelineTables(database)::useOf)
        .run(new JournalReader(database), until);
  }

  /** For a listener that has no need of what containers used. */
  public static End quickly(Database database, AppView app, long until, Listener listener) {
    return new Walk(app, listener, container -> null).run(new JournalReader(database), until);
  }

  private End run(JournalReader journal, long until) {
    boolean cutShort = false;
    boolean goesOn = false;
    for (int number = 1; number <= app.attemptCount() && !cutShort; number++) {
      AttemptId id = app.id().attempt(number);
      Iterator<JournalReader.Entry> entries =
          journal.each(JournalReader.persistenceId(Kind.ATTEMPT.name(), id));
      for (boolean whole = true; whole && entries.hasNext(); ) {
        JournalReader.Entry entry = entries.next();
        if (entry.journaled().at() > until) {
          cutShort = entry.sequence() == 1;
          goesOn = true;
          break;
        }
        whole = take(id, entry);
      }
    }
    // Where a journal is damaged, nothing says when its containers ended.
    long end =
        app.retired() && overAt != Time.NEVER && !goesOn
            ? Math.min(until, Math.max(lastAt, overAt))
            : until;
    End last =
        new End(
            state,
            stage.isAWait() ? why : null,
            stageBegan,
            lastAt,
            List.copyOf(problems),
            needsNewer);
    endStretch(end);
    List.copyOf(open.keySet()).forEach(container -> close(container, null, end));
    return last;
  }

  private boolean take(AttemptId id, JournalReader.Entry entry) {
    long at = entry.journaled().at();
    Object stored = entry.journaled().event();
    long endedBefore = attemptEndedAt;
    if (entry.sequence() == 1) {
      state = new AttemptState();
      attemptEndedAt = Time.NEVER;
    }
    if (!(stored instanceof AttemptEvent event) || !fits(event, at)) {
      needsNewer |= stored instanceof Newer;
      problems.add(
          "The journal of %s cannot be read from event %d on, so its later containers are left out."
              .formatted(id, entry.sequence()));
      return false;
    }
    lastAt = Math.max(lastAt, at);
    listener.event(event, at, state);
    if (event instanceof AttemptEvent.Granted granted) {
      granted.containers().forEach(container -> open.put(container.id(), new Open(container, at)));
    } else if (event instanceof AttemptEvent.ContainersChanged changed) {
      changed.ended().forEach(exit -> close(exit.container(), exit, at));
    } else if (event instanceof AttemptEvent.TasksAssigned assigned) {
      for (int i = 0; i < assigned.tasks().size(); i++) {
        int task = assigned.tasks().get(i);
        change(id.container(assigned.containers().get(i)), container -> container.task = task);
      }
    } else if (event instanceof AttemptEvent.ContainerResized resized) {
      change(
          resized.container().id(),
          container -> {
            container.cut(at, at);
            container.allocation = resized.container();
          });
    } else if (event instanceof AttemptEvent.AttemptStarted started) {
      // No attempt is charged for the time between two.
      started
          .spec()
          .inherited()
          .forEach(
              kept -> change(kept.id(), container -> container.cut(Math.min(endedBefore, at), at)));
    } else if (event instanceof AttemptEvent.AttemptEnded ended) {
      attemptEndedAt = ended.outcome().at();
    }
    advance(event, at);
    return true;
  }

  private boolean fits(AttemptEvent event, long at) {
    try {
      state.apply(event instanceof AttemptEvent.Allocated call ? lighter(call) : event, at);
      return true;
    } catch (RuntimeException misfit) {
      return false;
    }
  }

  /** Beside a {@code *} row, which is the whole demand, thousands of hosts would only cost time. */
  private AttemptEvent lighter(AttemptEvent.Allocated call) {
    Set<RequestKey> explicit = new HashSet<>();
    call.asks().stream()
        .filter(ask -> ask.name().equals(Ask.ANY))
        .forEach(ask -> explicit.add(ask.key()));
    List<Ask> asks = new ArrayList<>();
    for (Ask ask : call.asks()) {
      Request known = state.requests().get(ask.key());
      if (ask.name().equals(Ask.ANY)
          || !((known != null && known.isExplicit()) || explicit.contains(ask.key()))) {
        asks.add(ask);
      }
    }
    return new AttemptEvent.Allocated(call.responseId(), asks, List.of(), List.of());
  }

  private void advance(AttemptEvent event, long at) {
    Stage next =
        switch (state.phase()) {
          case SCHEDULED -> Stage.QUEUED;
          case ALLOCATED, LAUNCHED -> Stage.STARTING;
          case RUNNING -> state.waits() ? Stage.WAITING : Stage.RUNNING;
          default -> stage;
        };
    if (event instanceof WaitChanged changed) {
      // The first reason is found a moment into a wait, and holds from its start.
      if (why != null && !whyIsCarried) {
        endStretch(at);
      }
      why = changed;
      whyIsCarried = false;
    } else if (next != stage) {
      boolean carries =
          next == Stage.RUNNING
              ? stage == Stage.WAITING
              : stage == Stage.RUNNING && at - stageSince < UNNOTICED_MS;
      endStretch(at);
      stage = next;
      stageBegan = at;
      why = carries ? why : null;
      whyIsCarried = carries;
    }
  }

  private void endStretch(long at) {
    long end = Math.min(at, overAt);
    if (end > stageSince) {
      listener.stretch(stage, stageSince, end, stage.isAWait() ? why : null);
      stageSince = end;
    }
  }

  private void change(ContainerKey id, Consumer<Open> change) {
    Optional.ofNullable(open.get(id)).ifPresent(change);
  }

  private void close(ContainerKey id, @Nullable Exit exit, long at) {
    Open container = open.remove(id);
    if (container != null) {
      container.cut(at, at);
      Use use = exit != null && exit.use() != null ? exit.use() : samples.apply(id);
      listener.life(
          new Life(
              container.allocation,
              container.spans,
              exit,
              use,
              container.task,
              at > attemptEndedAt));
    }
  }
}
