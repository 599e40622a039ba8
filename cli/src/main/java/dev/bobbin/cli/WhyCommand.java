package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.client.LocalLogEnds;
import dev.bobbin.cli.text.Json;
import dev.bobbin.cli.text.Printable;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.gateway.api.AppReplies.WaitRow;
import dev.bobbin.gateway.api.AppReplies.Why;
import dev.bobbin.gateway.service.apps.AppStatus;
import dev.bobbin.history.ClusterMoment;
import dev.bobbin.history.LogEnds;
import dev.bobbin.history.Review;
import dev.bobbin.history.Reviewer;
import dev.bobbin.history.Viewer;
import dev.bobbin.history.WaitCycle;
import dev.bobbin.model.AppId;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.protocol.AppView;
import dev.bobbin.settings.DataDir;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "why",
    description =
        "Say why an application waits, where its time went, why it failed, and what it wasted.")
final class WhyCommand implements Callable<Integer> {
  private static final int LABEL_WIDTH = 9;
  private static final int MAX_LINES = 4;

  @Parameters(paramLabel = "APP", description = "The application's id.")
  private @Nullable ApplicationId id;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Mixin private HistorySource source = new HistorySource();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Optional<DatabaseAddress> address = source.databaseUnlessServed();
    if (address.isPresent()) {
      try (Database database = address.get().openReadOnly()) {
        offline(
            database,
            source.named().isPresent() ? Optional.empty() : source.cluster.ownDataDirectory());
      }
    } else {
      try (Connection connection = source.cluster.connect(new Screen())) {
        String target = "/api/v1/apps/" + id;
        print(
            connection.api("GET", target + "/why", Why.class),
            connection.api("GET", target + "/review", Review.class));
      }
    }
    return 0;
  }

  /** Without a scheduler to ask, a wait has the reason that was journaled last. */
  private void offline(Database database, Optional<DataDir> data) throws IOException {
    AppTable apps = HistorySource.applications(database);
    AppView app =
        apps.find(AppId.parse(String.valueOf(id)))
            .orElseThrow(() -> HistorySource.noHistory(database, String.valueOf(id)));
    long now = System.currentTimeMillis();
    Function<AppId, Optional<ClusterMoment.Presence>> presence =
        other -> apps.find(other).flatMap(view -> ClusterMoment.presence(database, view, now));
    List<AppId> cycle =
        WaitCycle.through(
            app.id(),
            other -> presence.apply(other).map(ClusterMoment.Presence::behind).orElse(List.of()));
    String summary =
        app.outcome() != null
            ? AppStatus.ending(app.outcome())
            : !cycle.isEmpty()
                ? WaitCycle.describe(cycle)
                : presence
                    .apply(app.id())
                    .filter(own -> own.wanted() > 0)
                    .map(own -> "By its journal, it waits: " + own.cause())
                    .orElse("By its journal, it has all that it has asked for.");
    print(
        new Why(
            app.id().toString(),
            app.phase().name(),
            app.placement().queue(),
            summary,
            0,
            List.of(),
            cycle),
        new Reviewer(database, apps, Viewer.EVERYTHING)
            .review(app, data.<LogEnds>map(LocalLogEnds::new).orElse(LogEnds.NONE), now));
  }

  private void print(Why why, Review review) throws IOException {
    System.out.print(
        json
            ? Json.format(Json.object(why).set("review", Json.object(review)))
            : Printable.lines(text(why) + "\n\n" + text(review)));
  }

  private static String text(Review review) {
    StringBuilder text = new StringBuilder();
    BiConsumer<String, Stream<String>> section =
        (label, lines) -> {
          String body = lines.collect(Collectors.joining("\n")).indent(LABEL_WIDTH);
          text.append(body.isEmpty() ? "" : label + body.substring(label.length()));
        };
    section.accept("Failure", Stream.ofNullable(review.failure()).map(Review.Failure::text));
    section.accept("Time", Stream.of(review.times().text()));
    section.accept("Waits", review.waits().stream().limit(MAX_LINES).map(Review.Delay::text));
    section.accept("Use", review.use().stream().limit(MAX_LINES).map(Review.Fit::text));
    section.accept("Change", Stream.ofNullable(review.change()).map(Review.Change::text));
    section.accept("Damage", review.problems().stream());
    return text.toString();
  }

  private static String text(Why why) {
    StringBuilder text =
        new StringBuilder(
            "%s is %s in queue %s. %s"
                .formatted(why.application(), why.state(), why.queue(), why.summary()));
    for (WaitRow wait : why.waits()) {
      String request =
          wait.master()
              ? ""
              : ", priority %s, request %s".formatted(wait.priority(), wait.allocationRequestId());
      text.append(
          "\n\nWaiting for %s%s\n  Why:  %s\n  Next: %s"
              .formatted(wait.what(), request, wait.cause(), wait.remedy()));
    }
    int more = why.unmetRequests() - why.waits().size();
    return more > 0 ? text + "\n\n%d more requests wait.".formatted(more) : text.toString();
  }
}
