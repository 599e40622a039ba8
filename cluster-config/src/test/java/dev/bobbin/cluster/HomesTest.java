package dev.bobbin.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.AppId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HomesTest {
  @Test
  void anApplicationsActorsShareAShard() {
    AppId app = new AppId(1_700_000_000_000L, 4711);
    assertThat(Homes.shardOf(app.attempt(3)))
        .isEqualTo(Homes.shardOf(app))
        .isNotEqualTo(Homes.shardOf(new AppId(app.cluster(), 4712)));
  }

  @Test
  void onlyTheShardsOfAManagerThatLeavesMove() {
    List<String> homes = new ArrayList<>();
    for (int shard = 0; shard < Homes.SHARDS; shard++) {
      String before = Homes.homeOf("" + shard, List.of("a:1", "b:1", "c:1"), name -> name);
      assertThat(Homes.homeOf("" + shard, List.of("b:1", "a:1"), name -> name))
          .isIn(before.equals("c:1") ? List.of("a:1", "b:1") : List.of(before));
      homes.add(before);
    }
    assertThat(Stream.of("a:1", "b:1", "c:1").map(name -> Collections.frequency(homes, name)))
        .allMatch(count -> count >= 12);
  }
}
