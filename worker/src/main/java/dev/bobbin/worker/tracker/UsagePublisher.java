package dev.bobbin.worker.tracker;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.Transport;
import dev.bobbin.worker.container.ContainerView;
import dev.bobbin.worker.container.UsageSample;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerStatusPBImpl;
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

  private record Write(
      ApplicationId app,
      AppCollectorData collector,
      String user,
      Map<ContainerId, List<Samples.Point>> points) {}

  private final Map<ContainerId, Samples> containers = new HashMap<>();
  private final Map<ApplicationId, AppCollectorData> collectors = new HashMap<>();
  private final Set<ApplicationId> ended = new HashSet<>();
  private final Transport transport;

  public UsagePublisher(Transport transport) {
    this.transport = transport;
  }

  /** Takes one sample of every live container. */
  public synchronized void add(List<UsageSample> samples) {
    containers.values().forEach(own -> own.missed++);
    samples.forEach(
        sample ->
            containers
                .computeIfAbsent(sample.container(), unused -> new Samples(sample.user()))
                .add(sample));
    containers.values().removeIf(Samples::isStale);
    // An application that has just ended still takes its last samples.
    Set<ApplicationId> sampled =
        containers.keySet().stream().map(UsagePublisher::appOf).collect(Collectors.toSet());
    collectors.keySet().removeIf(app -> ended.contains(app) && !sampled.contains(app));
    ended.retainAll(collectors.keySet());
  }

  /** A heartbeat brings each collector once, and again when it changes. */
  synchronized void learn(Map<ApplicationId, AppCollectorData> stamped, List<ApplicationId> over) {
    stamped.forEach(
        (app, data) ->
            collectors.merge(
                app,
                data,
                (known, offered) ->
                    AppCollectorData.happensBefore(known, offered) ? offered : known));
    ended.removeAll(stamped.keySet());
    ended.addAll(over);
  }

  /** The order to clean up after any other may have been lost with the last registration. */
  synchronized void keepOnly(List<ApplicationId> present) {
    ended.addAll(Sets.difference(collectors.keySet(), Set.copyOf(present)));
  }

  synchronized ContainerStatus summarize(ContainerView container) {
    ContainerStatus status = container.heartbeatStatus();
    return status.getState() != ContainerState.COMPLETE
        ? status
        : new ContainerStatusPBImpl(
            containers
                .getOrDefault(status.getContainerId(), new Samples(""))
                .summarize(((ContainerStatusPBImpl) status).getProto(), container.localizingMs()));
  }

  public void send() {
    for (Write write : due()) {
      try {
        if (call(write.app(), write.collector(), write.user(), write.points())
                .over(transport)
                .sendTo(write.collector().getCollectorAddr())
                .status
            < 500) {
          sent(write);
        }
      } catch (IOException e) {
        LOG.debug(
            "The collector of {} does not answer. A heartbeat will bring its new address.",
            write.app(),
            e);
      }
    }
  }

  /** The request that stores these samples. */
  public static HttpCall call(
      ApplicationId app,
      AppCollectorData collector,
      String user,
      Map<ContainerId, List<Samples.Point>> points)
      throws IOException {
    ObjectNode body = JSON.createObjectNode();
    ArrayNode entities = body.putArray("entities");
    points.forEach(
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
          for (Samples.Point point : own) {
            memory.put(String.valueOf(point.at()), point.residentBytes());
            if (point.cpuPercent() >= 0) {
              cpu.put(String.valueOf(point.at()), point.cpuPercent());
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
            .formatted(app, HttpCall.escape(user));
    return new HttpCall("PUT", target, headers, JSON.writeValueAsString(body));
  }

  /** One write for each application. */
  private synchronized Collection<Write> due() {
    Map<ApplicationId, Write> writes = new HashMap<>();
    containers.forEach(
        (container, own) -> {
          AppCollectorData collector = collectors.get(appOf(container));
          if (collector != null && own.isDue()) {
            writes
                .computeIfAbsent(
                    appOf(container), app -> new Write(app, collector, own.user, new HashMap<>()))
                .points()
                .put(container, own.unsent());
          }
        });
    return writes.values();
  }

  private synchronized void sent(Write write) {
    write
        .points()
        .forEach(
            (container, points) ->
                Optional.ofNullable(containers.get(container)).ifPresent(own -> own.sent(points)));
  }

  private static ApplicationId appOf(ContainerId container) {
    return container.getApplicationAttemptId().getApplicationId();
  }
}
