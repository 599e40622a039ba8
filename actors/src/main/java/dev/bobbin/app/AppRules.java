package dev.bobbin.app;

import static dev.bobbin.protocol.Address.TASKS;
import static dev.bobbin.protocol.Address.collectorOf;
import static dev.bobbin.protocol.Address.to;
import static java.util.Objects.requireNonNull;

import dev.bobbin.app.AppEvent.AppEnded;
import dev.bobbin.app.AppEvent.AttemptChanged;
import dev.bobbin.app.AppEvent.AttemptCreated;
import dev.bobbin.app.AppEvent.AttemptsSummed;
import dev.bobbin.app.AppEvent.DeadlineChanged;
import dev.bobbin.app.AppEvent.Moved;
import dev.bobbin.app.AppEvent.Submitted;
import dev.bobbin.engine.Agenda;
import dev.bobbin.engine.Decision;
import dev.bobbin.engine.Resend;
import dev.bobbin.engine.Rules;
import dev.bobbin.engine.Unhandled;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.QueuePosition;
import dev.bobbin.model.Refusal;
import dev.bobbin.protocol.AppCommand;
import dev.bobbin.protocol.AppCommand.AppTick;
import dev.bobbin.protocol.AppCommand.DescribeApp;
import dev.bobbin.protocol.AppCommand.GetSubmission;
import dev.bobbin.protocol.AppCommand.HasFilesOn;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AppCommand.MoveTo;
import dev.bobbin.protocol.AppCommand.NoteAttempt;
import dev.bobbin.protocol.AppCommand.Published;
import dev.bobbin.protocol.AppCommand.ReportCollector;
import dev.bobbin.protocol.AppCommand.SetDeadline;
import dev.bobbin.protocol.AppCommand.SetPriority;
import dev.bobbin.protocol.AppCommand.Submit;
import dev.bobbin.protocol.AppCommand.WakeApp;
import dev.bobbin.protocol.AppCommand.WatchCollector;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AttemptCommand.Direct;
import dev.bobbin.protocol.AttemptCommand.WakeAttempt;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptSpec;
import dev.bobbin.protocol.CollectorCommand.CollectorTick;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.Fate;
import dev.bobbin.protocol.NodeCommand.CleanUpApp;
import dev.bobbin.protocol.Outcome;
import dev.bobbin.protocol.Submission;
import dev.bobbin.protocol.Task;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** How an application starts, retries and ends its attempts. */
final class AppRules implements Rules<AppCommand, AppEvent, AppState> {
  /** How many attempts an application keeps a report of. */
  private static final int MAX_REPORTS = 32;

  private final AppId id;
  private final Resend orders = new Resend();
  private final Resend publication = new Resend();
  private final CollectorLink collector;
  private long publishedVersion;
  private long placedInEpoch;

  AppRules(AppId id) {
    this.id = id;
    collector = new CollectorLink(id);
  }

  @Override
  public AppCommand tick() {
    return new AppTick();
  }

