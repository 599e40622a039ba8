package dev.bobbin.whatif;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Request;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Row;
import dev.bobbin.history.Life;
import dev.bobbin.history.Sizes;
import dev.bobbin.history.Stage;
import dev.bobbin.history.Walk;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.simulation.JobRun;
import dev.bobbin.simulation.RecordedJob;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns an application's journals into a {@link RecordedJob}. */
final class Recorder implements Walk.Listener {
  /** They give each container work for as long as there is any. */
  private static final Set<String> ELASTIC_TYPES = Set.of("SPARK", "TEZ", "APACHE FLINK");

  private static final long NOTABLE_MS = 1000;

  /** A longer wait for the first attempt is an outage. */
  private static final long LONGEST_WRITE_MS = 100;

  /**
   * A job, and how it really fared.
   *
   * @param elastic it might have ended sooner with more containers, and later with fewer
   * @param doubt what else a rerun cannot follow; empty if nothing
   */
  record Taken(
      RecordedJob job, JobRun run, String name, boolean hasEnded, boolean elastic, String doubt) {}

  /** What one call added to one request. */
  private static final class Asked {
    final RecordedJob.Cue cue;
    final long at;
    final RecordedJob.Shape shape;
    final boolean prefers;
    final List<Unit> units = new ArrayList<>();
    final List<RecordedJob.Unmet> unmet = new ArrayList<>(0);
    int left;

    Asked(RecordedJob.Cue cue, long at, RecordedJob.Shape shape, boolean prefers, int count) {
      this.cue = cue;
      this.at = at;
      this.shape = shape;
      this.prefers = prefers;
      left = count;
    }
  }

  /** A piece of work. If its container is preempted, it gets another. */
  private static final class Unit {
    final Allocation first;
    final RecordedJob.Shape shape;
    final long heldBackMs;
    float runSeconds;

    Unit(Allocation first, RecordedJob.Shape shape, long heldBackMs) {
      this.first = first;
      this.shape = shape;
      this.heldBackMs = heldBackMs;
    }
  }

  private static final class Demand {
    final Deque<Asked> asked = new ArrayDeque<>();
    final Deque<Unit> again = new ArrayDeque<>();
    long count;
  }

  private final AppView app;
  private final Policy policy;
  private final Sizes sizes;
  private final long endedAt;
  private final List<Asked> calls = new ArrayList<>();
  private final Map<RequestKey, Demand> demands = new HashMap<>();
  private final Map<ContainerKey, Unit> running = new HashMap<>();
  private final Map<Resources, Deque<Unit>> interrupted = new HashMap<>();
  private final Map<RequestKey, Placing> placings = new HashMap<>();
  private final List<RecordedJob.Move> moves = new ArrayList<>();
  private @Nullable Allocation master;
  private long masterAt;
  private long registeredAt;
  private long masterUntil;
  private long lastAt;
  private long writeMs = -1;
  private int grants;
  private int completions;
  private long waitMs;
  private double mbSeconds;
  private int preempted;
  private boolean elastic;

  private Recorder(AppView app, Policy policy, long now) {
    this.app = app;
    this.policy = policy;
    sizes = new Sizes(app, policy);
    endedAt = app.outcome() == null ? now : app.outcome().at();
    elastic = ELASTIC_TYPES.contains(app.submission().type().toUpperCase(Locale.ROOT));
  }

  static Taken take(Database database, AppView app, Policy policy, boolean withUse, long now) {
    Recorder recorder = new Recorder(app, policy, now);
    Walk.End end =
        withUse
            ? Walk.through(database, app, now, recorder)
            : Walk.quickly(database, app, now, recorder);
    Outcome outcome = app.outcome();
    String doubt =
        !end.problems().isEmpty()
            ? "Its journal is damaged."
            : outcome != null && outcome.phase() == AppPhase.KILLED
                ? "It was killed, so its whole work is not known."
                : app.attemptCount() > 1 ? "It had several attempts, which are rerun as one." : "";
    RecordedJob job = recorder.job();
    return new Taken(
        job,
        new JobRun(recorder.endedAt, recorder.waitMs, recorder.mbSeconds, recorder.preempted, ""),
        app.submission().name(),
        outcome != null,
        recorder.elastic,
        doubt);
  }

  @Override
  public void stretch(Stage stage, long from, long to, AttemptEvent.@Nullable WaitChanged why) {
    waitMs += stage.isAWait() ? to - from : 0;
  }

