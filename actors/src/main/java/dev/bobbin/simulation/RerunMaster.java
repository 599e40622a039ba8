package dev.bobbin.simulation;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Secret;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.Delivery;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Registration;
import dev.bobbin.protocol.Submission;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Plays a {@link RecordedJob}: it asks at each cue, and lets each container run for its recorded
 * time.
 */
final class RerunMaster {
  /** By then a new attempt has heard from the scheduler, and can take its master. */
  private static final long INTRODUCTION_MS = 30;

  /** Containers of one shape that have been asked for. */
  private static final class Line {
    final Deque<Float> runSeconds = new ArrayDeque<>();
    final Deque<Spare> spares = new ArrayDeque<>();
    boolean changed;

    long count() {
      return runSeconds.size() + spares.stream().mapToLong(spare -> spare.count).sum();
    }
  }

  /** Those that the job did without. One that is granted is held for as long as it was wanted. */
  private static final class Spare {
    final long until;
    int count;

    Spare(int count, long until) {
      this.count = count;
      this.until = until;
    }
  }

  /** {@code runSeconds} is negative for a spare. */
  private record Running(Allocation container, long since, float runSeconds) {}

  private final Rerun rerun;
  private final World world;
  private final RecordedJob job;
  private final List<Line> lines;
  private final Map<ContainerKey, Running> running = new HashMap<>();
  private AttemptId attempt;
  private @Nullable Allocation own;
  private long ownSince;
  private boolean registered;
  private boolean calling;
  private boolean hasNews;
  private boolean cued;
  private boolean over;
  private int responseId;
  private int nextBatch;
  private int grants;
  private int completions;
  private int heldBack;
  private long grantedAt;
  private long actedAt;
  private long countedAt;
  private boolean waiting;
  private long waitMs;
  private double mbSeconds;
  private int preempted;

  RerunMaster(Rerun rerun, RecordedJob job) {
    this.rerun = rerun;
    this.job = job;
    world = rerun.world;
    attempt = job.id().attempt(1);
    lines = job.shapes().stream().map(shape -> new Line()).toList();
  }

  AttemptId attempt() {
    return attempt;
  }

  void submit() {
    Optional<QueuePosition> position = rerun.positionOf(job, job.position());
    if (position.isEmpty()) {
      giveUp(
          "The queue %s does not exist, and no rule gives it another."
              .formatted(job.position().queue()));
      return;
    }
    RecordedJob.Shape master = job.master();
    world.tell(
        Address.to(job.id()),
        new AppCommand.Submit(
            new Submission(
                job.user(),
                "",
                "",
                List.of(),
                position.get(),
                master == null ? List.of() : List.of(ask(RequestKey.MASTER, master, 1)),
                null,
                Integer.MAX_VALUE,
                0,
                false,
                0,
                Acl.NOBODY,
                Acl.NOBODY,
                new Secret(""),
                null,
                job.terms()),
            0));
    countWait(world.now());
    job.moves()
        .forEach(
            move ->
                rerun.at(
                    move.at(),
                    () ->
                        rerun
                            .positionOf(job, move.position())
                            .filter(unused -> !over)
                            .ifPresent(
                                moved -> {
                                  world.tell(
                                      Address.to(job.id()), new AppCommand.MoveTo(moved.queue()));
                                  world.tell(
                                      Address.to(job.id()),
                                      new AppCommand.SetPriority(moved.priority()));
                                })));
    if (job.finish() == null) {
      rerun.at(job.endedAt(), () -> giveUp(""));
    }
  }

  /** Kills it. */
  void giveUp(String obstacle) {
    if (!over) {
      world.tell(Address.to(job.id()), new AppCommand.Kill(""));
      end(obstacle, 0);
    }
  }

  /** Its attempt has journaled this. */
  void saw(AttemptId writer, AttemptEvent event, long at) {
    if (event instanceof AttemptEvent.Granted granted && !granted.containers().isEmpty()) {
      Allocation first = granted.containers().get(0);
      grantedAt = at;
      if (first.master()) {
        attempt = writer;
        own = first;
        ownSince = at;
        countWait(at);
        started(List.of(first));
        startSoon(at);
      } else if (!granted.delivered()) {
        hasNews = true;
        call();
      }
    } else if (event instanceof AttemptEvent.AttemptStarted && job.master() == null) {
      startSoon(Math.max(job.submittedAt(), at + INTRODUCTION_MS - job.startMs()));
    } else if (event instanceof AttemptEvent.ContainersChanged changed) {
      changed.ended().stream().filter(exit -> exit.status() != 0).forEach(exit -> lost(exit, at));
    } else if (event instanceof AttemptEvent.AttemptEnded ended && !ended.outcome().blameless()) {
      giveUp(ended.outcome().diagnostics());
    } else if (event instanceof AttemptEvent.AttemptEnded) {
      // Its master was preempted. The next one goes on from here, without the containers that ran.
      release(at);
      own = null;
      registered = false;
      calling = false;
      attempt = job.id().attempt(writer.number() + 1);
      preempted++;
      countWait(at);
    }
  }

