package dev.bobbin.history;

import dev.bobbin.attempt.AttemptEvent;
import dev.bobbin.attempt.AttemptState;
import dev.bobbin.demand.Request;
import dev.bobbin.model.AppId;
import dev.bobbin.model.Resources;
import dev.bobbin.persistence.AppTable;
import dev.bobbin.persistence.Database;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.AppView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Who held what, and who waited, at one moment.
 *
 * @param apps those that held most first
 * @param hidden how many more there were, which the reader may not view
 * @param partial the retention has removed some applications of that time
 */
public record ClusterMoment(long at, List<Presence> apps, int hidden, boolean partial) {
  /**
   * One application.
   *
   * @param nodes how many containers it had on each
   * @param wanted how many more containers it had asked for, of {@code pending} in all
   * @param reason empty if it did not wait
   */
  public record Presence(
      AppId id,
      String name,
      String user,
      String queue,
      int containers,
      Map<String, Long> held,
      Map<String, Integer> nodes,
      long wanted,
      Map<String, Long> pending,
      long waitingSince,
      String reason,
      String cause,
      List<AppId> behind) {}

  public static ClusterMoment of(Database database, AppTable table, Viewer viewer, long at) {
    List<Presence> apps = new ArrayList<>();
    int hidden = 0;
    for (Iterator<AppView> each = table.during(at, at).iterator(); each.hasNext(); ) {
      AppView app = each.next();
      Optional<Presence> presence = presence(database, app, at);
      if (presence.isPresent() && viewer.mayView(app)) {
        apps.add(presence.get());
      } else if (presence.isPresent()) {
        hidden++;
      }
    }
    apps.sort(Comparator.comparingLong(app -> -app.held().getOrDefault(Resources.MEMORY, 0L)));
    return new ClusterMoment(at, apps, hidden, at <= database.read(UsageTotals::horizon));
  }

  /** Empty if it was over by then. */
  public static Optional<Presence> presence(Database database, AppView app, long at) {
    List<Life> held = new ArrayList<>();
    List<String> queues = new ArrayList<>(List.of(app.submission().placement().queue()));
    Walk.End end =
        Walk.quickly(
            database,
            app,
            at,
            new Walk.Listener() {
              @Override
              public void life(Life life) {
                if (life.exit() == null) {
                  held.add(life);
                }
              }

              @Override
              public void event(AttemptEvent event, long time, AttemptState after) {
                if (event instanceof AttemptEvent.AttemptMoved moved) {
                  queues.set(0, moved.placement().queue());
                }
              }
            });
    if (held.isEmpty() && app.outcome() != null && app.outcome().at() <= at) {
      return Optional.empty();
    }
    Collection<Request> requests = end.attempt().requests().values();
    long wanted = requests.stream().mapToLong(Request::demand).sum();
    AttemptEvent.WaitChanged why = wanted == 0 ? null : end.why();
    return Optional.of(
        new Presence(
            app.id(),
            app.submission().name(),
            app.submission().user(),
            queues.get(0),
            held.size(),
            Resources.sum(held.stream().map(Life::size)).byName(),
            held.stream()
                .collect(
                    Collectors.toMap(
                        life -> life.allocation().grant().node().toString(),
                        life -> 1,
                        Integer::sum,
                        TreeMap::new)),
            wanted,
            Resources.sum(
                    requests.stream()
                        .filter(request -> request.demand() > 0)
                        .map(request -> request.leadingRow().size().times(request.demand())))
                .byName(),
            wanted == 0 ? 0 : end.since(),
            why != null ? why.reason().name() : wanted == 0 ? "" : "NOT_RECORDED",
            why != null
                ? Wait.cause(why.limit(), why.behind())
                : wanted == 0 ? "" : "its reason was not recorded.",
            why == null ? List.of() : why.behind()));
  }
}
