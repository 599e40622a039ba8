package dev.bobbin.bench.load;

import com.google.common.collect.ImmutableMap;
import com.google.common.math.LongMath;
import java.io.IOException;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A job to run. Each map prefers {@code replicas} hosts, and a reduce is twice a map's size. A task
 * is reported as running {@code beats} times. If it is {@code staged}, its reduces wait for its
 * maps.
 */
public record Job(
    String user,
    String queue,
    int maps,
    int reduces,
    int mapGb,
    int replicas,
    int beats,
    boolean staged) {
  public Job(String user, String queue, int maps, int reduces, int mapGb, int replicas) {
    this(user, queue, maps, reduces, mapGb, replicas, 2, false);
  }

  /** With their percentages. */
  public static final Map<String, Integer> QUEUES =
      ImmutableMap.of("etl", 40, "reports", 30, "adhoc", 20, "research", 10);

  private static final long MAP_BYTES = 128L << 20;
  private static final long REDUCE_BYTES = 1L << 30;
  private static final int MAX_REDUCES = 999;
  private static final int USERS = 50;

  /** SWIM's Facebook trace gives sizes alone, so users, queues and memory come from a seed. */
  public static List<Job> ofTrace(Path file) throws IOException {
    Random random = new Random(2010);
    List<String> queues =
        QUEUES.entrySet().stream()
            .flatMap(queue -> Collections.nCopies(queue.getValue(), queue.getKey()).stream())
            .toList();
    return Files.readAllLines(file).stream()
        .map(line -> line.split("\t", -1))
        .map(
            columns -> {
              int user = random.nextInt(USERS);
              return new Job(
                  "user" + user,
                  queues.get(user * queues.size() / USERS),
                  (int)
                      Math.max(
                          1,
                          LongMath.divide(
                              Long.parseLong(columns[3]), MAP_BYTES, RoundingMode.CEILING)),
                  (int) Math.min(MAX_REDUCES, Long.parseLong(columns[4]) / REDUCE_BYTES),
                  random.nextInt(4) == 0 ? 2 : 1,
                  3);
            })
        .toList();
  }
}
