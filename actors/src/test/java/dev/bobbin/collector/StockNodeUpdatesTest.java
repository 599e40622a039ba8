package dev.bobbin.collector;

import static org.assertj.core.api.Assertions.assertThat;

import akka.actor.testkit.typed.javadsl.ActorTestKit;
import dev.bobbin.app.AppEvent;
import dev.bobbin.app.RMApp;
import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Grant;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.demand.Terms;
import dev.bobbin.engine.Message;
import dev.bobbin.model.Acl;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.model.Policy;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Secret;
import dev.bobbin.model.Usage;
import dev.bobbin.node.NodeEvent;
import dev.bobbin.node.NodeManager;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.Command;
import dev.bobbin.protocol.Kind;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.SchedulerCommand;
import dev.bobbin.protocol.Stamp;
import dev.bobbin.protocol.Submission;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A stock NodeManager's records have no generation, and the simulation has no such node. Here the
 * real RMApp and NodeManager actors get them over a network that may deliver any message ever sent.
 */
class StockNodeUpdatesTest {
  private static final ActorTestKit AKKA = Hosted.testKit();
  private static final long START = 1_700_000_000_000L;
  private static final Resources SIZE = Resources.of(1024, 1);

  private final AtomicLong clock = new AtomicLong(START);
  private final Map<String, Hosted<?>> actors = new LinkedHashMap<>();
  private final List<Message<?>> everSent = new ArrayList<>();
  private final Map<String, CollectorData> held = new HashMap<>();
  private Random random;
  private AppId app;

  @AfterAll
  static void stop() {
    AKKA.shutdownTestKit();
  }

  /** Even seeds run the second attempt on the first one's node. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
  void masterAndNodesEndWithTheNewestRecordAndNeverStepBack(int seed) {
    random = new Random(seed);
    app = new AppId(START, seed);
    List<NodeId> nodes = List.of(NodeId.parse("a:" + seed), NodeId.parse("b:" + seed));
    actors.put(
        app.toString(), new Hosted<>(AKKA, Kind.APP, clock::get, around -> new RMApp(app, around)));
    nodes.forEach(
        node ->
            actors.put(
                node.toString(),
                new Hosted<>(
                    AKKA,
                    Kind.NODE,
                    clock::get,
                    around -> new NodeManager(node, Policy.DEFAULT, around))));
    List<Ask> master = List.of(Ask.anywhere(RequestKey.MASTER, 1, SIZE));
    tell(
        app,
        new AppCommand.Submit(
            new Submission(
                "ann",
                "app",
                "T",
                List.of(),
                new QueuePosition("root.default", 0),
                master,
                null,
                2,
                0,
                false,
                0,
                Acl.NOBODY,
                Acl.NOBODY,
                new Secret(""),
                null,
                Terms.NONE),
            0));

    note(1, nodes.get(0), null);
    announce(nodes.get(0), "collector:1");
    announce(nodes.get(0), "collector:2");
    note(1, nodes.get(0), Outcome.failed("It exited.", false, START));
    NodeId second = nodes.get(seed % 2);
    note(2, second, null);
    announce(second, "collector:3");
    announce(second, "collector:4");

    clock.set(START + 60_000);
    for (int round = 0; round < 3; round++) {
      int next = everSent.size();
      nodes.forEach(node -> heartbeat(node, Map.of()));
      while (next < everSent.size()) {
        deliver(everSent.get(next++));
      }
      clock.addAndGet(20_000);
    }
    disturb();

    assertThat(held)
        .containsKeys(
            nodes.get(0).toString(), second.toString(), app.toString(), app.attempt(2).toString());
    held.remove(app.attempt(1).toString());
    assertThat(Set.copyOf(held.values()))
        .singleElement()
        .extracting(CollectorData::address)
        .isEqualTo("collector:4");
  }

  private void announce(NodeId node, String address) {
    heartbeat(
        node,
        Map.of(app, new CollectorData(address, null, null, CollectorData.FOREIGN, Stamp.NONE)));
    disturb();
  }

  private void disturb() {
    for (int step = 0; step < 15; step++) {
      if (random.nextInt(12) == 0) {
        clock.addAndGet(-random.nextInt(5000));
        List.copyOf(actors.values()).get(random.nextInt(actors.size())).restart();
      }
      deliver(everSent.get(random.nextInt(everSent.size())));
    }
  }

  private void heartbeat(NodeId node, Map<AppId, CollectorData> registering) {
    List<ContainerKey> running = List.of(new ContainerKey(app.attempt(1), 2));
    tell(
        node,
        new NodeCommand.RegisterNode(
            new NodeInfo(node, 2, "/r", SIZE, "", "stock"), running, List.of(), List.of(app)));
    tell(node, new NodeCommand.Heartbeat(0, true, "", running, List.of(), registering));
  }

  private void note(int number, NodeId node, Outcome outcome) {
    AttemptId attempt = app.attempt(number);
    Grant grant = new Grant(RequestKey.MASTER, "*", Locality.HOST, SIZE, "", node, "/r", 2);
    boolean ended = outcome != null;
    tell(
        app,
        new AppCommand.NoteAttempt(
            new AttemptReport(
                attempt,
                ended ? 2 : 1,
                0,
                ended ? AttemptPhase.FAILED : AttemptPhase.LAUNCHED,
                START,
                START,
                new Allocation(new ContainerKey(attempt, 1), grant, true),
                null,
                outcome,
                List.of(),
                ended,
                Usage.NONE,
                Map.of(node, 0))));
  }

  private void deliver(Message<?> message) {
    if (message.command() instanceof SchedulerCommand.GetEpoch) {
      tell(app, new AppCommand.EpochIs(clock.get()));
    } else {
      tell(message.to().id(), message.command());
    }
  }

  private void tell(Object to, Command command) {
    Hosted<?> actor = actors.get(to.toString());
    for (Object event : actor.tell(command)) {
      if (event instanceof AppEvent.CollectorStamped stamped) {
        holds(to.toString(), stamped.data());
      } else if (event instanceof NodeEvent.CollectorLearned learned) {
        holds(to.toString(), learned.data());
      }
    }
    for (Message<?> message : actor.sent()) {
      Command sent = message.command();
      if (sent instanceof AttemptCommand.CollectorIs news) {
        holds(message.to().id(), news.data());
      } else if (sent instanceof SchedulerCommand.GetEpoch
          || sent instanceof AppCommand.ReportCollector
          || sent instanceof AppCommand.WatchCollector
          || sent instanceof NodeCommand.CollectorKnown) {
        everSent.add(message);
      }
    }
  }

  private void holds(String who, CollectorData data) {
    CollectorData before = held.put(who, data);
    if (before != null && !before.equals(data)) {
      assertThat(data.address()).as(who).isGreaterThan(before.address());
      assertThat(CollectorData.happensBefore(before, data))
          .as("%s: %s after %s", who, data, before)
          .isTrue();
    }
  }
}
