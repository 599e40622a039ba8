package dev.bobbin.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class BundleTest {
  private static String export() throws IOException {
    try (InputStream in = BundleTest.class.getResourceAsStream("/failed-job.jsonl")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static List<Step> steps(String text) throws IOException {
    return new BundleFixture(
            new Bundle("bug.jsonl", since -> new ByteArrayInputStream(text.getBytes(UTF_8))))
        .steps();
  }

  @Test
  void anExportSavedOnWindowsReadsTheSame() throws IOException {
    assertThat(steps("\uFEFF\r\n" + export().replace("\n", " \r\n\r\n")))
        .isEqualTo(steps(export()));
  }

  @Test
  void aFileThatIsNotAWholeExportIsRefusedWithTheCause() throws IOException {
    String export = export();
    assertThatThrownBy(() -> steps(""))
        .hasMessageContaining(
            "bug.jsonl is not a whole replay bundle: it does not start with a replay header");
    assertThatThrownBy(() -> steps("[".repeat(100_000))).hasMessageContaining("bug.jsonl");
    assertThatThrownBy(() -> steps(export.replace("{\"end\":true}", "")))
        .hasMessageContaining("it is cut short");
    assertThatThrownBy(() -> steps(export.substring(0, export.length() / 2)))
        .hasMessageContaining("bug.jsonl");
    assertThatThrownBy(() -> steps(export.replace("\"bobbinReplay\":1", "\"bobbinReplay\":2")))
        .hasMessageContaining("newer Bobbin");
  }

  @Test
  void aDamagedOrMissingEventIsReportedWithItsPlaceAndTheRestIsTold() throws IOException {
    List<Step> damaged = steps(export().replaceFirst("attempt/Synced", "attempt/Nonsense"));
    assertThat(damaged).hasSameSizeAs(steps(export()));
    assertThat(damaged)
        .filteredOn(step -> !step.problem().isEmpty())
        .singleElement()
        .satisfies(
            step ->
                assertThat(step.problem())
                    .contains("RMAppAttempt|", "event 2: the event is damaged"));
    assertThat(damaged)
        .filteredOn(step -> step.event().equals("AppEnded"))
        .extracting(Step::after)
        .containsExactly("FINISHED");
    assertThat(steps(export().replaceFirst(".*attempt/Synced.*", "")))
        .anySatisfy(step -> assertThat(step.problem()).contains("events 2 to 2 are missing"));
  }
}
