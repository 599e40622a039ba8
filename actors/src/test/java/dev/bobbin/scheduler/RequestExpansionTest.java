package dev.bobbin.scheduler;

import static dev.bobbin.scheduler.Rows.row;
import static dev.bobbin.scheduler.Rows.strict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.demand.Ask;
import dev.bobbin.demand.Locality;
import dev.bobbin.simulation.Bench;
import dev.bobbin.simulation.HandMaster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the scheduler makes of the rows that a master sends, bare or already expanded. */
class RequestExpansionTest {
  private static final long LONG_AFTER_EVERY_WAIT = 5000;

  private final Bench bench = new Bench();
  private final HandMaster master = bench.app("default");

  @Test
  void twoHostsAreTwoContainers() {
    master.ask(row("h1", 1), row("h2", 1));
    assertThat(served()).containsExactly("h1", "h2");
  }

  @Test
  void aStarRowMakesHostsAlternatives() {
    master.ask(row("h1", 1), row("h2", 1), row("*", 1));
    assertThat(served()).containsExactly("h1");
  }

  @Test
  void aRackRowAboveItsHostsAddsTheDifference() {
    master.ask(row("h1", 2), row("/r1", 3));
    assertThat(served()).containsExactly("h1", "h1", "h2");
  }

  @Test
  void aRackRowBelowItsHostsCapsThem() {
    master.ask(row("h1", 2), row("/r1", 1));
    assertThat(served()).containsExactly("h1");
  }

  @Test
  void theStockClientsExpansionIsNotCountedTwice() {
    master.ask(row("h1", 2), row("/r1", 2), row("*", 2));
    assertThat(served()).containsExactly("h1", "h1");
  }

  @Test
  void inAnExplicitKeyALoneHostChangesThePreferenceAndNotTheDemand() {
    master.ask(row("*", 1)).ask(row("h2", 5));
    assertThat(served()).containsExactly("h2");
  }

  @Test
  void inAnExplicitKeyALoneRackChangesThePreferenceAndNotTheDemand() {
    master.ask(row("*", 2)).ask(row("/r1", 5));
    assertThat(served()).containsExactlyInAnyOrder("h1", "h2");
  }

  @Test
  void inAnExplicitKeyALoneStarChangesTheDemandAndKeepsThePreferences() {
    master.ask(row("h2", 3), row("/r1", 3), row("*", 3)).ask(row("*", 2));
    assertThat(served()).containsExactly("h2", "h2");
  }

  @Test
  void aConsumedStarIsNeverDerivedAgain() {
    master.ask(row("h1", 3), row("*", 1));
    assertThat(served()).hasSize(1);
    assertThat(master.ask(row("h1", 4)).after(LONG_AFTER_EVERY_WAIT).hosts()).hasSize(1);
  }

  @Test
  void aZeroedStarIsNeverDerivedAgain() {
    master.ask(row("h1", 3), row("*", 3)).ask(row("*", 0));
    assertThat(served()).isEmpty();
  }

  @Test
  void aRowSentTwiceCountsOnce() {
    master.ask(row("h1", 2)).ask(row("h1", 2));
    assertThat(served()).containsExactly("h1", "h1");
  }

  @Test
  void aZeroedHostTakesItsDerivedShareWithIt() {
    master.ask(row("h1", 2), row("h2", 1)).ask(row("h1", 0));
    assertThat(served()).containsExactly("h2");
  }

  @Test
  void aLaterStarMakesADerivedKeyExplicit() {
    master.ask(row("h1", 5)).ask(row("*", 2)).ask(row("h2", 7));
    assertThat(served()).containsExactly("h1", "h2");
  }

  @Test
  void theManagersRackIsDerivedWhenTheMasterNamesItDifferently() {
    master.ask(row("h4", 2), row("/their-name", 2), row("*", 2));
    bench.nodesAtOnce(Map.of("h1", 64, "h3", 8), Rows::rackOf);
    assertThat(master.after(LONG_AFTER_EVERY_WAIT).hosts()).containsExactly("h3", "h3");
  }

