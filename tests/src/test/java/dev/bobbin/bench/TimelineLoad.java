package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.bobbin.harness.Cluster;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.worker.container.UsageSample;
import dev.bobbin.worker.tracker.Samples;
import dev.bobbin.worker.tracker.UsagePublisher;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;

/**
 * Synchronous timeline writes of new entities, each with an event and a metric. Stock needs HBase.
 */
record TimelineLoad(Path directory, Figures figures) {
  private static final int WRITERS = 4;
  private static final Duration WINDOW = Duration.ofSeconds(10);
  private static final String ENTITY =
      """
      {"identifier": {"type": "TASK", "id": "%d"}, "createdtime": 1, "info": {"host": "h1"},
       "events": [{"id": "STARTED", "timestamp": 1}], "metrics": [{"id": "BYTES", "values": {"1": 7}}]}""";

  void measure() throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory)) {
      servers.startManager();
      AMRMTokenIdentifier master =
          (AMRMTokenIdentifier)
              new Applications(servers.client())
                  .unmanaged(1, List.of("default"))
                  .get(0)
                  .decodeIdentifier();
      String web = servers.conf.get(Endpoint.WEB.key());
      ApplicationId app = master.getApplicationAttemptId().getApplicationId();
      AtomicLong ids = new AtomicLong();
      Cluster.patiently().until(() -> write(web, app, 1, ids).isOk());
      entitiesPerSecond(web, app, 1, ids);
      figures.add(
          "Timeline writes/s, one entity each",
          Contender.BOBBIN,
          entitiesPerSecond(web, app, 1, ids));
      figures.add(
          "Timeline entities/s, 100 to a write",
          Contender.BOBBIN,
          entitiesPerSecond(web, app, 100, ids));
    }
  }

  /** A day of ten containers' samples, in the writes that their worker would make. */
  void measureSamples() throws Exception {
    try (Servers servers = new Servers(Contender.BOBBIN, directory)) {
      servers.startManager();
      ApplicationAttemptId attempt =
          ((AMRMTokenIdentifier)
                  new Applications(servers.client())
                      .unmanaged(1, List.of("default"))
                      .get(0)
                      .decodeIdentifier())
              .getApplicationAttemptId();
      String web = servers.conf.get(Endpoint.WEB.key());
      Cluster.patiently()
          .until(() -> write(web, attempt.getApplicationId(), 1, new AtomicLong()).isOk());
      long before = servers.storedBytes();
      List<ContainerId> containers =
          IntStream.range(0, 10).mapToObj(i -> ContainerId.newContainerId(attempt, i)).toList();
      Samples samples = new Samples("");
      Random random = new Random(1);
      for (int second = 0; second < Duration.ofDays(1).toSeconds(); second++) {
        samples.add(
            new UsageSample(
                containers.get(0),
                "",
                1_700_000_000_000L + 1000L * second,
                random.nextLong(8L << 30),
                70L * second + random.nextInt(30)));
        if (samples.isDue()) {
          HttpCall.Answer answer =
              UsagePublisher.call(
                      attempt.getApplicationId(),
                      AppCollectorData.newInstance(attempt.getApplicationId(), web),
                      System.getProperty("user.name"),
                      Maps.toMap(containers, container -> samples.unsent()))
                  .sendTo(web);
          assertThat(answer.status).as(answer.text()).isEqualTo(200);
          samples.sent(samples.unsent());
        }
      }
      figures.add(
          "Usage samples of one container, kB a day",
          Contender.BOBBIN,
          (servers.storedBytes() - before) / 1000.0 / containers.size());
    }
  }

  private static double entitiesPerSecond(String web, ApplicationId app, int batch, AtomicLong ids)
      throws Exception {
    long before = ids.get();
    long start = System.nanoTime();
    Callable<Void> writer =
        () -> {
          while (System.nanoTime() - start < WINDOW.toNanos()) {
            HttpCall.Answer answer = write(web, app, batch, ids);
            assertThat(answer.status).as(answer.text()).isEqualTo(200);
          }
          return null;
        };
    Applications.inThreads(WRITERS, writer);
    return (ids.get() - before) * 1e9 / (System.nanoTime() - start);
  }

  private static HttpCall.Answer write(String web, ApplicationId app, int batch, AtomicLong ids)
      throws IOException {
    String body =
        Stream.generate(() -> ENTITY.formatted(ids.incrementAndGet()))
            .limit(batch)
            .collect(Collectors.joining(",", "{\"entities\": [", "]}"));
    return new HttpCall(
            "PUT",
            "/ws/v2/timeline/entities?async=false&appid=" + app,
            Map.of("Content-Type", "application/json"),
            body)
        .sendTo(web);
  }
}
