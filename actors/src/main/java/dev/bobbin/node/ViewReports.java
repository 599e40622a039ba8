package dev.bobbin.node;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;

import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Resend;
import dev.bobbin.model.ContainerKey;
import dev.bobbin.model.NodePhase;
import dev.bobbin.model.NodeView;
import dev.bobbin.protocol.AttemptCommand.Lacking;
import dev.bobbin.protocol.NodeCommand.ViewNoted;
import dev.bobbin.protocol.SchedulerCommand;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the scheduler's view of a node current, and holds its answers against the worker's word.
 */
final class ViewReports {
  private static final long REFRESH_MS = 30_000;

  private final Resend resend = new Resend();
  private @Nullable NodeView sent;
  private long freshUntil;

  /** Has the next view sent, even if it is the same. */
  void forget() {
    sent = null;
  }

  boolean isFresh(long now) {
    return sent != null && now < freshUntil;
  }

  void followUp(NodeView view, long now, Agenda agenda) {
    if (!view.equals(sent)) {
      sent = view;
      freshUntil = 0;
      resend.hurry();
    }
    if (now < freshUntil) {
      agenda.wakeAt(freshUntil);
    } else if (resend.isDue(now, agenda)) {
      agenda.send(SCHEDULER, new SchedulerCommand.UpdateNode(view));
    }
  }

  /** False if the scheduler took a late copy of an older view, perhaps after the current one. */
  boolean noted(NodeView view, long now) {
    boolean current = view.equals(sent);
    // Only the scheduler knows of containers that are granted but not started, so a drain keeps
    // asking.
    freshUntil = current && view.phase() != NodePhase.DECOMMISSIONING ? now + REFRESH_MS : 0;
    return current;
  }

  /** Has the attempts ask about those of the scheduler's containers that the node lacks. */
  static void pointOut(
      ViewNoted noted, Predicate<ContainerKey> lacks, Decision<NodeEvent> decision) {
    noted.expected().stream()
        .filter(expected -> lacks.test(expected.container()))
        .collect(
            Collectors.groupingBy(
                ViewNoted.Expected::holder,
                TreeMap::new,
                Collectors.mapping(ViewNoted.Expected::container, Collectors.toList())))
        .forEach(
            (attempt, containers) ->
                decision.send(to(attempt), new Lacking(noted.view().info().id(), containers)));
  }
}
