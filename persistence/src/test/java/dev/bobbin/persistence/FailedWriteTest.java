package dev.bobbin.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailedWriteTest {
  @Test
  void writesStayWholeAfterSqliteHasEndedATransactionItself(@TempDir Path directory) {
    try (Database database = Database.sqlite(directory.resolve("test.db"))) {
      database.write(sql -> sql.update("CREATE TABLE trial (n INTEGER PRIMARY KEY)"));

      // OR ROLLBACK ends the transaction, as a full disk does.
      for (String insert : List.of("INSERT OR ROLLBACK", "INSERT")) {
        Sql.Work<Integer> twice =
            sql ->
                sql.update("INSERT INTO trial VALUES (1)")
                    + sql.update(insert + " INTO trial VALUES (1)");
        assertThatThrownBy(() -> database.write(twice)).hasMessageContaining("PRIMARY KEY");
      }
      database.write(sql -> sql.update("INSERT INTO trial VALUES (2)"));

      List<Integer> stored =
          database.read(sql -> sql.query("SELECT n FROM trial", row -> row.getInt(1)));
      assertThat(stored).containsExactly(2);
    }
  }
}
