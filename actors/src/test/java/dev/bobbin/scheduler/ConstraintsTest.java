package dev.bobbin.scheduler;

import static dev.bobbin.simulation.Bench.gb;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Constraint;
import dev.bobbin.demand.Constraint.Whose;
import dev.bobbin.demand.Placing;
import dev.bobbin.demand.Terms;
import dev.bobbin.model.NodeId;
import dev.bobbin.protocol.Address;
import dev.bobbin.protocol.NodeCommand;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConstraintsTest {
  private final Bench bench = new Bench();

  @BeforeEach
  void fourNodesInTwoRacks() {
    List.of(1, 2, 3, 4).forEach(i -> bench.node("h" + i, "/r" + (i + 1) / 2, 8));
  }

  @Test
  void antiAffinityAndCardinalityBoundWhatANodeOrARackGets() {
    HandMaster apart =
        bench.app("default").want(6, gb(1), counting("web", "web", Whose.SELF, false, 0, 0));
    assertThat(apart.hosts()).containsExactlyInAnyOrder("h1", "h2", "h3", "h4");
    assertThat(apart.why().cause())
        .startsWith("it needs none tagged web on its node, and no node meets that now.");
    assertThat(apart.last.tags().values()).allMatch(List.of("web")::equals);
    assertThat(apart.finish(1).holds()).isEqualTo(4);

    assertThat(
            bench
                .app("default")
                .want(9, gb(1), counting("web", "web", Whose.SELF, true, 0, 2))
                .holds())
        .isEqualTo(6);
    assertThat(
            bench
                .app("default")
                .want(1, gb(1), counting("x", "web", Whose.OTHERS, false, 0, 0))
                .holds())
        .isZero();
  }

  @Test
  void affinityWaitsForItsTagAndThenFollowsIt() {
    HandMaster app =
        bench
            .app("default")
            .want(2, gb(1), counting("cache", "db", Whose.SELF, false, 1, Integer.MAX_VALUE));
    assertThat(app.holds()).isZero();

    assertThat(app.want(1, gb(1), new Placing(List.of("db"), null)).hosts())
        .hasSize(3)
        .containsOnly(app.hosts().get(0));
  }

  @Test
  void attributesChooseNodesAndLastThroughARestart() {
    bench.ask(
        Address.to(NodeId.parse("h3:1")),
        new NodeCommand.SetAttributes(Map.of("rm.yarn.io/disk", "ssd")));
    bench.restart();

    assertThat(
            bench
                .app("default")
                .want(
                    2,
                    gb(1),
                    new Placing(
                        List.of(), Constraint.attribute("rm.yarn.io/disk", true, List.of("ssd"))))
                .hosts())
        .containsExactly("h3", "h3");
    assertThat(
            bench
                .app("default")
                .want(
                    20,
                    gb(1),
                    new Placing(
                        List.of(), Constraint.attribute("rm.yarn.io/disk", false, List.of("ssd"))))
                .hosts())
        .hasSize(20)
        .doesNotContain("h3");
    assertThat(bench.app("default", new Terms(false, 0, true)).want(1, gb(1)).why().cause())
        .contains("a worker that runs images");
  }

  @Test
  void packedContainersFillOneNodeBeforeTheNextAndASpreadGangNeedsItsNodes() {
    assertThat(
            Set.copyOf(
                bench
                    .app("default")
                    .want(10, gb(1), new Placing(List.of(Placing.PACK_TAG), null))
                    .hosts()))
        .hasSize(2);

    HandMaster spread =
        bench
            .app("default", new Terms(true, 0, false))
            .want(5, gb(1), counting("rank", "rank", Whose.SELF, false, 0, 0));
    bench.pass(1000);
    assertThat(spread.app().outcome().diagnostics())
        .contains("could hold only 4", "under its constraints");
  }

  private static Placing counting(
      String own, String counted, Whose whose, boolean perRack, int min, int max) {
    return new Placing(
        List.of(own), Constraint.count(List.of(counted), whose, "", perRack, min, max));
  }
}