  @Override
  public Decision<AppEvent> decide(AppState state, AppCommand command, long now) {
    if (command instanceof HasFilesOn files) {
      Decision<AppEvent> decision = Decision.none();
      return state.submission == null || state.isRetired()
          ? decision.send(to(files.node()), new CleanUpApp(id))
          : decision;
    }
    Submission submission = state.submission;
    if (submission == null) {
      NodeId node =
          command instanceof WatchCollector watch
              ? watch.node()
              : command instanceof ReportCollector report ? report.node() : null;
      if (node != null) {
        return Decision.<AppEvent>none().send(to(node), new CleanUpApp(id));
      }
      if (command instanceof Submit submit) {
        placedInEpoch = submit.epoch();
        return Decision.<AppEvent>of(new Submitted(submit.submission()))
            .persist(new AttemptCreated(1, List.of()))
            .reply(new Done());
      }
      return Decision.answer(
          new Refusal(
              Refusal.Kind.NO_SUCH_APP,
              "Application %s does not exist. \"bobbin apps\" lists those that do.".formatted(id)));
    }
    Decision<AppEvent> aboutCollector = collector.decide(state, command);
    if (aboutCollector != null) {
      return aboutCollector;
    }
    QueuePosition placement = requireNonNull(state.placement);
    if (command instanceof DescribeApp) {
      return Decision.answer(state.view(id));
    }
    if (command instanceof GetSubmission) {
      return Decision.answer(submission);
    }
    if (command instanceof NoteAttempt note) {
      return noteAttempt(state, note.report(), now);
    }
    if (command instanceof Submit again) {
      return Decision.answer(
          again.submission().user().equals(submission.user())
              ? new Done()
              : new Refusal(
                  Refusal.Kind.DENIED,
                  "The id %s belongs to another user's application. Ask for a new id."
                      .formatted(id)));
    }
    if (command instanceof Kill kill) {
      return end(state, Outcome.killed(kill.diagnostics(), now)).reply(new Done());
    }
    if (command instanceof AppCommand.Reject reject) {
      return end(state, Outcome.failed(reject.diagnostics(), false, now));
    }
    if (command instanceof MoveTo move) {
      return move(state, new QueuePosition(move.queue(), placement.priority()));
    }
    if (command instanceof SetPriority set) {
      return move(state, new QueuePosition(placement.queue(), set.priority()));
    }
    if (command instanceof SetDeadline set) {
      return change(state, new DeadlineChanged(set.deadline()), set.deadline() != state.deadline);
    }
    if (command instanceof Published published) {
      publishedVersion = Math.max(publishedVersion, published.version());
    } else if (command instanceof WakeApp) {
      return wakeAttempts(state);
    } else if (!(command instanceof AppTick)) {
      throw new Unhandled(command);
    } else if (state.deadline != 0 && now >= state.deadline) {
      return end(
          state,
          Outcome.killed(
              "The application was killed at the end of its lifetime of %d s."
                  .formatted((state.deadline - state.submittedAt) / 1000),
              now));
    }
    return Decision.none();
  }

  @Override
  public Agenda followUp(AppState state, List<AppEvent> applied, long now) {
    Agenda agenda = new Agenda();
    if (state.submission == null) {
      return agenda.finish();
    }
    collector.followUp(state, applied, now, agenda);
    if (!applied.isEmpty()) {
      orders.hurry();
      publication.hurry();
    }
    List<Integer> owed =
        IntStream.rangeClosed(state.earlier.count() + 1, state.attemptCount)
            .filter(number -> owesOrders(state, number))
            .boxed()
            .toList();
    if (!owed.isEmpty() && orders.isDue(now, agenda)) {
      owed.forEach(number -> agenda.send(to(id.attempt(number)), ordersFor(state, number)));
    }
    for (AppEvent event : applied) {
      if (event instanceof AttemptChanged changed
          && changed.report().id().number() > state.earlier.count()
          && !owed.contains(changed.report().id().number())) {
        agenda.send(to(changed.report().id()), ordersFor(state, changed.report().id().number()));
      }
    }
    if (state.isRetired()
        && applied.stream()
            .anyMatch(event -> event instanceof AttemptChanged || event instanceof AppEnded)) {
      state.view(id).nodes().keySet().forEach(node -> agenda.send(to(node), new CleanUpApp(id)));
    }
    if (state.outcome == null && state.deadline != 0) {
      agenda.wakeAt(state.deadline);
    }
    if (publishedVersion < state.version) {
      if (publication.isDue(now, agenda)) {
        agenda.send(TASKS, new Task.PublishApp(state.view(id)));
      }
      return agenda;
    }
    return state.isRetired() ? agenda.finish() : agenda;
  }

