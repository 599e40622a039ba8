package dev.bobbin.cli.master;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.wire.TaskNotes.Earlier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RanksTest {
  private final List<String> notes = new ArrayList<>();
  private long now;
  private final Ranks ranks = new Ranks(3, 1, notes::add, () -> now);

  @Test
  void aPartOfTheGangIsNotKept() {
    assertThat(ranks.assign(List.of("a", "b"))).isEmpty();
    assertThat(ranks.wanted()).isEqualTo(3);
  }

  @Test
  void oneFailureStopsAllAndUsesOneRetryOnceAllHaveGone() {
    ranks.assign(List.of("a", "b", "c"));
    ranks.ended("a", 0, "");
    ranks.ended("b", 1, "");
    assertThat(ranks.takeUnwanted()).containsExactly("c");
    now += 1000;
    assertThat(ranks.wanted()).isZero();
    ranks.ended("c", 1, "");

    assertThat(ranks.assign(List.of("d", "e", "f")))
        .containsExactly(Map.entry("d", 0), Map.entry("e", 1), Map.entry("f", 2));
    ranks.ended("d", 0, "");
    ranks.ended("e", 0, "");
    assertThat(ranks.allEnded()).isFalse();
    ranks.ended("f", 2, "");
    assertThat(ranks.allEnded()).isTrue();
    assertThat(ranks.summary()).isEqualTo("The gang of 3 failed.\nRank 2 (f) exited with code 2.");
  }

  @Test
  void aLaterMasterKeepsAWholeGang() {
    ranks.resume(
        List.of(
            new Earlier(0, 1, 0, true, ""),
            new Earlier(1, 1, 0, false, "b"),
            new Earlier(2, 1, 0, false, "c")),
        Set.of("b", "c"));
    assertThat(ranks.takeUnwanted()).isEmpty();
    ranks.ended("b", 0, "");
    ranks.ended("c", 0, "");
    assertThat(ranks.allSucceeded()).isTrue();
  }

  @Test
  void aLaterMasterStartsABrokenGangAgainAndCountsItsRoundOnce() {
    ranks.resume(
        List.of(
            new Earlier(0, 1, 1, false, ""),
            new Earlier(1, 1, 1, false, ""),
            new Earlier(2, 1, 0, false, "c")),
        Set.of("c"));
    assertThat(ranks.takeUnwanted()).containsExactly("c");
    ranks.ended("c", -100, "");
    assertThat(ranks.wanted()).isEqualTo(3);
  }

  @Test
  void localRanksCountWithinAHost() {
    assertThat(new Rendezvous(List.of("a", "b", "b")).variables(2, "7"))
        .isEqualTo(
            Map.of(
                "RANK",
                "2",
                "WORLD_SIZE",
                "3",
                "LOCAL_RANK",
                "1",
                "LOCAL_WORLD_SIZE",
                "2",
                "MASTER_ADDR",
                "a",
                "MASTER_PORT",
                "7",
                "BOBBIN_HOSTS",
                "a,b,b"));
  }
}