  @Override
  public void event(AttemptEvent event, long at, AttemptState after) {
    if (event instanceof AttemptEvent.Allocated call) {
      follow(call.asks(), at, after);
    } else if (event instanceof AttemptEvent.Granted granted) {
      granted.containers().forEach(container -> granted(container, at));
    } else if (event instanceof AttemptEvent.MasterRegistered && registeredAt == 0) {
      registeredAt = at;
      lastAt = at;
    } else if (event instanceof AttemptEvent.AttemptStarted && writeMs < 0) {
      // One write lies between the submission and this.
      writeMs = Math.min(LONGEST_WRITE_MS, Math.max(0, at - app.submittedAt()));
    } else if (event instanceof AttemptEvent.Constrained constrained) {
      placings.putAll(constrained.placings());
    } else if (event instanceof AttemptEvent.AttemptMoved moved) {
      moves.add(new RecordedJob.Move(at, moved.placement()));
    } else if (event instanceof AttemptEvent.AttemptEnded) {
      cancelAll(at);
    }
  }

  @Override
  public void life(Life life) {
    sizes.life(life);
    life.spans()
        .forEach(
            span -> mbSeconds += span.size().memoryMb() * ((span.to() - span.from()) / 1000.0));
    preempted += life.wasPreempted() ? 1 : 0;
    Unit unit = running.remove(life.allocation().id());
    if (unit == null) {
      masterUntil = Math.max(masterUntil, life.until());
      return;
    }
    long until = Math.min(life.until(), endedAt);
    unit.runSeconds = Math.max(0, until - life.since()) / 1000f;
    elastic |= life.late() && life.exit() != null && life.exit().status() == Exit.APPLICATION_ENDED;
    if (life.wasPreempted()) {
      grants--;
      interrupted.computeIfAbsent(unit.shape.size(), size -> new ArrayDeque<>()).add(unit);
    } else {
      completions++;
      lastAt = Math.max(lastAt, until);
    }
  }

  private void follow(List<Ask> asks, long at, AttemptState after) {
    Map<RequestKey, Boolean> namesPlaces = new LinkedHashMap<>();
    asks.forEach(
        ask ->
            namesPlaces.merge(
                ask.key(), ask.count() > 0 && !ask.name().equals(Ask.ANY), Boolean::logicalOr));
    namesPlaces.forEach(
        (key, prefers) -> {
          Request request = requireNonNull(after.requests().get(key));
          Demand demand = demands.computeIfAbsent(key, unused -> new Demand());
          Row row = request.leadingRow();
          for (Deque<Unit> waiting = interrupted.get(row.size());
              waiting != null && !waiting.isEmpty() && demand.count < request.demand();
              demand.count++) {
            demand.again.add(waiting.remove());
          }
          if (demand.count < request.demand()) {
            Ask bound =
                row.relaxed()
                    ? null
                    : asks.stream()
                        .filter(
                            ask ->
                                ask.key().equals(key)
                                    && ask.count() > 0
                                    && !ask.name().equals(Ask.ANY))
                        .findFirst()
                        .orElse(null);
            add(
                demand,
                new RecordedJob.Shape(
                    key.priority(),
                    row.size(),
                    row.size(),
                    row.label(),
                    bound == null ? Ask.ANY : bound.name(),
                    bound == null ? "" : bound.rack(),
                    placings.getOrDefault(key, Placing.NONE)),
                prefers && row.relaxed(),
                (int) (request.demand() - demand.count),
                at);
          }
          cancel(demand, demand.count - request.demand(), at);
          if (demand.count == 0) {
            demands.remove(key);
          }
        });
  }

  private void add(Demand demand, RecordedJob.Shape shape, boolean prefers, int count, long at) {
    Asked asked = new Asked(cue(at), at, shape, prefers, count);
    lastAt = Math.max(lastAt, at);
    calls.add(asked);
    demand.asked.add(asked);
    demand.count += count;
  }

  private RecordedJob.Cue cue(long at) {
    return new RecordedJob.Cue(grants, completions, Math.max(0, at - lastAt));
  }

  /** The latest to be asked for go first. */
  private void cancel(Demand demand, long count, long at) {
    for (long left = count; left > 0; ) {
      Asked last = demand.asked.peekLast();
      int taken = last == null ? 1 : (int) Math.min(left, last.left);
      if (last == null) {
        demand.again.removeLast();
      } else {
        last.unmet.add(new RecordedJob.Unmet(taken, at - last.at));
        elastic |= at - last.at >= NOTABLE_MS;
        last.left -= taken;
        if (last.left == 0) {
          demand.asked.removeLast();
        }
      }
      left -= taken;
      demand.count -= taken;
    }
  }

  private void cancelAll(long at) {
    demands.values().forEach(demand -> cancel(demand, demand.count, at));
    demands.clear();
  }

