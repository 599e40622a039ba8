package dev.bobbin.persistence;

import dev.bobbin.app.AppEvent;
import dev.bobbin.app.AppEvent.AppEnded;
import dev.bobbin.app.AppEvent.AttemptChanged;
import dev.bobbin.app.AppEvent.AttemptCreated;
import dev.bobbin.app.AppEvent.AttemptsSummed;
import dev.bobbin.app.AppEvent.CollectorClosed;
import dev.bobbin.app.AppEvent.CollectorDiscarded;
import dev.bobbin.app.AppEvent.CollectorStamped;
import dev.bobbin.app.AppEvent.DeadlineChanged;
import dev.bobbin.app.AppEvent.Moved;
import dev.bobbin.app.AppEvent.Submitted;
import dev.bobbin.app.AppState;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptEvent.Allocated;
import dev.bobbin.attempt.AttemptEvent.AttemptEnded;
import dev.bobbin.attempt.AttemptEvent.AttemptMoved;
import dev.bobbin.attempt.AttemptEvent.AttemptStarted;
import dev.bobbin.attempt.AttemptEvent.CollectorChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersChanged;
import dev.bobbin.attempt.AttemptEvent.ContainersStopping;
import dev.bobbin.attempt.AttemptEvent.Granted;
import dev.bobbin.attempt.AttemptEvent.HandedOver;
import dev.bobbin.attempt.AttemptEvent.MasterLaunched;
import dev.bobbin.attempt.AttemptEvent.MasterRegistered;
import dev.bobbin.attempt.AttemptEvent.RequestsForgotten;
import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.attempt.AttemptEvent.TrackingUrlChanged;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.collector.CollectorEvent;
import dev.bobbin.collector.CollectorEvent.AddressChanged;
import dev.bobbin.collector.CollectorEvent.CollectorStarted;
import dev.bobbin.collector.CollectorEvent.CollectorStopped;
import dev.bobbin.collector.CollectorEvent.StopScheduled;
import dev.bobbin.collector.CollectorEvent.TokenExpired;
import dev.bobbin.collector.CollectorEvent.TokenIssued;
import dev.bobbin.collector.CollectorEvent.TokenRenewed;
import dev.bobbin.collector.CollectorEvent.TokensCancelled;
import dev.bobbin.collector.CollectorState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Constraint;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.State;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Exit;
import dev.bobbin.model.LogPatterns;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.model.SetAside;
import dev.bobbin.model.Usage;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeEvent.CapacitySet;
import dev.bobbin.node.NodeEvent.CollectorAnswered;
import dev.bobbin.node.NodeEvent.CollectorForgotten;
import dev.bobbin.node.NodeEvent.CollectorLearned;
import dev.bobbin.node.NodeEvent.CollectorRegistered;
import dev.bobbin.node.NodeEvent.CollectorRegistering;
import dev.bobbin.node.NodeEvent.CollectorWanted;
import dev.bobbin.node.NodeEvent.DrainCancelled;
import dev.bobbin.node.NodeEvent.DrainStarted;
import dev.bobbin.node.NodeEvent.HealthChanged;
import dev.bobbin.node.NodeEvent.KeptOut;
import dev.bobbin.node.NodeEvent.NodeLeft;
import dev.bobbin.node.NodeEvent.NodeRegistered;
import dev.bobbin.node.NodeEvent.PutAside;
import dev.bobbin.node.NodeEvent.Relabelled;
import dev.bobbin.node.NodeEvent.StraysStopped;
import dev.bobbin.node.NodeEvent.TakenBack;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.CollectorCommand.StartCollector;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.CollectorToken;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.QueueSource;
import dev.bobbin.protocol.Stamp;
import dev.bobbin.protocol.Submission;
import dev.bobbin.queue.Growth;
import dev.bobbin.queue.MappingRule;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.QueueLimits;
import dev.bobbin.queue.QueuePolicy;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.queue.UserCaps;
import dev.bobbin.scheduler.SchedulerEvent;
import dev.bobbin.scheduler.SchedulerEvent.Admitted;
import dev.bobbin.scheduler.SchedulerEvent.Dismissed;
import dev.bobbin.scheduler.SchedulerEvent.EpochStarted;
import dev.bobbin.scheduler.SchedulerEvent.LabelsChanged;
import dev.bobbin.scheduler.SchedulerEvent.LargestNodeChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueueSourceChanged;
import dev.bobbin.scheduler.SchedulerEvent.QueuesChanged;
import dev.bobbin.scheduler.SchedulerState;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** For each kind of entity, a history with every event that it can store. */
public final class Histories {
  static final long AT = 1_700_000_000_000L;

