package dev.bobbin.node;

import static dev.bobbin.protocol.Address.collectorOf;
import static dev.bobbin.protocol.Address.to;

import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Resend;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import dev.bobbin.node.NodeEvent.CollectorAnswered;
import dev.bobbin.node.NodeEvent.CollectorForgotten;
import dev.bobbin.node.NodeEvent.CollectorLearned;
import dev.bobbin.node.NodeEvent.CollectorRegistered;
import dev.bobbin.node.NodeEvent.CollectorRegistering;
import dev.bobbin.node.NodeEvent.CollectorWanted;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.CollectorCommand.GenerationNoted;
import dev.bobbin.protocol.CollectorCommand.StartCollector;
import dev.bobbin.protocol.CollectorData;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.protocol.NodeCommand.CollectorKnown;
import dev.bobbin.protocol.NodeCommand.CollectorReported;
import dev.bobbin.protocol.NodeCommand.Heartbeat;
import dev.bobbin.protocol.NodeCommand.MasterStarted;
import dev.bobbin.protocol.Stamp;
import java.util.List;

/**
 * The journaled part of a node in collector discovery: where a master runs, it starts the
 * collector, passes its reports on, and learns the stamped data. Other nodes hold that data in
 * their {@link WorkerSession}.
 */
final class NodeCollectors {
  /** An application forgets its watchers when it restarts. */
  private static final long WATCH_MS = 15_000;

  private final NodeId id;
  private final Resend resend = new Resend();

  private long sweepAt;

  NodeCollectors(NodeId id) {
    this.id = id;
  }

  Decision<NodeEvent> decide(NodeState state, NodeCommand command) {
    if (command instanceof MasterStarted master) {
      AppId app = master.attempt().app();
      Decision<NodeEvent> decision =
          Decision.<NodeEvent>none().send(to(master.attempt()), new AttemptCommand.MasterNoted());
      return master.attempt().number() > state.collector(app).attempt()
          ? decision.persist(
              new CollectorWanted(
                  app, new StartCollector(master.user(), master.attempt().number(), id)))
          : decision;
    }
    if (command instanceof CollectorReported report) {
      return reported(state, report);
    }
    if (command instanceof CollectorKnown known) {
      return learn(state, known);
    }
    throw new Unhandled(command);
  }

  /** Takes the records of a stock NodeManager's own collectors. */
  void heartbeat(NodeState state, Heartbeat heartbeat, Decision<NodeEvent> decision) {
    heartbeat
        .collectors()
        .forEach(
            (app, data) -> {
              NodeCollector held = state.collector(app);
              boolean repeated =
                  data.equals(held.registering())
                      || (data.stamp().equals(Stamp.NONE)
                          ? data.isSameRecord(held.known())
                          : held.known() != null && data.stamp().equals(held.known().stamp()));
              if (!repeated) {
                decision.persist(new CollectorRegistering(app, data));
              }
            });
  }

  void forget(NodeState state, AppId app, Decision<NodeEvent> decision) {

    if (state.collectors.containsKey(app)) {
      decision.persist(new CollectorForgotten(app));
    }
  }

  void followUp(NodeState state, List<NodeEvent> applied, long now, Agenda agenda) {
    if (state.collectors.isEmpty()) {
      sweepAt = now + WATCH_MS;
      return;
    }
    if (!applied.isEmpty()) {
      resend.hurry();
    }
    if (state.collectors.values().stream()
            .anyMatch(held -> held.starting() != null || held.registering() != null)
        && resend.isDue(now, agenda)) {
      state.collectors.forEach(
          (app, held) -> {
            if (held.starting() != null) {
              agenda.send(collectorOf(app), held.starting());
            }
            if (held.registering() != null) {
              agenda.send(
                  to(app), new AppCommand.ReportCollector(held.registering(), id, held.number()));
            }
          });
    }
    if (now >= sweepAt) {
      sweepAt = now + WATCH_MS;
      state
          .collectors
          .keySet()
          .forEach(app -> agenda.send(to(app), new AppCommand.WatchCollector(id)));
    }
    agenda.wakeAt(sweepAt);
  }

  private Decision<NodeEvent> reported(NodeState state, CollectorReported report) {
    NodeCollector held = state.collector(report.app());
    CollectorData data = report.data();
    Decision<NodeEvent> decision = Decision.none();
    if (held.starting() != null && report.attempt() >= held.attempt()) {
      decision.persist(new CollectorAnswered(report.app()));
    }
    if (data == null) {
      return decision;
    }
    if (data.generation() > held.generation()) {
      decision.persist(new CollectorRegistering(report.app(), data));
    }
    return decision.send(collectorOf(report.app()), new GenerationNoted(data.generation()));
  }

  private Decision<NodeEvent> learn(NodeState state, CollectorKnown news) {
    NodeCollector held = state.collector(news.app());
    Decision<NodeEvent> decision = Decision.none();
    // Only the record that was answered: a newer one may have come meanwhile.
    if (news.answered() != null && news.answered().equals(held.registering())) {
      decision.persist(new CollectorRegistered(news.app()));
    }
    if (news.data() != null
        && state.collectors.containsKey(news.app())
        && CollectorData.happensBefore(held.known(), news.data())) {
      decision.persist(new CollectorLearned(news.app(), news.data()));
    }
    return decision;
  }
}
