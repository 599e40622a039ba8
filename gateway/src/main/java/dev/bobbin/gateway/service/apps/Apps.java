package dev.bobbin.gateway.service.apps;

import static dev.bobbin.protocol.Address.to;

import dev.bobbin.cluster.ManagerSettings;
import dev.bobbin.gateway.auth.AuditLog;
import dev.bobbin.gateway.auth.rights.Authorizer;
import dev.bobbin.gateway.core.Actors;
import dev.bobbin.gateway.core.Convert;
import dev.bobbin.gateway.core.Publisher;
import dev.bobbin.gateway.core.Refusals;
import dev.bobbin.gateway.core.SchedulerClient;
import dev.bobbin.history.WaitCycle;
import dev.bobbin.model.AppId;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Caller;
import dev.bobbin.model.Diagnostics;
import dev.bobbin.model.NodeId;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Usage;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.protocol.AppCommand.Kill;
import dev.bobbin.protocol.AppCommand.MoveTo;
import dev.bobbin.protocol.AppCommand.SetDeadline;
import dev.bobbin.protocol.AppCommand.SetPriority;
import dev.bobbin.protocol.AppPhase;
import dev.bobbin.protocol.AppView;
import dev.bobbin.protocol.AttemptCommand.DescribeAttempt;
import dev.bobbin.protocol.AttemptCommand.FailAttempt;
import dev.bobbin.protocol.AttemptReport;
import dev.bobbin.protocol.AttemptView;
import dev.bobbin.protocol.Done;
import dev.bobbin.protocol.HeldContainer;
import dev.bobbin.protocol.MasterAddress;
import dev.bobbin.protocol.Placed;
import dev.bobbin.queue.Queue;
import dev.bobbin.queue.Queues;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.text.ParseException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException;
import org.apache.hadoop.yarn.exceptions.ContainerNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.util.Times;
import org.jspecify.annotations.Nullable;

/** Reads and changes applications on behalf of a user. */
public final class Apps {

  private final Actors actors;
  private final SchedulerClient scheduler;
  private final Authorizer authorizer;
  private final AppTable table;
  private final Publisher publisher;
  private final ManagerSettings settings;
  private final AuditLog audit;

  public Apps(
      Actors actors,
      SchedulerClient scheduler,
      Authorizer authorizer,
      AppTable table,
      Publisher publisher,
      ManagerSettings settings,
      AuditLog audit) {
    this.audit = audit;
    this.actors = actors;
    this.scheduler = scheduler;
    this.authorizer = authorizer;
    this.table = table;
    this.publisher = publisher;
    this.settings = settings;
  }

  public AppView find(AppId id) throws YarnException, IOException {
    return actors.app(id);
  }

  public AppStatus status(AppView app, int maxWaits) throws YarnException, IOException {
    List<AttemptView> attempts = attempts(app);
    Optional<AttemptView> current =
        attempts.stream()
            .filter(attempt -> attempt.report().id().equals(app.currentAttempt()))
            .findFirst();
    // An ended application's containers may take a moment to stop, but they are no longer its own.
    Optional<AttemptView> active =
        current.filter(attempt -> app.outcome() == null && attempt.report().outcome() == null);
    return new AppStatus(
        app,
        current.map(AttemptView::report).orElse(null),
        app.outcome() != null ? 1 : active.map(AttemptView::progress).orElse(0f),
        active.map(AttemptView::containerCount).orElse(0),
        active.map(AttemptView::used).orElse(Resources.NONE),
        attempts.stream()
            .map(attempt -> attempt.report().usage())
            .reduce(app.earlier().usage(), Usage::plus),
        app.outcome() == null
            ? scheduler.standing(app.currentAttempt(), maxWaits)
            : Standings.Standing.NONE);
  }

  /** The applications that wait on each other, from this one on. Empty if they do not. */
  public List<AppId> cycleThrough(AppStatus status) {
    return WaitCycle.through(
        status.app().id(),
        id -> {
          try {
            Standings.Standing standing =
                id.equals(status.app().id())
                    ? status.standing()
                    : scheduler.standing(find(id).currentAttempt(), 1);
            return standing.waits().stream()
                .flatMap(wait -> wait.behind().stream())
                .distinct()
                .toList();
          } catch (YarnException | IOException unknown) {
            // No cycle is claimed without every step of it.
            return List.of();
          }
        });
  }

