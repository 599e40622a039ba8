package dev.bobbin.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;

/** How a process ended, and what it printed. */
public record Result(int exitCode, String out, String err) {
  /** Fails, showing the output, unless the exit code is 0. */
  public Result assertSuccess() {
    assertThat(exitCode).as("exit code of %s", this).isZero();
    return this;
  }

  /** Fails unless the exit code is not 0 and stderr has these words and no stack trace. */
  public Result assertFailure(String... words) {
    assertThat(exitCode).as("exit code of %s", this).isNotZero();
    assertThat(err).isNotBlank().doesNotContain("\tat ");
    List.of(words).forEach(assertThat(err)::contains);
    return this;
  }

  @Override
  public String toString() {
    return "exit code %d%n--- stdout%n%s--- stderr%n%s"
        .formatted(exitCode, out, err)
        .replaceAll("(BOBBIN_TOKEN=)\\S+", "$1(hidden)");
  }

  public List<String> lines() {
    return out.lines().toList();
  }

  public JsonNode json() throws IOException {
    return new ObjectMapper().readTree(assertSuccess().out);
  }
}