  private Decision<AppEvent> noteAttempt(AppState state, AttemptReport report, long now) {
    int number = report.id().number();
    if (number <= state.earlier.count()) {
      return Decision.<AppEvent>none()
          .send(
              to(report.id()),
              new Direct(
                  null, requireNonNull(state.placement), 0, report.revision(), Fate.RUN, "", 0));
    }
    AttemptReport known = state.reports.get(number);
    if (known != null && known.revision() >= report.revision()) {
      return Decision.<AppEvent>none().send(to(report.id()), ordersFor(state, number));
    }
    Decision<AppEvent> decision = Decision.of(new AttemptChanged(report));
    Outcome outcome = report.outcome();
    if (outcome == null || number != state.attemptCount || state.outcome != null) {
      return decision;
    }
    if (outcome.phase() != AppPhase.FAILED) {
      return decision.persist(new AppEnded(outcome));
    }
    Optional<Outcome> end = Retries.end(state, report, now);
    if (end.isPresent()) {
      return decision.persist(new AppEnded(end.get()));
    }
    decision.persist(new AttemptCreated(number + 1, report.survivors()));
    state.reports.headMap(number + 2 - MAX_REPORTS).values().stream()
        .takeWhile(AttemptReport::settled)
        .reduce((first, second) -> second)
        .ifPresent(last -> decision.persist(new AttemptsSummed(last.id().number())));
    return decision;
  }

  /** Whether the attempt's last report shows that it has not yet followed its orders. */
  private static boolean owesOrders(AppState state, int number) {
    AttemptReport report = state.reports.get(number);
    if (report == null) {
      return true;
    }
    if (report.outcome() == null) {
      return state.outcome != null || report.moves() < state.moves;
    }
    return !report.survivors().isEmpty() && fateOf(state, number) != Fate.RUN;
  }

  private static Fate fateOf(AppState state, int number) {
    if (number < state.attemptCount) {
      // The heir reports only once the scheduler counts the containers as its own.
      return state.reports.containsKey(number + 1) ? Fate.HAND_OVER : Fate.RUN;
    }
    return state.outcome == null ? Fate.RUN : Fate.STOP;
  }

  private Direct ordersFor(AppState state, int number) {
    Submission submission = requireNonNull(state.submission);
    AttemptReport report = state.reports.get(number);
    AttemptSpec spec =
        report != null
            ? null
            : new AttemptSpec(
                submission.user(),
                submission.masterAsks(),
                submission.label(),
                submission.keepContainers(),
                submission.viewAcl(),
                submission.modifyAcl(),
                state.inherited,
                Retries.nodesToAvoid(state),
                submission.logPatterns(),
                submission.terms());
    return new Direct(
        spec,
        requireNonNull(state.placement),
        state.moves,
        report == null ? 0 : report.revision(),
        fateOf(state, number),
        state.outcome == null ? "" : state.outcome.diagnostics(),
        placedInEpoch);
  }

  private Decision<AppEvent> wakeAttempts(AppState state) {
    orders.hurry();
    Decision<AppEvent> decision = Decision.none();
    state.reports.values().stream()
        .filter(report -> !report.settled())
        .forEach(report -> decision.send(to(report.id()), new WakeAttempt()));
    return state.collector.ended ? decision : decision.send(collectorOf(id), new CollectorTick());
  }

  private static Decision<AppEvent> end(AppState state, Outcome outcome) {
    return state.outcome == null ? Decision.of(new AppEnded(outcome)) : Decision.none();
  }

  private Decision<AppEvent> move(AppState state, QueuePosition placement) {
    return change(state, new Moved(placement), !placement.equals(state.placement));
  }

  private Decision<AppEvent> change(AppState state, AppEvent event, boolean differs) {
    if (state.outcome != null) {
      return Decision.answer(
          Refusal.invalid(
              "Application %s is %s, so it can no longer be changed."
                  .formatted(id, state.phase())));
    }
    return differs ? Decision.of(event).reply(new Done()) : Decision.answer(new Done());
  }
}