  private static final AppId APP = new AppId(AT, 1);
  private static final AttemptId ATTEMPT = APP.attempt(1);
  private static final NodeId NODE = NodeId.parse("h1:1");
  private static final Resources SIZE = new Resources(1024, 1, Map.of("gpu", 1L));
  private static final QueuePosition PLACEMENT = new QueuePosition("root.default", 1);
  private static final Acl ACL = Acl.parse("ann staff");
  private static final RequestKey KEY = new RequestKey(1, 2);
  private static final List<Ask> MASTER_ASKS = List.of(Ask.anywhere(RequestKey.MASTER, 1, SIZE));
  private static final Placing PLACING =
      new Placing(
          List.of("web"),
          Constraint.of(
              Constraint.Op.ALL,
              List.of(
                  Constraint.attribute("rm.yarn.io/disk", true, List.of("ssd")),
                  Constraint.count(List.of("web"), Constraint.Whose.SELF, "", true, 0, 1))));
  private static final MasterAddress ADDRESS = new MasterAddress("h1", 3, "http://h1:4");
  private static final Outcome FAILURE = Outcome.failed("it bröke", true, AT);
  private static final CollectorToken TOKEN = new CollectorToken("ann", 1, AT, AT + 9);
  private static final CollectorData DATA =
      new CollectorData("m:1", TOKEN, null, 1, new Stamp(AT, 1));
  private static final CollectorData FOREIGN =
      new CollectorData("h1:5", null, new Secret("AA=="), CollectorData.FOREIGN, new Stamp(AT, 2));

  /** A kind's empty state, and its events in an order in which they could happen. */
  record History<E>(Supplier<State<E>> empty, List<E> events) {
    State<E> after(int count) {
      State<E> state = empty.get();
      events.subList(0, count).forEach(event -> state.apply(event, AT));
      return state;
    }
  }

  private Histories() {}

  static List<History<?>> all() {
    return List.of(app(), attempt(), node(), collector(), scheduler());
  }

  /** The scheduler's are in no replay. */
  public static List<Object> replayedEvents() {
    return Stream.of(app(), attempt(), node(), collector())
        .<Object>flatMap(history -> history.events().stream())
        .toList();
  }

  static NodeInfo nodeInfo() {
    return new NodeInfo(NODE, 2, "/r1", SIZE, "fast", "1.0");
  }

  private static History<AppEvent> app() {
    Usage usage = new Usage(Map.of("memory-mb", 1.5), Map.of("vcores", 0.5));
    return new History<>(
        AppState::new,
        List.of(
            new Submitted(
                new Submission(
                    "ann",
                    "name",
                    "SPARK",
                    List.of("tag"),
                    PLACEMENT,
                    MASTER_ASKS,
                    "fast",
                    2,
                    3,
                    true,
                    4,
                    ACL,
                    Acl.NOBODY,
                    new Secret("AQ=="),
                    new LogPatterns("out", "", ".*log", "gc"),
                    Terms.NONE)),
            new AttemptCreated(1, List.of(container(2))),
            new AttemptChanged(
                new AttemptReport(
                    ATTEMPT,
                    1,
                    2,
                    AttemptPhase.FAILED,
                    AT,
                    AT + 1,
                    container(1),
                    ADDRESS,
                    FAILURE,
                    List.of(container(2)),
                    false,
                    usage,
                    Map.of(NODE, 1))),
            new AttemptsSummed(1),
            new Moved(PLACEMENT),
            new DeadlineChanged(AT + 5),
            new CollectorStamped(FOREIGN, NODE, 1),
            new CollectorDiscarded(DATA, FOREIGN.stamp(), NODE, "stale"),
            new AppEnded(FAILURE),
            new CollectorClosed()));
  }

  private static History<AttemptEvent> attempt() {
    return new History<>(
        AttemptState::new,
        List.of(
            new AttemptStarted(
                new AttemptSpec(
                    "ann",
                    MASTER_ASKS,
                    null,
                    true,
                    ACL,
                    Acl.NOBODY,
                    List.of(),
                    List.of(NODE),
                    new LogPatterns("out", "", ".*log", "gc"),
                    Terms.NONE),
                PLACEMENT,
                0),
            new AttemptMoved(PLACEMENT, 1),
            new Synced(AT),
            new Granted(1, List.of(container(1)), false),
            new MasterLaunched(),
            new MasterRegistered(ADDRESS, SIZE),
            new Allocated(
                1,
                List.of(new Ask(KEY, "h1", "/r1", 5, SIZE, false, "")),
                List.of("h2"),
                List.of("h3")),
            new Granted(2, List.of(container(2), container(3), container(4)), false),
            new Allocated(2, List.of(), List.of(), List.of()),
            new AttemptEvent.ContainerResized(
                container(2).resized(new Resources(512, 1, SIZE.named())), false),
            new AttemptEvent.GrowthAsked(ATTEMPT.container(2), SIZE),
            new ContainersStopping(List.of(new Exit(ATTEMPT.container(1), Exit.PREEMPTED, "why"))),
            new ContainersChanged(
                List.of(ATTEMPT.container(2)),
                List.of(
                    new Exit(ATTEMPT.container(3), 1, ""), new Exit(ATTEMPT.container(4), 1, ""))),
            new Allocated(
                3,
                List.of(new Ask(new RequestKey(1, 3), "*", "", 0, SIZE, true, "")),
                List.of(),
                List.of()),
            new RequestsForgotten(List.of(new RequestKey(1, 3))),
            new AttemptEvent.WaitChanged(
                Wait.Reason.CLUSTER_FULL, "no node has room.", List.of(APP)),
            new AttemptEvent.TasksAssigned(List.of(2L), List.of(0)),
            new AttemptEvent.ConstraintsRegistered(List.of(PLACING)),
            new AttemptEvent.Constrained(Map.of(KEY, PLACING)),
            new CollectorChanged(DATA),
            new TrackingUrlChanged("http://h1:5"),
            new AttemptEnded(FAILURE),
            new HandedOver()));
  }

