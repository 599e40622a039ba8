package dev.bobbin.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A process that a test started. Its output goes to files, so it never blocks on a pipe. */
public final class Child {
  private final ProcessBuilder builder;
  private final Path out;
  private final Path err;
  private final Process process;

  Child(ProcessBuilder builder, Path outputDirectory) throws IOException {
    this.builder = builder;
    out = Files.createTempFile(outputDirectory, "out-", ".txt");
    err = Files.createTempFile(outputDirectory, "err-", ".txt");
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    process.getOutputStream().close();
  }

  ProcessBuilder builder() {
    return builder;
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public String out() {
    return read(out);
  }

  public String err() {
    return read(err);
  }

  /** Waits for a server's {@code ready} line. */
  public Child awaitReady() {
    return awaitOutput("a ready line", () -> out().startsWith("ready"));
  }

  /** Waits until stdout or stderr holds the text. */
  public Child awaitOutput(String text) {
    return awaitOutput(text, () -> out().contains(text) || err().contains(text));
  }

  /** Waits until the condition holds. Fails as soon as the process has ended without that. */
  public Child awaitOutput(String what, BooleanSupplier printed) {
    try {
      Cluster.patiently().until(() -> printed.getAsBoolean() || !isAlive());
    } catch (org.awaitility.core.ConditionTimeoutException e) {
      throw new AssertionError("Timed out waiting for %s from %s".formatted(what, this), e);
    }
    assertThat(printed.getAsBoolean()).as("%s from %s", what, this).isTrue();
    return this;
  }

  /** Waits for the process to end. */
  public Result finish() throws InterruptedException {
    assertThat(process.waitFor(Cluster.PATIENCE.toSeconds(), TimeUnit.SECONDS))
        .as("the end of %s", this)
        .isTrue();
    return new Result(process.exitValue(), out(), err());
  }

  /** {@code kill -9}, of this process alone. */
  public Result kill() throws InterruptedException {
    process.destroyForcibly();
    return finish();
  }

  /** SIGTERM. */
  public Result stop() throws InterruptedException {
    process.destroy();
    return finish();
  }

  /** Sends a signal, such as INT or STOP. */
  public void signal(String name) throws IOException, InterruptedException {
    Process kill = new ProcessBuilder("bash", "-c", "kill -%s %d".formatted(name, pid())).start();
    assertThat(kill.waitFor()).isZero();
  }

  @Override
  public String toString() {
    return "%s%n--- stdout%n%s--- stderr%n%s"
        .formatted(builder.command(), out(), err())
        .replaceAll("(BOBBIN_TOKEN=)\\S+", "$1(hidden)");
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
