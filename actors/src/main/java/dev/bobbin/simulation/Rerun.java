package dev.bobbin.simulation;

import static java.util.Objects.requireNonNull;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.engine.Journaled;
import dev.bobbin.engine.Message;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.CollectorCommand;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.Task;
import dev.bobbin.queue.Mapping;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.Queues;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleConsumer;

/**
 * Runs recorded jobs through the production scheduler, applications and attempts, in virtual time.
 * Nodes only say what has ended, since a day of their heartbeats would cost more than all the rest.
 */
public final class Rerun {
  /** With nothing under way for this long, the jobs that are left never end. */
  private static final long STALL_MS = 3_600_000;

  private static final long STRIDE_MS = 60_000;
  private static final long NO_EXPIRY_MS = Long.MAX_VALUE / 8;

  final World world;
  final boolean rightSized;
  private final RecordedCluster cluster;
  private final List<RecordedJob> jobs;
  private final Map<AppId, RerunMaster> masters = new LinkedHashMap<>();
  private final Map<AppId, JobRun> runs = new HashMap<>();
  private int timers;
  private long lastActAt;

  /** The jobs are in the order of their submission, and there is at least one. */
  public Rerun(RecordedCluster cluster, List<RecordedJob> jobs, boolean rightSized) {
    this.cluster = cluster;
    this.jobs = jobs;
    this.rightSized = rightSized;
    Policy own = cluster.policy();
    world =
        new World(
            0,
            new Policy(
                own.minimum(),
                own.maximum(),
                NO_EXPIRY_MS,
                NO_EXPIRY_MS,
                NO_EXPIRY_MS,
                own.heartbeatMs(),
                own.localityWaitMs(),
                own.preemption(),
                own.preemptionGraceMs(),
                own.maxPriority(),
                own.maxRows()),
            jobs.get(0).submittedAt() - STRIDE_MS,
            true);
    world.tasks = this::run;
    world.absentees = this::answer;
    world.witness =
        new Witness() {
          @Override
          public void journaled(Address<?> entity, Journaled stored, int sender) {
            if (entity.key() instanceof AttemptId attempt && masters.containsKey(attempt.app())) {
              requireNonNull(masters.get(attempt.app()))
                  .saw(attempt, (AttemptEvent) stored.event(), stored.at());
            }
          }
        };
  }

  /** Gives each job's run. {@code progress} hears what share of the jobs has ended. */
  public Map<AppId, JobRun> run(DoubleConsumer progress) {
    cluster
        .queues()
        .forEach(
            (at, queues) ->
                at(
                    at,
                    () -> world.tell(Address.SCHEDULER, new SchedulerCommand.SetQueues(queues))));
    long version = 0;
    for (RecordedCluster.NodeChange change : cluster.nodes()) {
      NodeView view =
          new NodeView(
              ++version,
              change.info(),
              NodePhase.RUNNING,
              change.inService(),
              "",
              0,
              1,
              0,
              0,
              List.of(),
              List.of(),
              true);
      at(change.at(), () -> world.tell(Address.SCHEDULER, new SchedulerCommand.UpdateNode(view)));
    }
    submitFrom(0);
    while (runs.size() < jobs.size() && (timers > 0 || world.now() - lastActAt < STALL_MS)) {
      world.runUntil(() -> runs.size() == jobs.size(), STRIDE_MS);
      progress.accept((double) runs.size() / jobs.size());
    }
    List.copyOf(masters.values()).forEach(master -> master.giveUp(obstacleOf(master)));
    return runs;
  }

  /** While one of these is due, the jobs are not stuck. */
  void at(long time, Runnable action) {
    timers++;
    world.after(
        Math.max(0, time - world.now()),
        () -> {
          timers--;
          lastActAt = world.now();
          action.run();
        });
  }

  void ended(AppId app, JobRun run) {
    masters.remove(app);
    runs.put(app, run);
  }

  /** The recorded queue if there is one, and else the one that the mapping rules choose. */
  Optional<QueuePosition> positionOf(RecordedJob job, QueuePosition recorded) {
    Queues queues =
        requireNonNull(cluster.queues().floorEntry(Math.max(0, world.now()))).getValue();
    return queues
        .leaf(recorded.queue(), MappingRule.ANY_LEVELS)
        .or(() -> queues.leaf(recorded.queue().substring(recorded.queue().lastIndexOf('.') + 1), 0))
        .or(
            () ->
                new Mapping(
                        queues, new Caller(job.user(), List.of(), false), Queues.DEFAULT_QUEUE, "")
                    .choose()
                    .flatMap(name -> queues.leaf(name, MappingRule.ANY_LEVELS)))
        .map(queue -> new QueuePosition(queue.path(), recorded.priority()));
  }

  private void submitFrom(int index) {
    if (index < jobs.size()) {
      RecordedJob job = jobs.get(index);
      at(
          job.submittedAt(),
          () -> {
            RerunMaster master = new RerunMaster(this, job);
            masters.put(job.id(), master);
            master.submit();
            submitFrom(index + 1);
          });
    }
  }

  private String obstacleOf(RerunMaster master) {
    Standings standings =
        (Standings)
            requireNonNull(
                world.scheduler().peek(new SchedulerCommand.Explain(List.of(master.attempt()), 1)));
    return standings.byAttempt().values().stream()
        .flatMap(standing -> standing.waits().stream())
        .map(wait -> "It waits for %s: %s".formatted(wait.what(), wait.cause()))
        .findFirst()
        .orElse("It gets no further.");
  }

  private void run(Task task) {
    if (task instanceof Task.LaunchMaster launch) {
      world.tell(
          Address.to(launch.container().id().attempt()), new AttemptCommand.LaunchAnswered(""));
    } else if (task instanceof Task.PublishApp publish) {
      world.tell(
          Address.to(publish.view().id()), new AppCommand.Published(publish.view().version()));
    } else if (task instanceof Task.CallNodes) {
      world.tell(Address.SCHEDULER, new SchedulerCommand.NodesCalled(List.of()));
    }
  }

  /** Stands in for the nodes and the collectors. */
  private boolean answer(Message<?> message) {
    Address<?> to = message.to();
    Command command = message.command();
    if (command instanceof NodeCommand.StopContainers stop) {
      for (ContainerKey container : stop.containers()) {
        report((NodeId) to.key(), container, Exit.KILLED_BY_MANAGER);
      }
    } else if (command instanceof NodeCommand.MasterStarted started) {
      world.tell(Address.to(started.attempt()), new AttemptCommand.MasterNoted());
    } else if (command instanceof CollectorCommand.EndCollector) {
      world.tell(Address.to((AppId) to.key()), new AppCommand.CollectorEnded());
    }
    return command instanceof NodeCommand || command instanceof CollectorCommand;
  }

  void report(NodeId node, ContainerKey container, int status) {
    world.tell(
        Address.to(container.attempt()),
        new AttemptCommand.Observed(
            node, List.of(), List.of(new Exit(container, status, "")), List.of()));
  }
}
