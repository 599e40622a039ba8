package dev.bobbin.cli;

import static java.util.Objects.requireNonNull;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.history.SchedulerPast;
import dev.bobbin.persistence.AppFilter;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.queue.Queues;
import dev.bobbin.settings.ManagerKeys;
import java.io.IOException;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "apps", description = "List applications, newest first.")
final class AppsCommand implements Callable<Integer> {
  /**
   * The states as the table shows them. A master that unregisters is FINISHED, whatever it says of
   * its job.
   */
  enum Shown {
    ACCEPTED,
    RUNNING,
    SUCCEEDED,
    FAILED,
    KILLED,
    FINISHED;

    Stream<YarnApplicationState> stored() {
      return this == SUCCEEDED
          ? Stream.of(YarnApplicationState.FINISHED)
          : this == FAILED || this == KILLED
              ? Stream.of(YarnApplicationState.valueOf(name()), YarnApplicationState.FINISHED)
              : Stream.of(YarnApplicationState.valueOf(name()));
    }
  }

  @Option(names = "--live", description = "Leave out applications that have ended.")
  private boolean live;

  @Option(names = "--user", paramLabel = "USER", split = ",", description = "Only this user's.")
  private Set<String> users = new HashSet<>();

  @Option(
      names = "--queue",
      paramLabel = "QUEUE",
      split = ",",
      description = "Only those in or below this queue.")
  private Set<String> queues = new HashSet<>();

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      description = "Only those that are accepted, running, succeeded, failed or killed.")
  private Set<Shown> states = EnumSet.noneOf(Shown.class);

  @Option(names = "--name", paramLabel = "NAME", description = "Only those of this name.")
  private @Nullable String name;

  @Mixin private PeriodOptions period = new PeriodOptions();

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private HistorySource source = new HistorySource();

  @Override
  public Integer call() throws IOException, InterruptedException {
    EnumSet<YarnApplicationState> stored = EnumSet.noneOf(YarnApplicationState.class);
    states.stream().flatMap(Shown::stored).forEach(stored::add);
    if (live && states.isEmpty()) {
      stored.addAll(
          EnumSet.complementOf(
              EnumSet.of(
                  YarnApplicationState.FINISHED,
                  YarnApplicationState.FAILED,
                  YarnApplicationState.KILLED)));
    }
    Optional<DatabaseAddress> database = source.named();
    List<AppSummary> apps =
        (database.isPresent() ? read(database.get(), stored) : ask(stored))
            .stream()
                .filter(app -> !live || app.finishTime() == 0)
                .filter(
                    app ->
                        states.isEmpty()
                            || states.stream()
                                .anyMatch(
                                    state ->
                                        state.name().equals(app.outcome())
                                            || state.name().equals(app.state().name())))
                .toList();
    System.out.print(json ? Json.format(apps) : table(apps));
    return 0;
  }

  private List<AppSummary> ask(EnumSet<YarnApplicationState> stored)
      throws IOException, InterruptedException {
    GetApplicationsRequest request = GetApplicationsRequest.newInstance(stored);
    request.setUsers(users);
    request.setQueues(queues);
    request.setStartRange(period.since(0), period.until());
    Optional.ofNullable(name).ifPresent(request::setName);
    try (Connection connection = source.cluster.connect(new Screen())) {
      return connection
          .call(manager -> manager.getApplications(request))
          .getApplicationList()
          .stream()
          .sorted(Comparator.comparing(ApplicationReport::getApplicationId).reversed())
          .map(AppSummary::of)
          .toList();
    }
  }

  private List<AppSummary> read(DatabaseAddress address, Set<YarnApplicationState> stored) {
    try (Database database = address.openReadOnly()) {
      Queues tree = requireNonNull(SchedulerPast.queues(database).lastEntry()).getValue();
      Set<String> paths = new HashSet<>(queues);
      queues.forEach(queue -> paths.addAll(tree.pathsUnder(queue)));
      AppFilter filter =
          new AppFilter(
              stored.stream().map(Enum::name).collect(Collectors.toSet()),
              users,
              paths,
              Set.of(),
              Set.of(),
              name,
              period.since(0),
              period.until(),
              0,
              Long.MAX_VALUE);
      return HistorySource.applications(database)
          .list(filter, requireNonNull(ManagerKeys.MAX_LISTED.fallback()), Integer.MAX_VALUE)
          .stream()
          .map(AppSummary::of)
          .toList();
    }
  }

  private static String table(List<AppSummary> apps) {
    Table table = new Table();
    table.row("ID", "STATE", "PROGRESS", "USER", "QUEUE", "TYPE", "STARTED", "TIME", "NAME");
    for (AppSummary app : apps) {
      table.row(
          app.id(),
          app.outcome(),
          Units.percent(app.progress()),
          app.user(),
          app.queue(),
          app.type(),
          Units.time(app.startTime()),
          Units.duration(app.elapsed()),
          app.name());
    }
    return table.format();
  }
}
