package dev.bobbin.worker.logs;

import com.google.common.io.ByteStreams;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.HttpServers;
import dev.bobbin.worker.container.Containers;
import dev.bobbin.worker.store.FileTrees;
import dev.bobbin.worker.store.Outcome;
import dev.bobbin.worker.store.StoredContainer;
import io.javalin.Javalin;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.jspecify.annotations.Nullable;

/** Serves containers' logs, always as plain text. */
public final class LogServer implements AutoCloseable {
  private static final String TEXT = "text/plain; charset=utf-8";

  record LogFile(String name, long size) {}

  record ContainerLogs(
      String id,
      boolean master,
      boolean ended,
      @Nullable Integer exitCode,
      String diagnostics,
      List<LogFile> files) {}

  private final Containers containers;
  private final LogAccess access;
  private final Javalin server;

  public LogServer(Settings settings, Containers containers) {
    this.containers = containers;
    access = new LogAccess(settings);
    server =
        HttpServers.start(
            settings,
            Endpoint.WORKER_WEB,
            routes -> {
              routes.before(access::requireTokenOrTrust);
              routes.get("/api/v1/apps/{app}/logs", this::listApplication);
              routes.get("/ws/v1/node/containers/{id}/logs/{file}", this::sendFile);
              routes.get("/node/containerlogs/{id}/{user}", this::listContainer);
              routes.get("/node/containerlogs/{id}/{user}/{file}", this::sendFile);
            });
  }

  @Override
  public void close() {
    server.stop();
  }

  private void listApplication(Context context) throws IOException {
    ApplicationId app =
        parse(context.pathParam("app"), "an application id", ApplicationId::fromString);
    access.require(context, app);
    List<ContainerLogs> all = new ArrayList<>();
    // The sizes are read after the state, so those of an ended container are final.
    for (StoredContainer container : containers.findAll(app)) {
      Outcome outcome = container.outcome();
      all.add(
          new ContainerLogs(
              container.id(),
              container.master(),
              outcome != null,
              outcome == null ? null : outcome.exitCode(),
              outcome == null ? "" : outcome.diagnostics(),
              files(container)));
    }
    context.json(Map.of("containers", all));
  }

  private void listContainer(Context context) throws IOException {
    context
        .contentType(TEXT)
        .result(
            files(container(context)).stream()
                .map(file -> file.name() + "\t" + file.size() + " bytes\n")
                .collect(Collectors.joining()));
  }

  /** A negative start counts from the end, and so does a negative size, as in YARN. */
  private void sendFile(Context context) throws IOException {
    StoredContainer container = container(context);
    String name = context.pathParam("file");
    List<LogFile> files = files(container);
    long length =
        files.stream()
            .filter(file -> file.name().equals(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new NotFoundResponse(
                        "%s has no log \"%s\". It has: %s."
                            .formatted(
                                container.id(),
                                name,
                                files.stream()
                                    .map(LogFile::name)
                                    .collect(Collectors.joining(", ")))))
            .size();
    long size = number(context, "size", Long.MAX_VALUE);
    long start = number(context, "start", Math.min(size, 0));
    long from = start < 0 ? Math.max(0, length + start) : Math.min(start, length);
    SeekableByteChannel file =
        Files.newByteChannel(Path.of(container.logDir(), name), LinkOption.NOFOLLOW_LINKS)
            .position(from);
    context
        .contentType(TEXT)
        .result(
            ByteStreams.limit(
                Channels.newInputStream(file),
                size < 0 ? length - from : Math.min(size, length - from)));
  }

  private StoredContainer container(Context context) {
    ContainerId id = parse(context.pathParam("id"), "a container id", ContainerId::fromString);
    access.require(context, id.getApplicationAttemptId().getApplicationId());
    return containers
        .find(id)
        .orElseThrow(() -> new NotFoundResponse("This worker has no logs of %s.".formatted(id)));
  }

  /** Regular files only: a link could lead to what the worker may read and the viewer may not. */
  private static List<LogFile> files(StoredContainer container) throws IOException {
    Path directory = Path.of(container.logDir());
    if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
      return List.of();
    }
    return FileTrees.list(directory).stream()
        .filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
        .map(file -> new LogFile(file.getFileName().toString(), file.toFile().length()))
        .toList();
  }

  private static long number(Context context, String name, long fallback) {
    String text = context.queryParam(name);
    return text == null
        ? fallback
        : parse(text, "a number of bytes, as " + name + " must be", Long::valueOf);
  }

  private static <T> T parse(String text, String expected, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse("\"%s\" is not %s.".formatted(text, expected));
    }
  }
}
