package dev.bobbin.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A running {@code dev.bobbin.jobs.RecordingClient}, and the history that it has printed. */
public record Recording(Child client, Path directory) {
  /** The mode is "timeline" or "work". The client gets a JVM of its own, on lib/hadoop. */
  public static Recording start(Cluster cluster, String mode)
      throws IOException, InterruptedException {
    Path directory = Files.createTempDirectory(cluster.root(), "recording");
    String classPath =
        Distribution.HADOOP_CLASS_PATH
            + ":"
            + Distribution.CHECKOUT.resolve("tests/jobs/target/jobs.jar");
    return new Recording(
        cluster.startClient(
            classPath, "dev.bobbin.jobs.RecordingClient", directory.toString(), mode),
        directory);
  }

  public String app() {
    return all("master").get(0);
  }

  /** What follows the kind, in each whole line of that kind. */
  public List<String> all(String kind) {
    String out = client.out();
    return out.substring(0, out.lastIndexOf('\n') + 1)
        .lines()
        .filter(line -> line.startsWith(kind + " "))
        .map(line -> line.substring(kind.length() + 1))
        .toList();
  }

  /** One word, counted from 0, of each line of that kind. */
  public List<String> all(String kind, int word) {
    return all(kind).stream().map(line -> line.split(" ", -1)[word]).toList();
  }

  /** Waits for this many lines of each kind, beyond those that are there now. */
  public void awaitMore(int count, String... kinds) {
    Map<String, Integer> before =
        Stream.of(kinds).collect(Collectors.toMap(kind -> kind, kind -> all(kind).size()));
    before.forEach(
        (kind, had) ->
            client.awaitOutput("more of " + kind, () -> all(kind).size() >= had + count));
  }

  public void stop() throws IOException, InterruptedException {
    Files.createFile(directory.resolve("stop"));
    client.finish().assertSuccess();
  }
}
