package dev.bobbin.attempt;

import static dev.bobbin.protocol.Address.SCHEDULER;
import static dev.bobbin.protocol.Address.to;

import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Resend;
import dev.bobbin.engine.Rules;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Policy;
import dev.bobbin.model.Refusal;
import dev.bobbin.model.Usage;
import dev.bobbin.protocol.AppCommand.NoteAttempt;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.AttemptCommand.AttemptTick;
import dev.bobbin.protocol.AttemptCommand.DescribeAttempt;
import dev.bobbin.protocol.AttemptCommand.Direct;
import dev.bobbin.protocol.AttemptCommand.Observed;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.AttemptPhase;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Outcome;
import java.util.List;
import java.util.Map;

/**
 * The rules of an attempt whose journal is damaged. It no longer knows its containers, so it has
 * them stopped as they are reported, and tells the scheduler and its application not to wait for
 * it.
 */
final class DamagedAttempt implements Rules<AttemptCommand, AttemptEvent, AttemptState> {
  private final AttemptId id;
  private final String damage;
  private final AttemptState nothing = new AttemptState();
  private final NodeLink nodes;
  private final Resend notices = new Resend();
  private boolean schedulerKnows;
  private boolean appKnows;

  DamagedAttempt(AttemptId id, Policy policy, String damage) {
    this.id = id;
    this.damage = damage;
    this.nodes = new NodeLink(id, policy, false);
  }

  @Override
  public AttemptCommand tick() {
    return new AttemptTick();
  }

  @Override
  public Decision<AttemptEvent> decide(AttemptState state, AttemptCommand command, long now) {
    if (command instanceof Observed observed) {
      nodes.receive(nothing, observed);
      return nodes.digest(nothing, now);
    }
    if (command instanceof Outlook outlook) {
      schedulerKnows = outlook.version() == Long.MAX_VALUE;
    } else if (command instanceof Direct direct) {
      appKnows |= direct.notedRevision() == Integer.MAX_VALUE;
    } else if (command instanceof DescribeAttempt) {
      return Decision.answer(AttemptView.bare(report(now), 0));
    }
    return Decision.answer(new Refusal(Refusal.Kind.NO_SUCH_ATTEMPT, damage));
  }

  @Override
  public Agenda followUp(AttemptState state, List<AttemptEvent> applied, long now) {
    Agenda agenda = new Agenda();
    if (schedulerKnows && appKnows) {
      return agenda.finish();
    }
    if (notices.isDue(now, agenda)) {
      agenda.send(to(id.app()), new NoteAttempt(report(now)));
      agenda.send(SCHEDULER, Reports.nothing(id));
    }
    return agenda;
  }

  private AttemptReport report(long now) {
    return new AttemptReport(
        id,
        Integer.MAX_VALUE,
        0,
        AttemptPhase.FAILED,
        now,
        0,
        null,
        null,
        Outcome.failed(damage, true, now),
        List.of(),
        true,
        Usage.NONE,
        Map.of());
  }
}