  private void granted(Allocation container, long at) {
    Grant grant = container.grant();
    if (container.master()) {
      if (master == null) {
        master = container;
        masterAt = at;
        lastAt = at;
      }
      return;
    }
    Demand demand = demands.computeIfAbsent(grant.key(), unused -> new Demand());
    if (demand.count == 0) {
      // The attempt asks again by itself for a container that ended before the master heard of it.
      add(
          demand,
          new RecordedJob.Shape(
              grant.key().priority(),
              grant.size(),
              grant.size(),
              grant.label(),
              Ask.ANY,
              "",
              Placing.NONE),
          false,
          1,
          at);
    }
    Unit unit = demand.again.poll();
    if (unit == null) {
      Asked asked = demand.asked.element();
      long forHosts =
          !asked.prefers || grant.locality() == Locality.HOST
              ? 0
              : policy.localityWaitMs() * (grant.locality() == Locality.RACK ? 1 : 2);
      RecordedJob.Shape shape = asked.shape;
      unit =
          new Unit(
              container,
              shape.place().equals(Ask.ANY)
                  ? shape
                  : new RecordedJob.Shape(
                      shape.priority(),
                      shape.size(),
                      shape.size(),
                      shape.label(),
                      grant.locality() == Locality.HOST
                          ? grant.host().toLowerCase(Locale.ROOT)
                          : grant.rack(),
                      grant.rack(),
                      shape.placing()),
              at - asked.at >= forHosts ? forHosts : 0);
      asked.units.add(unit);
      if (--asked.left == 0) {
        demand.asked.remove();
      }
    }
    if (--demand.count == 0) {
      demands.remove(grant.key());
    }
    running.put(container.id(), unit);
    grants++;
    lastAt = Math.max(lastAt, at);
  }

  private RecordedJob job() {
    cancelAll(endedAt);
    Map<RecordedJob.Shape, Integer> shapes = new LinkedHashMap<>();
    List<RecordedJob.Batch> batches = new ArrayList<>();
    int units = 0;
    for (Asked asked : calls) {
      record Like(RecordedJob.Shape shape, long heldBackMs) {}
      Map<Like, List<Unit>> groups =
          asked.units.stream()
              .collect(
                  Collectors.groupingBy(
                      unit -> new Like(unit.shape, unit.heldBackMs),
                      LinkedHashMap::new,
                      Collectors.toList()));
      if (!asked.unmet.isEmpty()) {
        groups.putIfAbsent(new Like(asked.shape, 0), List.of());
      }
      RecordedJob.Cue cue = asked.cue;
      for (Map.Entry<Like, List<Unit>> group : groups.entrySet()) {
        List<Unit> alike = group.getValue();
        float[] seconds = new float[alike.size()];
        IntStream.range(0, seconds.length).forEach(i -> seconds[i] = alike.get(i).runSeconds);
        RecordedJob.Shape shape =
            alike.isEmpty() ? asked.shape : sized(group.getKey().shape(), alike.get(0).first);
        batches.add(
            new RecordedJob.Batch(
                cue,
                shapes.computeIfAbsent(shape, unused -> shapes.size()),
                group.getKey().heldBackMs(),
                seconds,
                group.getKey().equals(new Like(asked.shape, 0))
                    ? List.copyOf(asked.unmet)
                    : List.of()));
        cue = new RecordedJob.Cue(0, 0, 0);
      }
      units += asked.units.size();
    }
    Submission submission = app.submission();
    long beganAt = submission.unmanaged() ? app.submittedAt() : masterAt;
    return new RecordedJob(
        app.id(),
        submission.user(),
        submission.placement(),
        submission.terms(),
        app.submittedAt(),
        masterShape(),
        Math.max(0, registeredAt - beganAt),
        Math.max(0, masterUntil - endedAt),
        Math.max(0, writeMs),
        List.copyOf(shapes.keySet()),
        List.copyOf(batches),
        beganAt == 0
            ? null
            : new RecordedJob.Cue(units, units, Math.max(0, endedAt - Math.max(lastAt, beganAt))),
        endedAt,
        List.copyOf(moves));
  }

  private RecordedJob.@Nullable Shape masterShape() {
    List<Ask> asks = app.submission().masterAsks();
    if (asks.isEmpty()) {
      return null;
    }
    Ask lead =
        asks.stream().filter(ask -> ask.name().equals(Ask.ANY)).findFirst().orElse(asks.get(0));
    Ask place =
        lead.relaxed()
            ? null
            : asks.stream().filter(ask -> !ask.name().equals(Ask.ANY)).findFirst().orElse(null);
    RecordedJob.Shape shape =
        new RecordedJob.Shape(
            0,
            lead.size(),
            lead.size(),
            requireNonNullElse(lead.label(), ""),
            place == null ? Ask.ANY : place.name(),
            place == null ? "" : place.rack(),
            Placing.NONE);
    return master == null ? shape : sized(shape, master);
  }

  private RecordedJob.Shape sized(RecordedJob.Shape shape, Allocation example) {
    return new RecordedJob.Shape(
        shape.priority(),
        shape.size(),
        sizes.needed(example),
        shape.label(),
        shape.place(),
        shape.rack(),
        shape.placing());
  }
}
