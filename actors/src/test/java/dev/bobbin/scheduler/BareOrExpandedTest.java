package dev.bobbin.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Allocation;
import dev.bobbin.demand.Ask;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/**
 * A master that sends only hosts or racks is served like one that expands them as the Java client
 * does.
 */
class BareOrExpandedTest {
  private static final List<String> HOSTS = List.of("h1", "h2", "h3", "h4", "nowhere");

  enum Kind {
    ASK,
    CANCEL,
    FINISH,
    WAIT
  }

  /**
   * Requests of one id share their kind of place and their strictness, as the Java client demands.
   */
  record Step(Kind kind, int requestId, String host, int amount) {
    String place() {
      return namesRacks(requestId) ? Rows.rackOf(host) : host;
    }
  }

  @Property(tries = 200, seed = "5255")
  void bothFormsGetTheSameContainersAtTheSameLocality(@ForAll("histories") List<Step> steps) {
    HandMaster bare = master();
    HandMaster expanded = master();
    Map<Integer, Map<String, Integer>> wanted = new TreeMap<>();
    for (Step step : steps) {
      Map<String, Integer> counts =
          wanted.computeIfAbsent(step.requestId(), id -> new LinkedHashMap<>());
      int seen = bare.granted.size();
      switch (step.kind()) {
        case ASK -> counts.merge(step.place(), step.amount(), Integer::sum);
        case CANCEL ->
            counts.computeIfPresent(
                step.place(), (place, count) -> Math.max(0, count - step.amount()));
        case FINISH -> Stream.of(bare, expanded).forEach(master -> master.finish(step.amount()));
        case WAIT ->
            Stream.of(bare, expanded).forEach(master -> master.after(step.amount() * 400L));
      }
      do {
        for (Allocation container : bare.granted.subList(seen, bare.granted.size())) {
          wanted
              .get((int) container.grant().key().id())
              .merge(container.grant().row(), -1, Integer::sum);
        }
        seen = bare.granted.size();
        bare.ask(rows(wanted, false));
        expanded.ask(rows(wanted, true));
        assertThat(outcome(expanded)).isEqualTo(outcome(bare));
      } while (seen < bare.granted.size());
    }
  }

  @Provide
  Arbitrary<List<Step>> histories() {
    return Combinators.combine(
            Arbitraries.of(Kind.ASK, Kind.ASK, Kind.CANCEL, Kind.FINISH, Kind.WAIT),
            Arbitraries.integers().between(0, 4),
            Arbitraries.of(HOSTS),
            Arbitraries.integers().between(1, 3))
        .as(Step::new)
        .list()
        .ofMaxSize(30);
  }

  private static boolean namesRacks(int requestId) {
    return requestId == 2 || requestId == 4;
  }

  private static Ask[] rows(Map<Integer, Map<String, Integer>> wanted, boolean expand) {
    List<Ask> rows = new ArrayList<>();
    wanted.forEach(
        (id, counts) -> {
          boolean relaxed = id < 3;
          counts.forEach((place, count) -> rows.add(Rows.row(id, place, count, relaxed || expand)));
          if (expand && !namesRacks(id)) {
            Map<String, Integer> racks = new TreeMap<>();
            counts.forEach((host, count) -> racks.merge(Rows.rackOf(host), count, Integer::sum));
            racks.forEach((rack, count) -> rows.add(Rows.row(id, rack, count, relaxed)));
          }
          if (expand && !counts.isEmpty()) {
            rows.add(
                Rows.row(id, Ask.ANY, counts.values().stream().reduce(0, Integer::sum), relaxed));
          }
        });
    return rows.toArray(Ask[]::new);
  }

  private static List<String> outcome(HandMaster master) {
    return master.granted.stream()
        .map(Allocation::grant)
        .map(grant -> grant.key().id() + " " + grant.locality() + " " + grant.host())
        .sorted()
        .toList();
  }

  private static HandMaster master() {
    Bench bench = new Bench();
    bench.node("h1", "/r1", 2);
    bench.node("h2", "/r1", 3);
    bench.node("h3", "/r2", 1);
    bench.node("h4", "/r2", 4);
    return bench.app("default");
  }
}