  /** Whether an application belongs in a list, where the table cannot say. */
  public interface Test {
    boolean passes(AppView app) throws YarnException, IOException;
  }

  /**
   * Newest first, from the table and the manager's view of the scheduler. No application's actor is
   * asked.
   */
  public List<AppStatus> list(AppFilter filter, long limit, @Nullable Test test)
      throws YarnException, IOException {
    catchUp();
    List<AppView> apps = new ArrayList<>();
    for (AppView app :
        Refusals.storing(
            () ->
                table.list(
                    filter,
                    settings.maxListed(),
                    test == null ? Math.max(0, limit) : Long.MAX_VALUE))) {
      if (apps.size() < limit && (test == null || test.passes(app))) {
        apps.add(app);
      }
    }
    return statuses(apps);
  }

  /** For a filter: the queues that these names can mean, with all below them. */
  public Set<String> queuePaths(Set<String> names) throws YarnException, IOException {
    Set<String> paths = new HashSet<>(names);
    if (!names.isEmpty()) {
      Queues all = scheduler.queues(scheduler.queueLoads());
      names.forEach(name -> paths.addAll(all.pathsUnder(name)));
    }
    return paths;
  }

  public AttemptView attempt(AppView app, AttemptId id, boolean withContainers)
      throws YarnException, IOException {
    if (id.number() < 1 || id.number() > app.attemptCount()) {
      throw new ApplicationAttemptNotFoundException("Attempt %s does not exist.".formatted(id));
    }
    Optional<AttemptReport> settled = app.reportOf(id).filter(AttemptReport::settled);
    return settled.isPresent()
        ? AttemptView.bare(settled.get(), 1)
        : actors.ask(to(id), new DescribeAttempt(withContainers), AttemptView.class);
  }

  /** A container that has not ended. A later attempt may have inherited it. */
  public HeldContainer container(AppView app, ContainerId id) throws YarnException, IOException {
    for (AttemptReport attempt : app.attempts()) {
      for (HeldContainer held : attempt(app, attempt.id(), true).containers()) {
        if (Convert.yarn(held.id()).equals(id)) {
          return held;
        }
      }
    }
    throw new ContainerNotFoundException("Container %s is not running.".formatted(id));
  }

  /** Every node that has had one of its containers, with how many have run to an end there. */
  public Map<NodeId, Integer> nodes(AppView app) throws YarnException, IOException {
    List<AttemptReport> reports = new ArrayList<>();
    for (AttemptReport report : app.attempts()) {
      reports.add(attempt(app, report.id(), true).report());
    }
    return app.earlier().nodesWith(reports);
  }

  /** The recent attempts that have reported. */
  private List<AttemptView> attempts(AppView app) throws YarnException, IOException {
    List<AttemptView> views = new ArrayList<>();
    for (AttemptReport report : app.attempts()) {
      views.add(attempt(app, report.id(), false));
    }
    return views;
  }

  public void kill(String user, AppId id, String reason) throws YarnException, IOException {
    String diagnostics =
        "Application %s was killed by user %s. %s"
            .formatted(id, user, Diagnostics.bounded(reason))
            .strip();
    audit.run(
        user, "kill", id, reason, () -> actors.ask(to(id), new Kill(diagnostics), Done.class));
  }

  public void failAttempt(String user, AttemptId id) throws YarnException, IOException {
    audit.run(
        user,
        "fail-attempt",
        id,
        "",
        () -> {
          attempt(find(id.app()), id, false);
          actors.ask(
              to(id),
              new FailAttempt("Attempt %s was failed by user %s.".formatted(id, user)),
              Done.class);
        });
  }

  public void move(String user, AppId id, String queue) throws YarnException, IOException {
    audit.run(
        user,
        "move",
        id,
        queue,
        () -> {
          Placed placed =
              scheduler.checkMove(
                  authorizer.caller(user), find(id).currentAttempt(), queue.strip());
          actors.ask(to(id), new MoveTo(placed.placement().queue()), Done.class);
        });
  }

