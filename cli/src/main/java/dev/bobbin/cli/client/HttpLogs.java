package dev.bobbin.cli.client;

import dev.bobbin.cli.text.Json;
import dev.bobbin.wire.HttpCall;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;

/** Reads logs over HTTP. */
final class HttpLogs implements LogSource {
  record Listing(List<ContainerLogs> containers) {}

  private final List<String> managers;
  private final String path;
  private final @Nullable String token;

  HttpLogs(List<String> managers, ApplicationId app, @Nullable String token) {
    this.managers = managers;
    this.path = "/api/v1/apps/" + app + "/logs";
    this.token = token;
  }

  @Override
  public Location locate() throws IOException {
    return Json.parse(get(managers, path), Location.class);
  }

  @Override
  public List<ContainerLogs> list(String server) throws IOException {
    return Json.parse(get(List.of(server), path), Listing.class).containers();
  }

  @Override
  public byte[] read(String server, String container, String file, long start, int size)
      throws IOException {
    return get(
        List.of(server),
        "/ws/v1/node/containers/%s/logs/%s?start=%d&size=%d"
            .formatted(container, HttpCall.escape(file), start, size));
  }

  private byte[] get(List<String> servers, String target) throws IOException {
    HttpCall.Answer answer = HttpCall.of("GET", target, token).sendToAny(servers);
    if (!answer.isOk()) {
      throw new IOException("HTTP " + answer.status + " " + answer.text());
    }
    return answer.body;
  }
}
