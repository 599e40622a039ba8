package dev.bobbin.scheduler;

import static dev.bobbin.simulation.Bench.gb;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Locality;
import dev.bobbin.demand.RequestKey;
import dev.bobbin.model.AttemptId;
import dev.bobbin.model.Resources;
import dev.bobbin.placement.explain.Standings;
import dev.bobbin.placement.plan.Wait;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.SchedulerCommand.Explain;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Requests that name many hosts, and lines of many masters. */
class CrowdTest {
  private static final RequestKey KEY = new RequestKey(1, 0);

  private final Bench bench = new Bench();

  @Test
  void aRequestGoesToItsHostsThenTheirRacksAndThenAnywhere() {
    bench.nodesAtOnce(
        IntStream.range(0, 30).boxed().collect(Collectors.toMap(i -> "h" + i, i -> 2)),
        host -> "/r" + Integer.parseInt(host.substring(1)) / 10);
    List<Ask> rows =
        new ArrayList<>(
            List.of(Ask.anywhere(KEY, 50, gb(1)), new Ask(KEY, "/r0", "", 50, gb(1), true, null)));
    IntStream.range(0, 5)
        .forEach(i -> rows.add(new Ask(KEY, "h" + i, "/r0", 10, gb(1), true, null)));

    HandMaster master = bench.app("default").ask(rows.toArray(Ask[]::new));

    assertThat(localities(master)).isEqualTo(Map.of(Locality.HOST, 10L));
    assertThat(localities(master.after(1100)))
        .isEqualTo(Map.of(Locality.HOST, 10L, Locality.RACK, 10L));
    assertThat(localities(master.after(1100)))
        .isEqualTo(Map.of(Locality.HOST, 10L, Locality.RACK, 10L, Locality.ANY, 30L));
  }

  @Test
  void aSmallMasterPassesTheLargeOnesThatTheShareHoldsBack() {
    bench.node("a", "/r", 10);
    List<HandMaster> large = Stream.generate(() -> bench.managed("default", 4)).limit(4).toList();

    assertThat(bench.managed("default", 1).hasMaster()).isTrue();
    assertThat(large).extracting(HandMaster::hasMaster).containsExactly(true, false, false, false);
    bench.exitMaster(large.get(0).app(), 1);
    assertThat(large).extracting(HandMaster::hasMaster).containsExactly(true, true, false, false);
  }

  @Test
  void applicationsThatWaitAlikeEachGetTheirOwnPlaceInLine() {
    bench.node("a", "/r", 4);
    HandMaster holder = bench.app("default").want(4, gb(1));
    List<AttemptId> waiting =
        Stream.generate(() -> bench.managed("default", 1).id).limit(220).toList();

    Standings standings = (Standings) bench.ask(Address.SCHEDULER, new Explain(waiting, 1));

    assertThat(standings.answered()).isEqualTo(220);
    assertThat(standings.lifeMs()).isEqualTo(22);
    assertThat(standings.byAttempt().get(waiting.get(0)).waits().get(0).behind())
        .containsExactly(holder.id.app());
    assertThat(standings.byAttempt().get(waiting.get(1)).waits().get(0).behind())
        .containsExactly(waiting.get(0).app(), holder.id.app());
    assertThat(standings.byAttempt().values())
        .allMatch(standing -> standing.waits().get(0).reason() == Wait.Reason.CLUSTER_FULL);
  }

  @Test
  void theSchedulerKnowsWhatAListShows() {
    bench.node("a", "/r", 4);
    HandMaster master = bench.app("default").want(2, gb(1)).after(10_000);

    Standings.Standing standing = master.standing();

    assertThat(standing.containers()).isEqualTo(2);
    assertThat(
            standing
                .progress()
                .usageAt(standing.progress().at() + 5000, standing.used())
                .seconds()
                .get(Resources.VCORES))
        .isCloseTo(30, within(0.5));
  }

  private static Map<Locality, Long> localities(HandMaster master) {
    return master.granted.stream()
        .collect(
            Collectors.groupingBy(
                container -> container.grant().locality(), Collectors.counting()));
  }
}