  private static History<NodeEvent> node() {
    return new History<>(
        dev.bobbin.node.NodeState::new,
        List.of(
            new NodeRegistered(nodeInfo(), true),
            new StraysStopped(),
            new HealthChanged(false, "disk failed"),
            new DrainStarted(AT + 1),
            new KeptOut(),
            new DrainCancelled(),
            new Relabelled("fast"),
            new CapacitySet(SIZE),
            new NodeEvent.AttributesSet(Map.of("rm.yarn.io/disk", "ssd")),
            new PutAside(new SetAside("ann", SetAside.Kind.USER, "no account", AT + 1, 1)),
            new PutAside(new SetAside("", SetAside.Kind.UNREACHABLE, "refused", 0, 1)),
            new TakenBack(""),
            new CollectorWanted(APP, new StartCollector("ann", 1, NODE)),
            new CollectorRegistering(APP, DATA),
            new CollectorAnswered(APP),
            new CollectorLearned(APP, DATA),
            new CollectorRegistered(APP),
            new CollectorForgotten(APP),
            new NodeLeft(NodePhase.LOST, "silent")));
  }

  private static History<CollectorEvent> collector() {
    return new History<>(
        CollectorState::new,
        List.of(
            new CollectorStarted("ann", 1, NODE),
            new AddressChanged("m:1"),
            new TokenIssued(TOKEN, AT + 1),
            new TokenRenewed(1, AT + 2),
            new TokenIssued(new CollectorToken("ann", 2, AT, AT + 9), AT + 1),
            new StopScheduled(AT + 3),
            new TokenExpired(1),
            new TokensCancelled(),
            new CollectorStopped()));
  }

  private static History<SchedulerEvent> scheduler() {
    Queue made = Queue.of("root.*", Share.vector(Map.of("vcores", Share.weight(2))), List.of());
    QueuePolicy policy =
        new QueuePolicy(
            1,
            2,
            Map.of("ann", 2.0),
            List.of(new QueuePolicy.PriorityRight(Acl.EVERYONE, 2, 1)),
            new QueuePolicy.Starvation(1, 2, 0.5),
            new QueuePolicy.Rivalry(true, 0.5));
    Queue root =
        new Queue(
            Queue.ROOT,
            Map.of("", Share.ALL),
            Map.of("", Share.ofCluster(75)),
            false,
            Acl.EVERYONE,
            Acl.NOBODY,
            List.of("*"),
            "",
            QueueLimits.DEFAULT,
            List.of(Queue.of("root.a", Share.absolute(SIZE), List.of())),
            policy,
            new Growth(made, made, 10, 2));
    return new History<>(
        SchedulerState::new,
        List.of(
            new EpochStarted(AT),
            new SchedulerEvent.PolicyChanged(Policy.DEFAULT),
            new QueuesChanged(
                new Queues(
                    root,
                    List.of(
                        new MappingRule(
                            true,
                            "staff",
                            "a",
                            false,
                            MappingRule.Effect.PLACE,
                            1,
                            MappingRule.Fallback.DEFAULT)),
                    true,
                    new UserCaps(3, Map.of("ann", 1)),
                    true,
                    false)),
            new LabelsChanged(List.of("fast")),
            new QueueSourceChanged(
                new QueueSource(1, Map.of("yarn.scheduler.capacity.root.queues", "a"))),
            new LargestNodeChanged(SIZE),
            new Admitted(ATTEMPT),
            new Dismissed(ATTEMPT)));
  }

  private static Allocation container(int number) {
    return new Allocation(
        ATTEMPT.container(number),
        new Grant(KEY, "h1", Locality.HOST, SIZE, "", NODE, "/r1", 2),
        number == 1);
  }
}
