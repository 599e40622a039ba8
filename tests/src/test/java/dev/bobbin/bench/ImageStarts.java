package dev.bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import dev.bobbin.harness.Cluster;
import dev.bobbin.harness.Registry;
import dev.bobbin.harness.Result;
import dev.bobbin.settings.WorkerKeys;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** From a task's grant to its first command, with and without an image that is in the cache. */
record ImageStarts(Path directory, Figures figures) {
  private static final int JOBS = 9;
  private static final int TASKS = 4;

  void measure() throws Exception {
    try (Cluster cluster = new Cluster(Files.createTempDirectory(directory, "images"))) {
      Registry registry = new Registry(cluster, "");
      String image = registry.push(Registry.build(cluster, "plain"), "plain:1", "");
      cluster
          .set(WorkerKeys.RUNTIMES.key(), "default,runc")
          .set(WorkerKeys.REGISTRIES.key(), registry.address())
          .up();
      starts(cluster, List.of("--image", image));
      for (int job = 0; job < JOBS; job++) {
        for (List<String> options : List.of(List.<String>of(), List.of("--image", image))) {
          List<Double> times = starts(cluster, options);
          for (int task = 0; task < TASKS; task++) {
            figures.add(
                "Start of %s, %s an image, ms"
                    .formatted(
                        task == 0 ? "a job's first task" : "a later task",
                        options.isEmpty() ? "without" : "in"),
                Contender.BOBBIN,
                times.get(task));
          }
        }
      }
    }
  }

  /** The tasks are so large that they take turns. */
  private static List<Double> starts(Cluster cluster, List<String> options) throws Exception {
    List<String> words =
        new ArrayList<>(List.of("run", "-n", String.valueOf(TASKS), "--memory", "12g"));
    words.addAll(options);
    words.addAll(List.of("bash", "-c", "echo at ${EPOCHREALTIME/[.,]/}"));
    Result run = cluster.bobbin(words.toArray(String[]::new)).assertSuccess();
    String app =
        Pattern.compile("application_\\w+")
            .matcher(run.err())
            .results()
            .findFirst()
            .orElseThrow()
            .group();
    JsonNode tasks = cluster.bobbin("status", app, "--json").json().get("tasks");
    return IntStream.range(0, TASKS)
        .mapToObj(
            task ->
                Long.parseLong(run.lines().get(task).replaceFirst(".* ", "")) / 1000.0
                    - tasks.get(task).get("startedAt").asLong())
        .toList();
  }
}
