package dev.bobbin.attempt;

import static dev.bobbin.protocol.Address.SCHEDULER;

import dev.bobbin.attempt.AttemptEvent.Synced;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Rules;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Progress;
import dev.bobbin.protocol.AttemptCommand;
import dev.bobbin.protocol.AttemptCommand.AttemptTick;
import dev.bobbin.protocol.AttemptCommand.Outlook;
import dev.bobbin.protocol.ReportParts;
import dev.bobbin.protocol.SchedulerCommand.UpdateAttempt;
import java.util.List;
import java.util.Map;

/**
 * Speaks for an attempt that does not report to a new scheduler. It opens the attempt's own journal
 * and writes the new epoch there, after which the attempt can accept no older grant: its next write
 * fails, and it recovers. So what that journal holds is all that the attempt can hold.
 */
final class StandInRules implements Rules<AttemptCommand, AttemptEvent, AttemptState> {
  private final AttemptId id;
  private boolean asked;

  StandInRules(AttemptId id) {
    this.id = id;
  }

  @Override
  public AttemptCommand tick() {
    return new AttemptTick();
  }

  @Override
  public Decision<AttemptEvent> decide(AttemptState state, AttemptCommand command, long now) {
    if (!(command instanceof Outlook outlook)) {
      return Decision.none();
    }
    asked = true;
    return state.spec != null && !state.isSettled() && state.epoch < outlook.epoch()
        ? Decision.of(new Synced(outlook.epoch()))
        : Decision.none();
  }

  @Override
  public Agenda followUp(AttemptState state, List<AttemptEvent> applied, long now) {
    Agenda agenda = new Agenda().finish();
    if (asked && state.spec == null) {
      agenda.send(SCHEDULER, Reports.nothing(id));
    } else if (asked) {
      ReportParts.split(
              id,
              Reports.header(
                  state,
                  UpdateAttempt.BY_STAND_IN,
                  new Avoidance(),
                  0,
                  new Progress(0, state.containers.usage(now), now)),
              new UpdateAttempt.Body(Map.of(), null, Reports.holdings(state), List.of()))
          .forEach(part -> agenda.send(SCHEDULER, part));
    }
    asked = false;
    return agenda;
  }
}
