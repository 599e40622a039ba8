package dev.bobbin.worker;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * A worker in a process of its own, which a test can kill. Arguments: directory, then key=value.
 */
public final class WorkerMain {
  private WorkerMain() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> keys = new HashMap<>();
    Arrays.stream(arguments)
        .skip(1)
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> keys.put(pair[0], pair[1]));
    try (Worker worker = Rig.startWorker(Path.of(arguments[0]), keys)) {
      System.out.println(worker.stopped().toCompletableFuture().get(2, TimeUnit.MINUTES));
    } finally {
      System.exit(1);
    }
  }
}