  /** Gives the priority that now applies. */
  public int setPriority(String user, AppId id, int priority) throws YarnException, IOException {
    int allowed = Math.max(0, Math.min(priority, settings.policy().maxPriority()));
    audit.run(
        user,
        "set-priority",
        id,
        allowed,
        () -> {
          Queue queue = queueOf(find(id));
          Caller caller = authorizer.caller(user);
          if (!queue.policy().allows(caller, allowed)) {
            throw Refusals.toException(queue.refusalOfPriority(caller, allowed));
          }
          actors.ask(to(id), new SetPriority(allowed), Done.class);
        });
    return allowed;
  }

  /** Gives the deadline that now applies: the queue's maximum lifetime caps it. */
  public long setDeadline(String user, AppId id, String time) throws YarnException, IOException {
    long deadline;
    try {
      deadline = Times.parseISO8601ToLocalTimeInMillis(time);
    } catch (ParseException | DateTimeException e) {
      throw new YarnException(
          "\"%s\" is not a time such as 2030-01-31T12:00:00.000+0000.".formatted(time));
    }
    if (deadline < System.currentTimeMillis()) {
      throw new YarnException("The new end of the lifetime, %s, is in the past.".formatted(time));
    }
    return audit.call(
        user,
        "set-lifetime",
        id,
        Instant.ofEpochMilli(deadline),
        () -> {
          AppView app = find(id);
          long maxMs = queueOf(app).limits().maxLifetimeMs();
          long allowed = maxMs > 0 ? Math.min(deadline, app.submittedAt() + maxMs) : deadline;
          actors.ask(to(id), new SetDeadline(allowed), Done.class);
          return allowed;
        });
  }

  /** One page of all applications, newest first, below a number. */
  public List<AppStatus> page(AppFilter filter, String search, int below, int limit)
      throws YarnException, IOException {
    catchUp();
    return statuses(Refusals.storing(() -> table.page(filter, search, below, limit)));
  }

  /** Where a running master says that its pages are. */
  public static Optional<URI> masterPages(AppView app) {
    return trackingUrl(app, AppPhase.RUNNING);
  }

  /** Where a master that unregistered said that its job's history would be. */
  public static Optional<URI> historyPages(AppView app) {
    return trackingUrl(app, AppPhase.FINISHED);
  }

  private static Optional<URI> trackingUrl(AppView app, AppPhase phase) {
    String url =
        app.reportOf(app.currentAttempt())
            .map(AttemptReport::address)
            .map(MasterAddress::trackingUrl)
            .orElse("")
            .strip();
    try {
      return Optional.of(new URI(url.contains("://") ? url : "http://" + url))
          .filter(
              uri ->
                  app.phase() == phase
                      && !url.equals("N/A")
                      && uri.getHost() != null
                      && uri.getRawUserInfo() == null
                      && uri.getScheme().matches("https?"));
    } catch (URISyntaxException none) {
      return Optional.empty();
    }
  }

  /** Or, if that is gone, the nearest above it. */
  private Queue queueOf(AppView app) throws YarnException, IOException {
    List<Queue> lineage = scheduler.queues().lineage(app.placement().queue());
    return lineage.get(lineage.size() - 1);
  }

  /**
   * Stores what this manager knows, for a reader of the table. A database that takes no writes can
   * still be read.
   */
  public void catchUp() throws YarnException, IOException {
    try {
      publisher.flush();
    } catch (StandbyException behind) {
      // The list shows what was stored last.
    }
  }

  private List<AppStatus> statuses(List<AppView> apps) throws YarnException, IOException {
    Function<AttemptId, Standings.Standing> standings =
        scheduler.standings(
            apps.stream()
                .filter(app -> app.outcome() == null)
                .map(AppView::currentAttempt)
                .toList());
    long now = System.currentTimeMillis();
    return apps.stream()
        .map(
            app ->
                AppStatus.listed(
                    app,
                    app.outcome() == null
                        ? standings.apply(app.currentAttempt())
                        : Standings.Standing.NONE,
                    now))
        .toList();
  }
}
