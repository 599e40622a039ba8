package dev.bobbin.worker.tracker;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.Transport;
import dev.bobbin.worker.container.UsageSample;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.server.api.records.AppCollectorData;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends containers' CPU and memory to their applications' collectors, whose addresses the
 * heartbeats bring.
 */
public final class UsagePublisher {
  private static final Logger LOG = LoggerFactory.getLogger(UsagePublisher.class);
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Samples that no collector has taken for this long are dropped, which bounds memory. */
  private static final long MAX_AGE_MS = 60_000;

  private record Point(UsageSample sample, long cpuPercent) {}

  private final Map<ApplicationId, List<Point>> unsent = new HashMap<>();
  private final Map<ApplicationId, AppCollectorData> collectors = new HashMap<>();
  private Map<ContainerId, UsageSample> previous = Map.of();

  private final Transport transport;

  public UsagePublisher(Transport transport) {
    this.transport = transport;
  }

  /** Takes one sample of every live container. */
  public synchronized void add(List<UsageSample> samples) {
    for (UsageSample sample : samples) {
      UsageSample last = previous.get(sample.container());
      long percent =
          last == null
              ? -1
              : Math.max(0, sample.cpuTicks() - last.cpuTicks())
                  * 1000
                  / Math.max(1, sample.at() - last.at());
      unsent
          .computeIfAbsent(
              sample.container().getApplicationAttemptId().getApplicationId(),
              app -> new ArrayList<>())
          .add(new Point(sample, percent));
    }
    previous = samples.stream().collect(Collectors.toMap(UsageSample::container, sample -> sample));
    long oldest = System.currentTimeMillis() - MAX_AGE_MS;
    unsent
        .values()
        .removeIf(
            points -> points.removeIf(point -> point.sample().at() < oldest) && points.isEmpty());
  }

  synchronized void learn(Map<ApplicationId, AppCollectorData> stamped) {
    stamped.forEach(
        (app, data) ->
            collectors.merge(
                app,
                data,
                (known, offered) ->
                    AppCollectorData.happensBefore(known, offered) ? offered : known));
    // An application that has just ended still takes its last samples.
    collectors.keySet().removeIf(app -> !stamped.containsKey(app) && !unsent.containsKey(app));
  }

  public void send() {
    for (Map.Entry<ApplicationId, AppCollectorData> collector : due().entrySet()) {
      List<Point> points = pointsOf(collector.getKey());
      try {
        if (!points.isEmpty()
            && write(collector.getKey(), collector.getValue(), points).status < 500) {
          sent(collector.getKey(), points);
        }
      } catch (IOException e) {
        LOG.debug(
            "The collector of {} does not answer. A heartbeat will bring its new address.",
            collector.getKey(),
            e);
      }
    }
  }

  private synchronized Map<ApplicationId, AppCollectorData> due() {
    return Map.copyOf(collectors);
  }

  private synchronized List<Point> pointsOf(ApplicationId app) {
    return List.copyOf(unsent.getOrDefault(app, List.of()));
  }

  private synchronized void sent(ApplicationId app, List<Point> points) {
    unsent.computeIfPresent(
        app, (id, all) -> all.removeAll(new HashSet<>(points)) && all.isEmpty() ? null : all);
  }

  private HttpCall.Answer write(ApplicationId app, AppCollectorData collector, List<Point> points)
      throws IOException {
    ObjectNode body = JSON.createObjectNode();
    ArrayNode entities = body.putArray("entities");
    points.stream()
        .collect(Collectors.groupingBy(point -> point.sample().container()))
        .forEach(
            (container, own) -> {
              ArrayNode metrics =
                  entities
                      .addObject()
                      .put("type", "YARN_CONTAINER")
                      .put("id", container.toString())
                      .putArray("metrics");
              ObjectNode memory =
                  metrics
                      .addObject()
                      .put("id", "MEMORY")
                      .put("realtimeAggregationOp", "SUM")
                      .putObject("values");
              ObjectNode cpu =
                  metrics
                      .addObject()
                      .put("id", "CPU")
                      .put("realtimeAggregationOp", "SUM")
                      .putObject("values");
              for (Point point : own) {
                memory.put(String.valueOf(point.sample().at()), point.sample().residentBytes());
                if (point.cpuPercent() >= 0) {
                  cpu.put(String.valueOf(point.sample().at()), point.cpuPercent());
                }
              }
            });
    Map<String, String> headers = new HashMap<>(Map.of("Content-Type", "application/json"));
    Token token = collector.getCollectorToken();
    if (token != null) {
      headers.put(
          "X-Hadoop-Delegation-Token",
          ConverterUtils.convertFromYarn(token, (Text) null).encodeToUrlString());
    }
    String target =
        "/ws/v2/timeline/entities?async=true&appid=%s&user.name=%s"
            .formatted(app, HttpCall.escape(points.get(0).sample().user()));
    return new HttpCall("PUT", target, headers, JSON.writeValueAsString(body), transport)
        .sendTo(collector.getCollectorAddr());
  }
}
