package dev.bobbin.worker.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Setting;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.WorkerKeys;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.StringUtils;

/** An operator's script. As in YARN, only a line starting ERROR or a time-out means ill health. */
public record HealthScript(List<String> command, Duration interval, Duration timeout) {
  private static final int MAX_OUTPUT_BYTES = 1 << 20;
  private static final int MAX_REPORT_CHARS = 1000;

  public static List<HealthScript> configured(Settings settings) {
    Duration interval = settings.get(WorkerKeys.SCRIPTS_INTERVAL);
    Duration timeout = settings.get(WorkerKeys.SCRIPTS_TIMEOUT);
    List<HealthScript> scripts = new ArrayList<>();
    for (String name : settings.get(WorkerKeys.SCRIPTS)) {
      Setting<String> key = WorkerKeys.SCRIPT_PATH.named(name);
      Optional<String> path = settings.find(key);
      if (path.isPresent()) {
        if (!Files.isExecutable(Path.of(path.get()))) {
          throw settings.invalid(key, "an executable file");
        }
        List<String> command = new ArrayList<>(List.of(path.get()));
        command.addAll(settings.get(WorkerKeys.SCRIPT_ARGUMENTS.named(name)));
        scripts.add(
            new HealthScript(
                command,
                settings.find(WorkerKeys.SCRIPT_INTERVAL.named(name)).orElse(interval),
                settings.find(WorkerKeys.SCRIPT_TIMEOUT.named(name)).orElse(timeout)));
      }
    }
    return scripts;
  }

  /** The script's complaint, if it has one. */
  Optional<String> run() {
    try {
      Process process =
          new ProcessBuilder(command)
              .redirectInput(new File("/dev/null"))
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      try {
        FutureTask<byte[]> output =
            new FutureTask<>(() -> process.getInputStream().readNBytes(MAX_OUTPUT_BYTES));
        Thread reader = new Thread(output, "health-script-output");
        reader.setDaemon(true);
        reader.start();
        return new String(output.get(timeout.toMillis(), TimeUnit.MILLISECONDS), UTF_8)
            .lines()
            .filter(line -> line.startsWith("ERROR"))
            .findFirst()
            .map(line -> StringUtils.abbreviate(line, MAX_REPORT_CHARS));
      } finally {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.toHandle().destroyForcibly();
      }
    } catch (TimeoutException e) {
      return Optional.of(
          "The health script %s did not end within %d ms."
              .formatted(command.get(0), timeout.toMillis()));
    } catch (IOException | ExecutionException e) {
      return Optional.of(
          "Cannot run the health script %s: %s".formatted(command.get(0), Causes.describe(e)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }
}