  @Test
  void anUnknownHostFallsBackWithoutAWait() {
    bench.node("h1", "/r1", 8);
    assertThat(master.ask(row("nowhere", 1)).hosts()).containsExactly("h1");
  }

  @Test
  void aStrictRequestWaitsForAnUnknownHost() {
    master.ask(strict("h4", 1));
    assertThat(served()).isEmpty();
    bench.node("h4", "/r2", 1);
    assertThat(master.poll().hosts()).containsExactly("h4");
  }

  @Test
  void requestIdsAreIndependentAndEchoed() {
    master.ask(
        row(1, "h1", 1, true), row(2, "h1", 2, true), row(3, "h1", 9, true), row(3, "*", 0, true));
    assertThat(served()).hasSize(3);
    assertThat(master.granted)
        .extracting(container -> container.grant().key().id())
        .containsExactly(1L, 2L, 2L);
  }

  @Test
  void aRestartKeepsEachKeysModeWhetherOrNotTheRowsAreSentAgain() {
    Ask[] resent = {row(1, "h1", 3, true), row(1, "*", 1, true)};
    master.ask(resent).ask(row(2, "h2", 2, true), row(3, "*", 0, true));
    bench.restart();
    master.ask(resent).ask(row(3, "h3", 4, true));
    assertThat(served()).containsExactly("h1", "h2", "h2");
  }

  @Test
  void aRowRewrittenWhileAGrantIsOnItsWayDoesNotGrantAgain() {
    master.ask(row("h1", 2));
    bench.node("h1", "/r1", 8);
    assertThat(master.ask(row("h1", 3)).after(LONG_AFTER_EVERY_WAIT).hosts()).hasSize(3);
  }

  @Test
  void aRequestWaitsForItsHostThenItsRackThenGoesAnywhere() {
    bench.node("h1", "/r1", 1);
    bench.node("h2", "/r1", 1);
    bench.node("h3", "/r2", 8);
    assertThat(master.ask(row("h1", 3)).after(850).hosts()).containsExactly("h1");
    assertThat(master.after(150).hosts()).containsExactly("h1", "h2");
    assertThat(master.after(750).hosts()).hasSize(2);
    assertThat(master.after(200).hosts()).containsExactly("h1", "h2", "h3");
    assertThat(master.granted)
        .extracting(container -> container.grant().locality())
        .containsExactly(Locality.HOST, Locality.RACK, Locality.ANY);
  }

  @Test
  void aRackRequestWaitsOneLevel() {
    bench.node("h1", "/r1", 1);
    bench.node("h3", "/r2", 8);
    assertThat(master.ask(row("/r1", 2)).after(850).hosts()).containsExactly("h1");
    assertThat(master.after(150).hosts()).containsExactly("h1", "h3");
  }

  @Test
  void aStrictHostIsNeverLeft() {
    master.ask(strict("h1", 20));
    assertThat(served()).hasSize(8).containsOnly("h1");
  }

  @Test
  void aStrictRackIsNeverLeft() {
    master.ask(strict("/r1", 20));
    assertThat(served()).hasSize(16).containsOnly("h1", "h2");
  }

  @Test
  void aStrictRackWithNamedHostsMeansOnlyThoseHosts() {
    master.ask(row("h1", 20), strict("/r1", 20));
    assertThat(served()).hasSize(8).containsOnly("h1");
  }

  @Test
  void aStrictStarKeepsAnExpandedRequestInItsRack() {
    master.ask(row("/r1", 20), strict("*", 20));
    assertThat(served()).hasSize(16).containsOnly("h1", "h2");
  }

  @Test
  void aStrictHostIsNotPaidForByItsRelaxedNeighbour() {
    master.ask(strict("h1", 10), row("h2", 10));
    assertThat(served()).hasSize(18).filteredOn("h1"::equals).hasSize(8);
    assertThat(master.why().count()).isEqualTo(2);
  }

  /** The nodes come after the rows. The one that nobody names has the most room. */
  private List<String> served() {
    bench.nodesAtOnce(Map.of("h1", 8, "h2", 8, "h3", 64), Rows::rackOf);
    return master.after(LONG_AFTER_EVERY_WAIT).hosts();
  }
}