  private void startSoon(long from) {
    AttemptId starting = attempt;
    rerun.at(
        from + job.startMs() - 1,
        () ->
            world.call(
                Address.to(starting),
                new AttemptCommand.RegisterMaster(new MasterAddress("", 0, ""), "", 0),
                () -> !over && starting.equals(attempt),
                reply -> {
                  if (reply instanceof Registration) {
                    registered = true;
                    responseId = 0;
                    actedAt = world.now() - 2;
                    lines.forEach(line -> line.changed = line.count() > 0);
                    countWait(world.now());
                    call();
                    awaitCue();
                  }
                }));
  }

  private void awaitCue() {
    RecordedJob.Cue cue =
        nextBatch < job.batches().size() ? job.batches().get(nextBatch).cue() : job.finish();
    if (cued
        || over
        || !registered
        || cue == null
        || grants < cue.grants()
        || completions < cue.completions()) {
      return;
    }
    cued = true;
    long due = actedAt + cue.delayMs();
    rerun.at(
        due,
        () -> {
          cued = false;
          if (!over && registered) {
            act(due);
          }
        });
  }

  private void act(long at) {
    actedAt = at;
    if (nextBatch == job.batches().size()) {
      world.call(
          Address.to(attempt),
          new AttemptCommand.UnregisterMaster(Outcome.FinalStatus.SUCCEEDED, "", ""),
          reply -> {});
      Optional.ofNullable(own)
          .ifPresent(
              master ->
                  rerun.at(
                      world.now() + Math.max(2, job.lingerMs()),
                      () -> rerun.report(master.grant().node(), master.id(), 0)));
      end("", job.lingerMs());
      return;
    }
    RecordedJob.Batch batch = job.batches().get(nextBatch++);
    heldBack++;
    countWait(world.now());
    rerun.at(
        world.now() + batch.heldBackMs(),
        () -> {
          heldBack--;
          want(batch);
        });
    awaitCue();
  }

  private void want(RecordedJob.Batch batch) {
    Line line = lines.get(batch.shape());
    for (float seconds : batch.runSeconds()) {
      line.runSeconds.add(seconds);
    }
    for (RecordedJob.Unmet unmet : batch.unmet()) {
      Spare spare = new Spare(unmet.count(), world.now() + unmet.forMs());
      line.spares.add(spare);
      rerun.at(
          spare.until,
          () -> {
            line.changed |= line.spares.remove(spare);
            countWait(world.now());
            call();
          });
    }
    line.changed = true;
    // The other batches of this moment share the call.
    world.after(0, this::call);
  }

  /** A count leaves out only what has been delivered, as a real master's does. */
  private void call() {
    if (calling || over || !registered) {
      return;
    }
    List<Ask> asks = new ArrayList<>();
    Map<RequestKey, Placing> placings = new HashMap<>();
    for (int i = 0; i < lines.size(); i++) {
      Line line = lines.get(i);
      if (line.changed) {
        line.changed = false;
        RecordedJob.Shape shape = job.shapes().get(i);
        RequestKey key = new RequestKey(shape.priority(), i);
        if (!shape.placing().equals(Placing.NONE)) {
          placings.put(key, shape.placing());
        }
        asks.add(ask(key, shape, (int) Math.min(Integer.MAX_VALUE, line.count())));
      }
    }
    if (asks.isEmpty() && !hasNews) {
      return;
    }
    calling = true;
    hasNews = false;
    AttemptId caller = attempt;
    world.call(
        Address.to(caller),
        new AttemptCommand.Allocate(
            responseId,
            0,
            asks,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            "",
            0,
            Map.of(),
            placings),
        () -> !over && caller.equals(attempt),
        reply -> {
          if (reply instanceof Delivery delivery) {
            calling = false;
            take(delivery);
            call();
          } else if (reply instanceof Refusal refusal
              && refusal.kind() != Refusal.Kind.NO_SUCH_ATTEMPT) {
            giveUp(refusal.message());
          }
        });
  }

