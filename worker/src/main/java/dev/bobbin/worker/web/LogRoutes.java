package dev.bobbin.worker.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.ContainerLogs.LogFile;
import dev.bobbin.wire.logs.LogRange;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.logs.LocalLogs;
import dev.bobbin.worker.store.StoredContainer;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.ServiceUnavailableResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.io.input.NullInputStream;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.logaggregation.ContainerLogAggregationType;
import org.apache.hadoop.yarn.logaggregation.LogToolUtils;
import org.apache.hadoop.yarn.util.Times;

/** Serves containers' ports, and their logs, which are always plain text. */
public final class LogRoutes implements Consumer<RoutesConfig> {
  static final String LINKS = "/node/containerlogs/";

  private record YarnFile(String fileName, String fileSize, String lastModifiedTime) {}

  private record YarnContainer(
      String containerId,
      String nodeId,
      String logAggregationType,
      List<YarnFile> containerLogInfo) {}

  private final Containers containers;
  private final LocalLogs files;

  public LogRoutes(Containers containers, LocalLogs files) {
    this.containers = containers;
    this.files = files;
  }

  @Override
  public void accept(RoutesConfig routes) {
    routes.get("/api/v1/apps/{app}/logs", this::listApplication);
    routes.get(
        "/api/v1/apps/{app}/ports",
        context -> context.json(containers.ports(WebPort.application(context))));
    routes.get("/ws/v1/node/containers/{id}/logs", this::listForYarn);
    routes.get(
        "/ws/v1/node/containers/{id}/logs/{file}",
        context -> {
          // Only Bobbin's own clients give a start.
          if (context.queryParam("start") == null) {
            sendForYarn(context);
          } else {
            sendFile(context);
          }
        });
    routes.get(LINKS + "{id}/{user}", this::listContainer);
    routes.get(LINKS + "{id}/{user}/{file}", this::sendFile);
  }

  private void listApplication(Context context) throws IOException {
    List<ContainerLogs> readable = new ArrayList<>();
    String failure = null;
    for (StoredContainer container : containers.findAll(WebPort.application(context))) {
      try {
        readable.add(files.describe(container));
      } catch (IOException e) {
        failure = Causes.describe(e);
      }
    }
    context.json(new ContainerLogs.Listing(readable, failure));
  }

  private void listContainer(Context context) {
    context
        .contentType("text/plain; charset=utf-8")
        .result(
            describe(container(context)).files().stream()
                .map(file -> file.name() + "\t" + file.size() + " bytes\n")
                .collect(Collectors.joining()));
  }

  private void listForYarn(Context context) throws IOException {
    StoredContainer container = container(context);
    ContainerLogs logs = describe(container);
    List<YarnFile> listed = new ArrayList<>();
    for (LogFile file : logs.files()) {
      listed.add(
          new YarnFile(
              file.name(),
              Long.toString(file.size()),
              Times.format(files.modifiedAt(container, file.name()))));
    }
    context.json(
        Map.of(
            "containerLogsInfo",
            List.of(new YarnContainer(logs.id(), logs.node(), "LOCAL", listed))));
  }

  private void sendFile(Context context) throws IOException {
    StoredContainer container = container(context);
    LogFile file = describe(container).file(context.pathParam("file"));
    LogRange range = LogRange.of(context).within(file.size());
    try (InputStream bytes = files.open(container, file.name(), range.start())) {
      LogRange.send(context, bytes, range.size());
    }
  }

  /**
   * Between the lines that {@code yarn logs} prints as they come, and by which scripts split its
   * output.
   */
  private void sendForYarn(Context context) throws IOException {
    StoredContainer container = container(context);
    ContainerLogs logs = describe(container);
    LogFile file = logs.file(context.pathParam("file"));
    LogRange range = LogRange.of(context).within(file.size());
    String modified = Times.format(files.modifiedAt(container, file.name()));
    String end = "End of LogType:" + file.name();
    String caveat =
        logs.ended()
            ? ""
            : "This log file belongs to a running container (%s) and so may not be complete."
                .formatted(logs.id());
    ByteArrayOutputStream head = new ByteArrayOutputStream();
    // With no bytes wanted, Hadoop writes only its heading, and then skips the log.
    LogToolUtils.outputContainerLog(
        logs.id(),
        logs.node(),
        file.name(),
        file.size(),
        0,
        modified,
        new NullInputStream(file.size()),
        head,
        new byte[1],
        ContainerLogAggregationType.LOCAL);
    byte[] foot =
        (end + "." + caveat + "\n" + "*".repeat(end.length() + 50) + "\n\n").getBytes(UTF_8);
    try (InputStream bytes = files.open(container, file.name(), range.start())) {
      List<InputStream> parts =
          List.of(
              new ByteArrayInputStream(head.toByteArray()),
              ByteStreams.limit(bytes, range.size()),
              new ByteArrayInputStream(foot));
      LogRange.send(
          context,
          new SequenceInputStream(Collections.enumeration(parts)),
          head.size() + range.size() + foot.length);
    }
  }

  private ContainerLogs describe(StoredContainer container) {
    try {
      return files.describe(container);
    } catch (IOException e) {
      throw new ServiceUnavailableResponse(
          "Cannot read the logs of %s: %s".formatted(container.id(), Causes.describe(e)));
    }
  }

  private StoredContainer container(Context context) {
    ContainerId id = WebPort.containerId(context);

    try {
      return containers
          .find(id)
          .orElseThrow(() -> new NotFoundResponse("This worker has no logs of %s.".formatted(id)));
    } catch (IOException e) {
      throw new ServiceUnavailableResponse(Causes.describe(e));
    }
  }
}
