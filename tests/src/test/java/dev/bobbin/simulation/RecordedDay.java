package dev.bobbin.simulation;

import static java.util.Objects.requireNonNullElse;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.bench.load.Job;
import dev.bobbin.bench.load.Load;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.Journaled;
import dev.bobbin.history.JournalWriter;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Use;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.ClusterTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.Task;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import dev.bobbin.queue.Share;
import dev.bobbin.scheduler.SchedulerEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Makes the history that a trace would leave at its own pace, by running it in virtual time and
 * keeping the attempts' events.
 */
public final class RecordedDay {
  private static final int NODES = 3000;

  /** A master calls this often, and the news of its nodes is journaled with its calls. */
  private static final double CALL_SECONDS = 0.25;

  private final Database database;
  private final JournalWriter journal;
  private final Random random = new Random(2010);
  private final Map<AttemptId, Integer> newlyGranted = new HashMap<>();

  public RecordedDay(Database database) {
    this.database = database;
    journal = new JournalWriter(database);
  }

  public void write(List<Job> jobs, List<Long> submittedSeconds) {
    AppTable table = new AppTable(database, new ClusterTable(database, World.START).firstEpoch());
    Queues queues =
        Queues.of(
            Queue.of(
                Queue.ROOT,
                Share.ALL,
                Job.QUEUES.entrySet().stream()
                    .map(
                        queue ->
                            Queue.of(
                                "root." + queue.getKey(),
                                Share.percent(queue.getValue()),
                                List.of()))
                    .toList()));
    List<RecordedCluster.NodeChange> nodes =
        IntStream.range(0, NODES)
            .mapToObj(
                i ->
                    new RecordedCluster.NodeChange(
                        1,
                        new NodeInfo(
                            NodeId.parse(Load.host(i) + ":1"),
                            2,
                            Load.rack(i),
                            Resources.of(16_384, 16),
                            "",
                            ""),
                        true))
            .toList();
    journal.add(Address.SCHEDULER, 1, new SchedulerEvent.QueuesChanged(queues));
    nodes.forEach(
        node ->
            journal.add(
                Address.to(node.info().id()), 1, new NodeEvent.NodeRegistered(node.info(), false)));
    journal.close();
    database.write(
        sql ->
            sql.update(
                "INSERT INTO event_tag SELECT ordering, persistence_id FROM event_journal WHERE persistence_id LIKE 'Node%'"));

    Rerun run =
        new Rerun(
            new RecordedCluster(Policy.DEFAULT, new TreeMap<>(Map.of(0L, queues)), nodes),
            IntStream.range(0, jobs.size())
                .mapToObj(
                    i ->
                        script(
                            new AppId(World.START, i + 1),
                            jobs.get(i),
                            World.START + 1000 * submittedSeconds.get(i)))
                .toList(),
            false);
    Map<AppId, AppView> views = new HashMap<>();
    Witness masters = run.world.witness;
    run.world.witness =
        new Witness() {
          @Override
          public void journaled(Address<?> entity, Journaled stored, int sender) {
            masters.journaled(entity, stored, sender);
            if (entity.key() instanceof AttemptId attempt) {
              journal.add(entity, stored.at(), asReal(attempt, stored.event()));
            }
          }
        };
    run.world.tasks =
        run.world.tasks.andThen(
            task -> {
              if (task instanceof Task.PublishApp publish) {
                views.put(publish.view().id(), publish.view());
              }
            });
    run.run(share -> {});
    run.world.run(10_000);
    journal.close();
    table.publish(views.values());
  }

  /** Its reduces follow its maps. */
  private RecordedJob script(AppId id, Job job, long at) {
    List<RecordedJob.Batch> batches =
        new ArrayList<>(List.of(batch(new RecordedJob.Cue(0, 0, 100), 0, job.maps(), 25)));
    if (job.reduces() > 0) {
      batches.add(batch(new RecordedJob.Cue(job.maps(), job.maps(), 250), 1, job.reduces(), 60));
    }
    int all = job.maps() + job.reduces();
    return new RecordedJob(
        id,
        job.user(),
        new QueuePosition("root." + job.queue(), 0),
        Terms.NONE,
        at,
        shape(0, 2),
        3000,
        1000,
        0,
        List.of(shape(0, job.mapGb()), shape(1, 2 * job.mapGb())),
        batches,
        new RecordedJob.Cue(all, all, 500),
        0,
        List.of());
  }

  private RecordedJob.Batch batch(RecordedJob.Cue cue, int shape, int count, double medianSeconds) {
    float[] seconds = new float[count];
    IntStream.range(0, count)
        .forEach(
            i ->
                seconds[i] =
                    (float)
                        (CALL_SECONDS
                            * Math.ceil(
                                medianSeconds
                                    * Math.exp(0.6 * random.nextGaussian())
                                    / CALL_SECONDS)));
    return new RecordedJob.Batch(cue, shape, 0, seconds, List.of());
  }

  private static RecordedJob.Shape shape(int priority, int memoryGb) {
    Resources size = Resources.of(1024L * memoryGb, 1);
    return new RecordedJob.Shape(priority, size, size, "", Ask.ANY, "", Placing.NONE);
  }

  /**
   * A real master also names three hosts for each map, when it asks and again once it is granted,
   * and a real exit has a use.
   */
  private Object asReal(AttemptId attempt, Object event) {
    if (event instanceof AttemptEvent.Granted granted) {
      newlyGranted.merge(
          attempt,
          (int) granted.containers().stream().filter(container -> !container.master()).count(),
          Integer::sum);
    } else if (event instanceof AttemptEvent.Allocated call) {
      List<Ask> asks = new ArrayList<>(call.asks());
      long tasks =
          requireNonNullElse(newlyGranted.remove(attempt), 0)
              + asks.stream().filter(ask -> ask.key().priority() == 0).mapToLong(Ask::count).sum();
      random
          .ints(Math.min(NODES, 3 * tasks), 0, NODES)
          .forEach(
              node ->
                  asks.add(
                      new Ask(
                          new RequestKey(0, 0),
                          Load.host(node),
                          Load.rack(node),
                          1,
                          Resources.of(1024, 1),
                          true,
                          "")));
      return new AttemptEvent.Allocated(call.responseId(), asks, List.of(), List.of());
    } else if (event instanceof AttemptEvent.ContainersChanged changed) {
      return new AttemptEvent.ContainersChanged(
          changed.running(),
          changed.ended().stream()
              .map(
                  exit ->
                      exit.with(new Use(random.nextInt(1 << 20), random.nextInt(1 << 19), 99, 50)))
              .toList());
    }
    return event;
  }
}
