package dev.bobbin.scheduler;

import static dev.bobbin.simulation.Bench.gb;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Ask;
import dev.bobbin.model.Resources;
import dev.bobbin.simulation.Bench;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeChoiceTest {
  private static final String GPU = "yarn.io/gpu";

  private final Bench bench = new Bench();

  @Test
  void ordinaryTasksSpreadAndKeepOffTheGpuMachine() {
    bench.node("gpus", "/r", size(512, 96, 8), "");
    Stream.of("a", "b", "c").forEach(host -> bench.node(host, "/r", 16));

    assertThat(bench.app("default").want(6, gb(1)).hosts())
        .containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
  }

  @Test
  void gpuTasksFillTheTightestMachineAndLeaveTheLargeOneWhole() {
    bench.node("eight", "/r", size(512, 96, 8), "");
    bench.node("two", "/r", size(64, 16, 2), "");
    bench.node("four", "/r", size(128, 32, 4), "");

    assertThat(bench.app("default").want(3, size(4, 2, 1)).hosts())
        .containsExactly("two", "two", "four");
    assertThat(bench.app("default").want(1, size(256, 64, 8)).hosts()).containsExactly("eight");
  }

  @Test
  void whereEveryMachineHasGpusOrdinaryTasksLeaveThemUsable() {
    Stream.of("a", "b").forEach(host -> bench.node(host, "/r", size(16, 16, 2), ""));

    assertThat(bench.app("default").want(12, gb(1)).holds()).isEqualTo(12);
    assertThat(bench.app("default").want(4, size(4, 4, 1)).holds()).isEqualTo(4);
  }

  @Test
  void mastersLeaveANodeForATaskOfNearlyItsSize() {
    Stream.of("a", "b").forEach(host -> bench.node(host, "/r", 8));
    IntStream.range(0, 6)
        .forEach(i -> assertThat(bench.managed("default", 1).hasMaster()).isTrue());

    assertThat(bench.app("default").want(1, gb(8)).holds()).isEqualTo(1);
  }

  @Test
  void theLargestNodesAreUsedLast() {
    bench.nodesAtOnce(
        IntStream.range(0, 40).boxed().collect(Collectors.toMap(i -> "h" + i, i -> i == 7 ? 8 : 4)),
        host -> "/r");

    assertThat(bench.app("default").want(39 * 4, gb(1)).hosts())
        .hasSize(39 * 4)
        .doesNotContain("h7");
    assertThat(bench.app("default").want(1, gb(8)).hosts()).containsExactly("h7");
  }

  @Test
  void aLargeRequestPutsAFewContainersTogether() {
    bench.nodesAtOnce(
        IntStream.range(0, 100).boxed().collect(Collectors.toMap(i -> "h" + i, i -> 64)),
        host -> "/r");

    Map<String, Long> byHost =
        bench.app("default").want(200, gb(1)).hosts().stream()
            .collect(Collectors.groupingBy(host -> host, Collectors.counting()));

    assertThat(byHost.size()).isBetween(60, 94);
    assertThat(byHost.values()).allMatch(count -> count <= 5);
  }

  private static Resources size(int memoryGb, int vcores, long gpus) {
    return new Resources(memoryGb * 1024L, vcores, Map.of(GPU, gpus));
  }

  @Test
  void tasksThatEachNameThreeHostsAreSharedOutAmongAllOfThem() {
    Map<String, Integer> hosts =
        IntStream.range(0, 30).boxed().collect(Collectors.toMap(i -> "n" + i, i -> 64));
    bench.nodesAtOnce(hosts, host -> "/default-rack");
    Ask[] rows =
        Stream.concat(
                hosts.keySet().stream().map(host -> Rows.row(host, 30)),
                Stream.of(Rows.row("/default-rack", 300), Rows.row(Ask.ANY, 300)))
            .toArray(Ask[]::new);

    List<String> granted = bench.app("default").ask(rows).hosts();

    assertThat(granted).hasSize(300);
    assertThat(hosts.keySet())
        .allSatisfy(host -> assertThat(Collections.frequency(granted, host)).isBetween(9, 11));
  }

  @Test
  void theShareOfAFullHostGoesToTheOtherNamedHostsAtOnce() {
    bench.nodesAtOnce(Map.of("h1", 1, "h2", 1, "h3", 64, "h4", 64), Rows::rackOf);

    assertThat(
            bench
                .app("default")
                .ask(Rows.row("h1", 9), Rows.row("h2", 9), Rows.row("h3", 9), Rows.row(Ask.ANY, 9))
                .hosts())
        .hasSize(9)
        .containsOnly("h1", "h2", "h3");
  }
}
