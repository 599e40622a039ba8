package dev.bobbin.gateway.logs;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bobbin.model.AppId;
import dev.bobbin.wire.HttpCall;
import dev.bobbin.wire.RpcServers;
import dev.bobbin.wire.Transport;
import dev.bobbin.wire.logs.AggregateFile;
import dev.bobbin.wire.logs.ContainerLogs;
import dev.bobbin.wire.logs.LogRange;
import dev.bobbin.wire.logs.RemoteLogs;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.HttpURLConnection;
import org.apache.hadoop.fs.FileSystem;

/**
 * Where a container's logs can be read. A ticket for the caller goes to workers, which check it.
 */
sealed interface LogPlace {
  void send(Context context, String ticket, String file, LogRange range) throws IOException;

  /** On a worker's disk. */
  record OnWorker(Transport transport, String server, String container) implements LogPlace {
    private static final ObjectMapper JSON =
        new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    /** Short enough for the manager to answer before its own caller gives up. */
    private static final int TIMEOUT_MS = RpcServers.HOLD_MS;

    static ContainerLogs.Listing list(Transport transport, String server, AppId app, String token)
        throws IOException {
      HttpCall.Answer answer =
          HttpCall.of("GET", "/api/v1/apps/%s/logs".formatted(app), token)
              .over(transport)
              .open(server, TIMEOUT_MS)
              .whole();
      if (!answer.isOk()) {
        throw new IOException("HTTP " + answer.status + " " + answer.text());
      }
      return JSON.readValue(answer.body, ContainerLogs.Listing.class);
    }

    @Override
    public void send(Context context, String ticket, String file, LogRange range)
        throws IOException {
      String target =
          "/ws/v1/node/containers/%s/logs/%s?start=%d&size=%d"
              .formatted(container, HttpCall.escape(file), range.start(), range.size());
      try (HttpCall.Download download =
          HttpCall.of("GET", target, ticket).over(transport).open(server, TIMEOUT_MS)) {
        if (download.status() != HttpURLConnection.HTTP_OK || download.length() < 0) {
          throw new IOException("HTTP " + download.status() + " " + download.whole().text());
        }
        LogRange.send(context, download.body(), download.length());
      }
    }
  }

  /** In a node's aggregate, at a place in its index. */
  record InAggregate(
      RemoteLogs remote, String owner, org.apache.hadoop.fs.Path path, int place, String container)
      implements LogPlace {
    @Override
    public void send(Context context, String ticket, String file, LogRange range)
        throws IOException {
      try (FileSystem files = remote.open(owner);
          AggregateFile aggregate = new AggregateFile(files, path)) {
        aggregate.send(context, place, container, file, range);
      }
    }
  }
}
