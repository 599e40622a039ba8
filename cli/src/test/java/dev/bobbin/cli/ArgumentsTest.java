package dev.bobbin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.cli.master.Job;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ArgumentsTest {
  @ParameterizedTest
  @CsvSource({
    "512,512",
    "512m,512",
    "2g,2048",
    "2G,2048",
    "2 GB,2048",
    "1.5GiB,1536",
    "1t,1048576"
  })
  void readsSizes(String text, long megabytes) {
    assertThat(Arguments.megabytes(text)).isEqualTo(megabytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "0", "-1g", "2x", "g", "1,5g", "100b", "99999999999999999999g"})
  void refusesWhatIsNotASize(String text) {
    assertThatThrownBy(() -> Arguments.megabytes(text)).hasMessageContaining('"' + text + '"');
  }

  @Test
  void everythingAfterTheProgramBelongsToIt() {
    assertThat(
            job("-n", "2", "ls", "-n", "--help", "@file", "--", "\"x\"", "", "${user.home}")
                .command())
        .containsExactly("ls", "-n", "--help", "@file", "--", "\"x\"", "", "${user.home}");
  }

  @Test
  void variablesKeepTheirValues() {
    assertThat(job("--env", "A=\"b=c\", d", "--env", "E=", "--env", "PATH", "true").environment())
        .isEqualTo(Map.of("A", "\"b=c\", d", "E", "", "PATH", System.getenv("PATH")));
  }

  @Test
  void valuesPastTheirLimitsAreRefused() {
    assertThatThrownBy(() -> job("-n", "0", "true")).hasMessageContaining("-n is 0");
    assertThatThrownBy(() -> job("-n", "100001", "true")).hasMessageContaining("to 100000");
    assertThatThrownBy(() -> job("--retries", "-1", "true"))
        .hasMessageContaining("--retries is -1");
    assertThatThrownBy(() -> job("--env", "A;b=1", "true")).hasMessageContaining("\"A;b\"");
    assertThatThrownBy(() -> job("--env", "NOT_SET_HERE", "true")).hasMessageContaining("no value");
    assertThatThrownBy(() -> job("echo", "x".repeat(120_000)))
        .hasMessageContaining("limit is 120000");
  }

  @Test
  void everyCommandTakesHelpAndVersion() {
    Set<String> commands = new TreeSet<>(Bobbin.commandLine().getSubcommands().keySet());
    commands.remove("help");
    assertThat(commands)
        .contains("run", "up")
        .allSatisfy(
            command -> {
              assertThat(printed(command, "--help")).startsWith("Usage: bobbin " + command);
              assertThat(printed(command, "--version")).startsWith("bobbin ");
            });
  }

  private static String printed(String... arguments) {
    StringWriter out = new StringWriter();
    assertThat(Bobbin.commandLine().setOut(new PrintWriter(out)).execute(arguments)).isZero();
    return out.toString();
  }

  private static Job job(String... arguments) {
    CommandLine line = Bobbin.commandLine();
    line.parseArgs(Stream.concat(Stream.of("run"), Stream.of(arguments)).toArray(String[]::new));
    return line.getSubcommands().get("run").<RunCommand>getCommand().job();
  }
}
