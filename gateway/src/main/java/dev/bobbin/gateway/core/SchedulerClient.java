package dev.bobbin.gateway.core;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodeView;
import dev.bobbin.model.Reply;
import dev.bobbin.placement.explain.ClusterView;
import dev.bobbin.placement.explain.Invariants;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Placed;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.SchedulerCommand.ChangeLabels;
import dev.bobbin.protocol.SchedulerCommand.CheckInvariants;
import dev.bobbin.protocol.SchedulerCommand.CheckMove;
import dev.bobbin.protocol.SchedulerCommand.DescribeCluster;
import dev.bobbin.protocol.SchedulerCommand.EditQueues;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import dev.bobbin.protocol.SchedulerCommand.GetQueueSource;
import dev.bobbin.protocol.SchedulerCommand.GetQueues;
import dev.bobbin.protocol.SchedulerCommand.NodesCalled;
import dev.bobbin.protocol.SchedulerCommand.PlaceApp;
import dev.bobbin.protocol.SchedulerCommand.SchedulerTick;
import dev.bobbin.protocol.SchedulerCommand.SetQueues;
import dev.bobbin.queue.Queues;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Everything that a manager asks or tells the scheduler. Reads go through its {@link
 * SchedulerView}.
 */
public final class SchedulerClient {
  /** A report does not wait out a failover for the scheduler's part. */
  private static final Duration STANDING_WAIT = Duration.ofSeconds(1);

  private static final int STANDINGS_AT_ONCE = 250;

  private final Actors actors;
  private final Duration hold;
  private final SchedulerView view;

  public SchedulerClient(Actors actors) {
    this(actors, Actors.HOLD, new SchedulerView());
  }

  private SchedulerClient(Actors actors, Duration hold, SchedulerView view) {
    this.view = view;
    this.actors = actors;
    this.hold = hold;
  }

  /** For a caller that would rather do without the answer than wait out a failover. */
  public SchedulerClient waitingAtMost(Duration patience) {
    return new SchedulerClient(actors, patience, view);
  }

  /** The cluster's totals, without its nodes and queues. */
  public ClusterView totals() throws YarnException, IOException {
    return describe(false, false);
  }

  public ClusterView describe(boolean withNodes, boolean withQueues)
      throws YarnException, IOException {
    ClusterView cluster =
        view.cluster(withNodes, withQueues)
            .get(
                hold,
                left ->
                    waitingAtMost(left)
                        .ask(new DescribeCluster(withNodes, withQueues), ClusterView.class));
    view.lifeMs = cluster.lifeMs();
    return cluster;
  }

  public List<ClusterView.NodeLoad> nodeLoads() throws YarnException, IOException {
    return describe(true, false).nodes();
  }

  public List<NodeView> nodes() throws YarnException, IOException {
    return nodeLoads().stream().map(ClusterView.NodeLoad::view).toList();
  }

  /** For a change that builds on what the nodes have. */
  public List<NodeView> freshNodes() throws YarnException, IOException {
    view.forget();
    return nodes();
  }

  /** The nodes that have not left. */
  public List<NodeView> presentNodes() throws YarnException, IOException {
    return nodes().stream().filter(node -> !node.phase().isGone()).toList();
  }

  public List<ClusterView.QueueLoad> queueLoads() throws YarnException, IOException {
    return describe(false, true).queues();
  }

  public Queues queues() throws YarnException, IOException {
    return view.queues.get(hold, left -> waitingAtMost(left).ask(new GetQueues(), Queues.class));
  }

  /** With the queues that were made on demand, and that have these loads. */
  public Queues queues(List<ClusterView.QueueLoad> loads) throws YarnException, IOException {
    return queues()
        .grown(
            loads.stream()
                .filter(ClusterView.QueueLoad::leaf)
                .map(ClusterView.QueueLoad::path)
                .toList());
  }

  public void setQueues(Queues queues) throws YarnException, IOException {
    ask(new SetQueues(queues), Done.class);
    view.forget();
  }

  public QueueSource queueSource() throws YarnException, IOException {
    return ask(new GetQueueSource(), QueueSource.class);
  }

  public void editQueues(QueueSource source, Queues queues) throws YarnException, IOException {
    ask(new EditQueues(source, queues), Done.class);
    view.forget();
  }

