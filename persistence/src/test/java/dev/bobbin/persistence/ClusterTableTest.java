package dev.bobbin.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.AppId;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterTableTest {
  @Test
  void idsAreNeverIssuedTwiceThoughARushTakesThemInBlocks(@TempDir Path directory) {
    try (Database database = Database.sqlite(directory.resolve("db"))) {
      List<ClusterTable> managers =
          List.of(new ClusterTable(database, 1), new ClusterTable(database, 2));
      List<AppId> ids =
          new ArrayList<>(
              IntStream.range(0, 1000).mapToObj(i -> managers.get(i % 2).nextAppId()).toList());
      ids.add(new ClusterTable(database, 3).nextAppId());

      assertThat(ids).doesNotHaveDuplicates().allMatch(managers.get(0)::hasIssued);
      assertThat(ids.subList(0, 10))
          .extracting(AppId::number)
          .containsExactly(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
      assertThat(managers.get(0).hasIssued(new AppId(1, ids.get(1000).number() + 1))).isFalse();
    }
  }
}
