package dev.bobbin.history;

import dev.bobbin.app.AppEvent;
import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.Journaled;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.Exit;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.model.Use;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.StoredFormat;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.EarlierAttempts;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.queue.Queues;
import dev.bobbin.scheduler.SchedulerEvent;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A database, and applications whose journals a test writes by hand. Times are seconds after {@link
 * #START}.
 */
public final class Past implements AutoCloseable {
  /** A midnight in UTC. */
  public static final long START = 1_700_006_400_000L;

  public static final long NOW = START + 100 * Bill.DAY_MS;
  private static final RequestKey KEY = new RequestKey(1, 0);

  public final Database database;
  public final AppTable apps;
  private final Map<String, Long> sequences = new HashMap<>();
  private int lastApp;
  private long order;

  public Past(Path directory) {
    database = Database.sqlite(directory.resolve("bobbin.db"));
    apps = new AppTable(database, new ClusterTable(database, START).firstEpoch());
  }

  public static long at(double seconds) {
    return START + Math.round(seconds * 1000);
  }

  public static Resources gb(int memoryGb) {
    return Resources.of(1024L * memoryGb, 1);
  }

  /** A use of so many megabytes, and half a core. */
  public static Use use(long peakMb, long meanMb) {
    return new Use(peakMb << 10, meanMb << 10, 100, 50);
  }

  public void node(String host, int memoryGb) {
    Address<?> node = Address.to(NodeId.parse(host + ":1"));
    write(
        node,
        -100,
        new NodeEvent.NodeRegistered(
            new NodeInfo(
                NodeId.parse(host + ":1"), 2, "/r", Resources.of(1024L * memoryGb, 64), "", ""),
            false));
    database.write(
        sql ->
            sql.update(
                "INSERT INTO event_tag SELECT ordering, persistence_id FROM event_journal WHERE persistence_id = ?",
                node.toString()));
  }

  public void queues(Queues queues) {
    write(Address.SCHEDULER, -100, new SchedulerEvent.QueuesChanged(queues));
  }

  /** An application with a master of 1 GB. */
  public App app(String user, String name, String type, double at) {
    return new App(user, name, type, "root.default", true, at, List.of());
  }

  public App unmanaged(String user, String name, String queue, double at, String... tags) {
    return new App(user, name, "YARN", queue, false, at, List.of(tags)).register(at);
  }

  @Override
  public void close() {
    database.close();
  }

  private void write(Address<?> entity, double seconds, Object event) {
    Journaled stored = new Journaled(at(seconds), ++order, "Test", event);
    database.write(
        sql ->
            sql.update(
                "INSERT INTO event_journal VALUES (NULL, 0, ?, ?, '', ?, '', ?, 1, ?, NULL, NULL, NULL)",
                entity.toString(),
                sequences.merge(entity.toString(), 1L, Long::sum),
                stored.at(),
                StoredFormat.write(stored),
                StoredFormat.typeName(stored)));
  }

  /** One application. Each call adds to its journal, so they come in order of time. */
  public final class App {
    public final AppId id = new AppId(START, ++lastApp);
    private final Submission submission;
    private final long submittedAt;
    private AttemptState state = new AttemptState();
    private int attempts = 1;
    private int containers;
    private int version;
    private Outcome outcome;

    App(
        String user,
        String name,
        String type,
        String queue,
        boolean managed,
        double at,
        List<String> tags) {
      submission =
          new Submission(
              user,
              name,
              type,
              tags,
              new QueuePosition(queue, 0),
              managed
                  ? List.of(Ask.anywhere(RequestKey.MASTER, 1, gb(1)).resolved(gb(1), ""))
                  : List.of(),
              null,
              1,
              0,
              true,
              0,
              Acl.NOBODY,
              Acl.NOBODY,
              new Secret(""),
              null,
              Terms.NONE);
      submittedAt = at(at);
      write(Address.to(id), at, new AppEvent.Submitted(submission));
      begin(at, List.of());
    }

    public App event(double at, AttemptEvent event) {
      write(Address.to(id.attempt(attempts)), at, event);
      state.apply(event, at(at));
      return this;
    }

    public App waits(double at, Wait.Reason reason, App... behind) {
      return event(
          at,
          new AttemptEvent.WaitChanged(
              reason, "no room.", Stream.of(behind).map(app -> app.id).toList()));
    }

    public App master(double at, String host) {
      return grant(at, host, RequestKey.MASTER, gb(1), 1, true);
    }

    public App register(double at) {
      return event(at, new AttemptEvent.MasterRegistered(new MasterAddress("", 0, ""), gb(64)));
    }

    public App ask(double at, int count, int memoryGb) {
      return event(
          at,
          new AttemptEvent.Allocated(
              1,
              List.of(Ask.anywhere(KEY, count, gb(memoryGb)).resolved(gb(memoryGb), "")),
              List.of(),
              List.of()));
    }

    public App grant(double at, String host, int count) {
      return grant(at, host, KEY, state.requests().get(KEY).leadingRow().size(), count, false);
    }

    public App exit(double at, int container, int status, String diagnostics, Use use) {
      ContainerKey key =
          state.liveContainers().stream()
              .map(HeldContainer::id)
              .filter(held -> held.number() == container)
              .findFirst()
              .orElseThrow();
      return event(
          at,
          new AttemptEvent.ContainersChanged(
              List.of(), List.of(new Exit(key, status, diagnostics, use))));
    }

    public App done(double at, int... numbers) {
      IntStream.of(numbers).forEach(container -> exit(at, container, 0, "", null));
      return this;
    }

    /** The attempt fails, and the next takes over its containers. */
    public App retry(double failedAt, double nextAt) {
      event(failedAt, new AttemptEvent.AttemptEnded(Outcome.failed("", true, at(failedAt))));
      List<Allocation> kept =
          state.liveContainers().stream().map(HeldContainer::allocation).toList();
      event(nextAt, new AttemptEvent.HandedOver());
      attempts++;
      state = new AttemptState();
      return begin(nextAt, kept);
    }

    public App end(double at, Outcome.FinalStatus status, String diagnostics) {
      outcome = new Outcome(AppPhase.FINISHED, status, diagnostics, false, at(at));
      return event(at, new AttemptEvent.AttemptEnded(outcome));
    }

    public AppView succeed(double at) {
      return end(at, Outcome.FinalStatus.SUCCEEDED, "").publish();
    }

    public AppView publish() {
      AppView view =
          new AppView(
              id,
              ++version,
              submission,
              submission.placement(),
              submittedAt,
              0,
              outcome == null ? AppPhase.RUNNING : outcome.phase(),
              attempts,
              List.of(),
              EarlierAttempts.NONE,
              outcome,
              state.isSettled(),
              false);
      apps.publish(List.of(view));
      return view;
    }

    private App begin(double at, List<Allocation> inherited) {
      return event(
          at,
          new AttemptEvent.AttemptStarted(
              new AttemptSpec(
                  submission.user(),
                  submission.masterAsks(),
                  null,
                  true,
                  Acl.NOBODY,
                  Acl.NOBODY,
                  inherited,
                  List.of(),
                  null,
                  Terms.NONE),
              submission.placement(),
              0));
    }

    private App grant(
        double at, String host, RequestKey key, Resources size, int count, boolean master) {
      Grant grant =
          new Grant(key, Ask.ANY, Locality.ANY, size, "", NodeId.parse(host + ":1"), "/r", 2);
      event(
          at,
          new AttemptEvent.Granted(
              1,
              IntStream.range(0, count)
                  .mapToObj(
                      i ->
                          new Allocation(
                              id.attempt(attempts).container(++containers), grant, master))
                  .toList(),
              false));
      return master
          ? this
          : event(at, new AttemptEvent.Allocated(1, List.of(), List.of(), List.of()));
    }
  }
}
