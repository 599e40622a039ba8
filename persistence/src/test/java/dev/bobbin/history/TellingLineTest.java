package dev.bobbin.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class TellingLineTest {
  private static final String NOISE = "25/01/01 INFO Context: started\n".repeat(300);

  @Test
  void pythonsExceptionInStdoutBeatsJavasWordThatItFailed() {
    assertThat(
            TellingLine.in(
                Map.of(
                    "stderr",
                    NOISE
                        + "ERROR Client: org.apache.spark.SparkUserAppException: User application exited with 1\n",
                    "stdout",
                    "loading\r\nTraceback (most recent call last):\r\n  File \"job.py\", line 3\r\n    read()\r\npyspark.errors.AnalysisException: Path does not exist: /in\r\n"),
                ""))
        .contains(
            new TellingLine(
                "stdout", "pyspark.errors.AnalysisException: Path does not exist: /in"));
  }

  @Test
  void ofAJavaTraceItIsTheRootCause() {
    String trace =
        "ERROR Master: java.lang.RuntimeException: stage 1\n\tat A.b(A.java:1)\nCaused by: java.io.IOException: No space left\n\tat C.d(C.java:2)\n";
    assertThat(TellingLine.in(Map.of("syslog", NOISE + trace + NOISE), "").orElseThrow().text())
        .isEqualTo("java.io.IOException: No space left");
    assertThat(
            TellingLine.in(
                    Map.of(
                        "stdout",
                        "Traceback (most recent call last):\n  File \"a.py\"\npy4j.protocol.Py4JJavaError: An error occurred\n"
                            + trace),
                    "")
                .orElseThrow()
                .text())
        .isEqualTo("java.io.IOException: No space left");
  }

  @Test
  void otherwiseItIsTheLastComplaintOrTheLastLine() {
    assertThat(
            TellingLine.in(
                    Map.of("stderr", "\u001b[31mcat: x: No such file\u001b[0m\ncleaning up\n"), "")
                .orElseThrow()
                .text())
        .isEqualTo("cat: x: No such file");
    assertThat(
            TellingLine.in(
                    Map.of(),
                    "Container exited with a non-zero exit code 3.\nThe end of stderr:\nbad row 7")
                .orElseThrow())
        .isEqualTo(new TellingLine("", "bad row 7"));
    assertThat(
            TellingLine.in(Map.of("stdout", ""), "Container exited with a non-zero exit code 3."))
        .isEmpty();
  }
}
