package dev.bobbin.cli.replay;

import dev.bobbin.cli.text.Table;
import dev.bobbin.cli.text.Units;
import dev.bobbin.history.ClusterMoment;
import dev.bobbin.model.Resources;
import dev.bobbin.model.Words;
import java.util.Comparator;
import java.util.List;

/** The cluster at a moment, as tables. */
public final class MomentText {
  private MomentText() {}

  public static String of(ClusterMoment moment) {
    List<ClusterMoment.Presence> holders =
        moment.apps().stream().filter(app -> app.containers() > 0).toList();
    List<ClusterMoment.Presence> waiters =
        moment.apps().stream()
            .filter(app -> app.wanted() > 0)
            .sorted(Comparator.comparingLong(ClusterMoment.Presence::waitingSince))
            .toList();
    StringBuilder text =
        new StringBuilder(
            "At %s, %s held %s, and %d waited.\n"
                .formatted(
                    Units.time(moment.at()),
                    Words.count(holders.size(), "application"),
                    Resources.sum(holders.stream().map(app -> Resources.byName(app.held()))),
                    waiters.size()));
    if (moment.hidden() > 0) {
      text.append("%d more are not yours to see.\n".formatted(moment.hidden()));
    }
    if (moment.partial()) {
      text.append("The retention has removed some applications of that time.\n");
    }
    Table held = new Table();
    held.row("HELD BY", "USER", "QUEUE", "CONTAINERS", "NODES", "SIZE", "NAME");
    holders.forEach(
        app ->
            held.row(
                app.id().toString(),
                app.user(),
                app.queue(),
                String.valueOf(app.containers()),
                String.valueOf(app.nodes().size()),
                Resources.byName(app.held()).toString(),
                app.name()));
    Table waits = new Table();
    waits.row("WAITING", "USER", "QUEUE", "FOR", "SIZE", "WHY");
    waiters.forEach(
        app ->
            waits.row(
                app.id().toString(),
                app.user(),
                app.queue(),
                Words.duration(moment.at() - app.waitingSince()),
                Resources.byName(app.pending()).toString(),
                app.cause()));
    return text
        + (holders.isEmpty() ? "" : "\n" + held.format())
        + (waiters.isEmpty() ? "" : "\n" + waits.format());
  }
}
