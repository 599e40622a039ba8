package dev.bobbin.whatif;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.base.Throwables;
import dev.bobbin.engine.State;
import dev.bobbin.persistence.Database;
import dev.bobbin.persistence.DatabaseAddress;
import dev.bobbin.persistence.StorageException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs a what-if in a process of its own, with its own heap and at the lowest priority, so that it
 * takes nothing from a manager on the same machine. The process ends with whoever started it.
 */
public final class WhatIfProcess {
  /** For questions and lines, here and over HTTP. */
  public static final ObjectMapper JSON =
      State.visibleTo(JsonMapper.builder()).enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private static final int HEAP_GB = 2;
  private static final int OUT_OF_MEMORY = 3;
  private static final long PROGRESS_MS = 200;

  /** One line of its output. The last has a {@code forecast} or an {@code error}. */
  public record Line(
      String step, double share, @Nullable Forecast forecast, @Nullable String error) {
    public boolean isLast() {
      return forecast != null || error != null;
    }
  }

  /** Takes each line. If it throws, the process is ended. */
  public interface Reader {
    void take(Line line) throws IOException;
  }

  private record Order(DatabaseAddress database, Question question) {}

  private WhatIfProcess() {}

  public static void run(DatabaseAddress database, Question question, Reader reader)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(
                "nice",
                "-n",
                "19",
                System.getProperty("java.home") + "/bin/java",
                "-Xmx" + HEAP_GB + "g",
                "-Xmn384m",
                "-XX:+UseParallelGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-cp",
                System.getProperty("java.class.path"),
                WhatIfProcess.class.getName())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (OutputStream in = process.getOutputStream();
        BufferedReader out = process.inputReader(UTF_8)) {
      in.write((JSON.writeValueAsString(new Order(database, question)) + "\n").getBytes(UTF_8));
      in.flush();
      for (String text = out.readLine(); text != null; text = out.readLine()) {
        Line line = JSON.readValue(text, Line.class);
        reader.take(line);
        if (line.isLast()) {
          return;
        }
      }
      int status = process.waitFor();
      reader.take(
          new Line(
              "",
              0,
              null,
              status == OUT_OF_MEMORY
                  ? "The work of this period does not fit in %d GB. Choose a shorter one."
                      .formatted(HEAP_GB)
                  : "The simulation ended with status %d.".formatted(status)));
    } finally {
      process.destroy();
    }
  }

  public static void main(String[] arguments) throws IOException {
    PrintStream out = System.out;
    // Libraries log there.
    System.setOut(System.err);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Order order = JSON.readValue(in.readLine(), Order.class);
    AtomicReference<Line> progress =
        new AtomicReference<>(new Line("Opening the history", 0, null, null));
    CompletableFuture<Line> last =
        CompletableFuture.supplyAsync(
            () -> answer(order, progress), task -> new Thread(task).start());
    // A line that cannot be written shows that nobody reads any more.
    while (!out.checkError()) {
      Line line =
          last.copy().completeOnTimeout(progress.get(), PROGRESS_MS, TimeUnit.MILLISECONDS).join();
      out.println(JSON.writeValueAsString(line));
      if (line.isLast()) {
        break;
      }
    }
    System.exit(0);
  }

  private static Line answer(Order order, AtomicReference<Line> progress) {
    try (Database database = order.database().openReadOnly()) {
      return new Line(
          "",
          1,
          new WhatIf(
                  database,
                  order.question(),
                  System.currentTimeMillis(),
                  (step, share) -> progress.set(new Line(step, share, null, null)))
              .answer(),
          null);
    } catch (IllegalArgumentException | StorageException e) {
      return new Line(
          "",
          0,
          null,
          String.valueOf(
              Throwables.getRootCause(e) instanceof IllegalArgumentException root
                  ? root.getMessage()
                  : e.getMessage()));
    } catch (RuntimeException | AssertionError e) {
      return new Line("", 0, null, "The simulation failed: " + Throwables.getRootCause(e));
    }
  }
}
