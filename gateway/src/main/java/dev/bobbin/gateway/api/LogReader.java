package dev.bobbin.gateway.api;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.ByteStreams;
import dev.bobbin.gateway.service.logs.LogPlace;
import dev.bobbin.gateway.service.logs.LogSearch;
import dev.bobbin.model.AppId;
import dev.bobbin.model.NodeInfo;
import dev.bobbin.settings.Causes;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.Transport;
import dev.bobbin.wire.logs.AggregateFile;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.LogRange;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;

/** Reads logs from where they are. A ticket for the caller goes to workers, which check it. */
record LogReader(Transport transport, String ticket) {
  private static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  LogSearch.Answer list(NodeInfo worker, AppId app) {
    String server = worker.httpAddress();
    try {
      HttpCall.Answer answer = get(server, "/api/v1/apps/%s/logs".formatted(app)).whole();
      if (!answer.isOk()) {
        throw new IOException("HTTP " + answer.status + " " + answer.text());
      }
      ContainerLogs.Listing listing = JSON.readValue(answer.body, ContainerLogs.Listing.class);
      return new LogSearch.Answer(worker.id(), server, listing.containers(), listing.failure());
    } catch (IOException e) {
      return new LogSearch.Answer(worker.id(), server, List.of(), Causes.describe(e));
    }
  }

  Map<String, List<Integer>> ports(NodeInfo worker, AppId app) {
    try {
      HttpCall.Answer answer =
          get(worker.httpAddress(), "/api/v1/apps/%s/ports".formatted(app)).whole();
      return answer.isOk()
          ? JSON.readValue(answer.body, new TypeReference<Map<String, List<Integer>>>() {})
          : Map.of();
    } catch (IOException silent) {
      return Map.of();
    }
  }

  /** Takes the bytes of a log. */
  interface Sink {
    void take(InputStream bytes, long length) throws IOException;
  }

  void read(LogPlace place, String container, String file, LogRange range, Sink sink)
      throws IOException {
    if (place instanceof LogPlace.OnWorker worker) {
      relay(
          worker.server(),
          "/ws/v1/node/containers/%s/logs/%s?start=%d&size=%d"
              .formatted(container, HttpCall.escape(file), range.start(), range.size()),
          sink);
    } else if (place instanceof LogPlace.InAggregate in) {
      try (FileSystem files = in.remote().open(in.owner());
          AggregateFile aggregate = in.remote().read(files, in.path())) {
        AggregateFile.Log log = aggregate.open(in.place(), container, in.file(), file);
        LogRange within = range.within(log.size());
        ByteStreams.skipFully(log.bytes(), within.start());
        sink.take(log.bytes(), within.size());
      }
    }
  }

  /** Gives the failure if nothing has gone out yet. After that, the reader sees a short reply. */
  Optional<IOException> trySend(
      Context context, LogPlace place, String container, String file, LogRange range) {
    try {
      read(place, container, file, range, (bytes, length) -> LogRange.send(context, bytes, length));
      return Optional.empty();
    } catch (IOException e) {
      if (context.res().isCommitted()) {
        return Optional.empty();
      }
      context.res().resetBuffer();
      context.res().setContentLengthLong(-1);
      return Optional.of(e);
    }
  }

  private void relay(String server, String target, Sink sink) throws IOException {
    try (HttpCall.Download download = get(server, target)) {
      if (download.status() != HttpURLConnection.HTTP_OK || download.length() < 0) {
        throw new IOException("HTTP " + download.status() + " " + download.whole().text());
      }
      sink.take(download.body(), download.length());
    }
  }

  /** The time-out is short enough for the manager to answer before its own caller gives up. */
  private HttpCall.Download get(String server, String target) throws IOException {
    return HttpCall.of("GET", target, ticket).over(transport).open(server, RpcServers.HOLD_MS);
  }
}