  public void changeLabels(List<String> added, List<String> removed)
      throws YarnException, IOException {
    ask(new ChangeLabels(added, removed), Done.class);
    view.forget();
  }

  /** Those that are declared, and those that nodes have. */
  public SortedSet<String> labels() throws YarnException, IOException {
    ClusterView cluster = describe(true, false);
    SortedSet<String> labels = new TreeSet<>(cluster.labels());
    labelled(cluster).forEach(node -> labels.add(node.label()));
    return labels;
  }

  /** The nodes that have a label, and have not left. */
  public List<NodeInfo> labelledNodes() throws YarnException, IOException {
    return labelled(describe(true, false)).toList();
  }

  private static Stream<NodeInfo> labelled(ClusterView cluster) {
    return cluster.nodes().stream()
        .map(ClusterView.NodeLoad::view)
        .filter(node -> !node.info().label().isEmpty() && !node.phase().isGone())
        .map(NodeView::info);
  }

  public Placed place(PlaceApp application) throws YarnException, IOException {
    return ask(application, Placed.class);
  }

  public Placed checkMove(Caller caller, AttemptId attempt, String queue)
      throws YarnException, IOException {
    return ask(new CheckMove(caller, attempt, queue), Placed.class);
  }

  /** Afresh, with as many reasons as are wanted. */
  public Standings.Standing standing(AttemptId attempt, int maxWaits)
      throws YarnException, IOException {
    try {
      return waitingAtMost(STANDING_WAIT)
          .ask(new Explain(List.of(attempt), maxWaits), Standings.class)
          .byAttempt()
          .getOrDefault(attempt, Standings.Standing.NONE);
    } catch (StandbyException schedulerIsMoving) {
      return Standings.Standing.NONE;
    }
  }

  /** With one reason each. The scheduler gets a few at a time, and places in between. */
  public Function<AttemptId, Standings.Standing> standings(List<AttemptId> attempts)
      throws YarnException, IOException {
    long askedAt = System.nanoTime();
    if (!attempts.isEmpty()
        && Uninterruptibles.tryLockUninterruptibly(view.listing, STANDING_WAIT)) {
      try {
        fetch(
            attempts.stream()
                .filter(
                    id -> {
                      SchedulerView.Kept kept = view.standings.getIfPresent(id);
                      return kept == null || kept.goodUntilNanos() - askedAt <= 0;
                    })
                .toList());
      } catch (StandbyException schedulerIsMoving) {
        // What it said last stands.
      } finally {
        view.listing.unlock();
      }
    }
    return id -> {
      SchedulerView.Kept kept = view.standings.getIfPresent(id);
      return kept == null ? Standings.Standing.NONE : kept.standing();
    };
  }

  private void fetch(List<AttemptId> attempts) throws YarnException, IOException {
    long deadline = System.nanoTime() + STANDING_WAIT.toNanos();
    for (int next = 0; next < attempts.size() && deadline - System.nanoTime() > 0; ) {
      long startedAt = System.nanoTime();
      List<AttemptId> some =
          List.copyOf(attempts.subList(next, Math.min(attempts.size(), next + STANDINGS_AT_ONCE)));
      Standings answer = waitingAtMost(STANDING_WAIT).ask(new Explain(some, 1), Standings.class);
      long goodUntil = startedAt + TimeUnit.MILLISECONDS.toNanos(answer.lifeMs());
      some.subList(0, answer.answered())
          .forEach(
              id ->
                  view.standings.put(
                      id,
                      new SchedulerView.Kept(
                          answer.byAttempt().getOrDefault(id, Standings.Standing.NONE),
                          goodUntil)));
      next += answer.answered();
    }
  }

  public List<String> violations() throws YarnException, IOException {
    return ask(new CheckInvariants(), Invariants.Violations.class).messages();
  }

  public void nodesCalled(List<NodeId> nodes) {
    actors.tell(Address.SCHEDULER, new NodesCalled(nodes));
  }

  void wake() {
    actors.tell(Address.SCHEDULER, new SchedulerTick());
  }

  private <R extends Reply> R ask(SchedulerCommand command, Class<R> type)
      throws YarnException, IOException {
    return actors.ask(Address.SCHEDULER, command, type, hold);
  }
}