  private void take(Delivery delivery) {
    responseId = delivery.responseId();
    if (delivery.granted().isEmpty()) {
      return;
    }
    Map<Long, List<Running>> byEnd = new LinkedHashMap<>();
    for (Allocation container : delivery.granted()) {
      Line line = lines.get((int) container.grant().key().id());
      Float seconds = line.runSeconds.poll();
      Spare spare = seconds == null ? line.spares.peek() : null;
      if (spare != null && --spare.count == 0) {
        line.spares.remove();
      }
      if (seconds != null) {
        grants++;
        reached(RecordedJob.Cue::grants, grants, grantedAt);
      }
      Running started = new Running(container, grantedAt, seconds == null ? -1 : seconds);
      running.put(container.id(), started);
      long end =
          seconds != null
              ? grantedAt + Math.round(seconds * 1000.0)
              : spare != null ? spare.until : 0;
      byEnd.computeIfAbsent(end, unused -> new ArrayList<>()).add(started);
    }
    started(delivery.granted());
    // The report takes a millisecond.
    byEnd.forEach(
        (end, containers) -> rerun.at(end - 1 + job.writeMs(), () -> complete(containers)));
    countWait(grantedAt);
    awaitCue();
  }

  private void started(List<Allocation> containers) {
    for (Allocation container : containers) {
      world.tell(
          Address.to(attempt),
          new AttemptCommand.Observed(
              container.grant().node(), List.of(container.id()), List.of(), List.of()));
    }
  }

  private void complete(List<Running> containers) {
    long at = world.now() + 1 - job.writeMs();
    for (Running done : containers) {
      if (running.remove(done.container().id()) != null) {
        rerun.report(done.container().grant().node(), done.container().id(), 0);
        charge(done.container(), done.since(), at);
        if (done.runSeconds() >= 0) {
          completions++;
          reached(RecordedJob.Cue::completions, completions, at);
        }
      }
    }
    awaitCue();
  }

  /** The next cue's delay runs from the moment at which it has enough. */
  private void reached(ToIntFunction<RecordedJob.Cue> needed, int count, long at) {
    RecordedJob.Cue cue =
        nextBatch < job.batches().size() ? job.batches().get(nextBatch).cue() : job.finish();
    if (cue != null && count <= needed.applyAsInt(cue)) {
      actedAt = Math.max(actedAt, at);
    }
  }

  /** Its work is asked for again, and starts from the beginning. */
  private void lost(Exit exit, long at) {
    Running task = running.remove(exit.container());
    if (task != null) {
      charge(task.container(), task.since(), at);
      preempted += exit.status() == Exit.PREEMPTED ? 1 : 0;
      if (exit.ranOutOfTime() && task.runSeconds() >= 0) {
        completions++;
        reached(RecordedJob.Cue::completions, completions, at);
        awaitCue();
      } else if (task.runSeconds() >= 0) {
        Line line = lines.get((int) task.container().grant().key().id());
        line.runSeconds.addFirst(task.runSeconds());
        line.changed = true;
        grants--;
        countWait(at);
        world.after(0, this::call);
      }
    }
  }

  private void release(long at) {
    List.copyOf(running.keySet())
        .forEach(container -> lost(new Exit(container, Exit.APPLICATION_ENDED, ""), at));
    Optional.ofNullable(own).ifPresent(master -> charge(master, ownSince, at));
  }

  private void end(String obstacle, long lingerMs) {
    countWait(world.now());
    over = true;
    release(world.now() + lingerMs);
    rerun.ended(job.id(), new JobRun(world.now(), waitMs, mbSeconds, preempted, obstacle));
  }

  private void charge(Allocation container, long since, long until) {
    mbSeconds += container.grant().size().memoryMb() * ((until - since) / 1000.0);
  }

  /** Call after each change of what it waits for. */
  private void countWait(long at) {
    waitMs += waiting ? Math.max(0, at - countedAt) : 0;
    countedAt = Math.max(countedAt, at);
    waiting = job.master() != null && own == null;
    for (int i = 0; i < lines.size() && registered && !waiting; i++) {
      waiting = !lines.get(i).runSeconds.isEmpty() || !lines.get(i).spares.isEmpty();
    }
    waiting |= registered && heldBack > 0;
  }

  private Ask ask(RequestKey key, RecordedJob.Shape shape, int count) {
    boolean anywhere = shape.place().equals(Ask.ANY);
    return new Ask(
        key,
        shape.place(),
        Ask.isHost(shape.place()) ? shape.rack() : "",
        count,
        rerun.rightSized ? shape.needed() : shape.size(),
        anywhere,
        anywhere || key.equals(RequestKey.MASTER) ? shape.label() : null);
  }
}
