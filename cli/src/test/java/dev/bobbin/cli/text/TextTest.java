package dev.bobbin.cli.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.model.Words;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TextTest {
  private static final String HOSTILE = "a\033[2J\r\n\u009b\u202eb";

  @Test
  void tablesSpellOutControlCodes() {
    Table table = new Table();
    table.row("ID", "NAME");
    table.row("1234", HOSTILE + " é");
    assertThat(table.format())
        .isEqualTo("ID    NAME\n1234  a\\u001b[2J\\u000d\\u000a\\u009b\\u202eb é\n");
  }

  @Test
  void messagesKeepOnlyLineFeedsAndTabs() {
    assertThat(Printable.lines("a\tb\nc\r\033")).isEqualTo("a\tb\nc\\u000d\\u001b");
  }

  @Test
  void jsonIsPlainAsciiAndLosesNothing() throws IOException {
    String json = Json.format(HOSTILE);
    assertThat(json).matches("[ -~]*\n");
    assertThat(Json.parse(json.getBytes(UTF_8), String.class)).isEqualTo(HOSTILE);
  }

  @Test
  void quantitiesAreShort() {
    assertThat(Stream.of(0L, 512L, 1536L, 2048L).map(Words::memory))
        .containsExactly("0 GB", "512 MB", "1.5 GB", "2 GB");
    assertThat(Stream.of(59L, 61L, 90_060L).map(Duration::ofSeconds).map(Units::duration))
        .containsExactly("59s", "1m01s", "25h01m");
  }
}
