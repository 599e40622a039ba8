package dev.bobbin.worker;

import dev.bobbin.settings.DataDir;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Runs containers for a manager. */
public final class Worker implements AutoCloseable {
  private final CompletableFuture<String> stopped = new CompletableFuture<>();

  private Worker() {}

  /** Returns once the worker is registered. */
  @SuppressWarnings("DoNotCallSuggester")
  public static Worker start(
      Settings settings, DataDir data, Path containerConfDir, Path hadoopLibDir) {
    throw new SetupException("Worker.start is not implemented.");
  }

  /** Completes with the reason if the manager orders this worker to shut down. */
  public CompletionStage<String> stopped() {
    return stopped;
  }

  @Override
  public void close() {}
}
