package dev.bobbin.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.UrlEscapers;
import dev.bobbin.cli.text.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;

/** Reads logs over HTTP. */
final class HttpLogs implements LogSource {
  record Listing(List<ContainerLogs> containers) {}

  private final String manager;
  private final String path;
  private final @Nullable String token;

  HttpLogs(String manager, ApplicationId app, @Nullable String token) {
    this.manager = manager;
    this.path = "/api/v1/apps/" + app + "/logs";
    this.token = token;
  }

  @Override
  public Location locate() throws IOException {
    return Json.parse(get(manager, path), Location.class);
  }

  @Override
  public List<ContainerLogs> list(String server) throws IOException {
    return Json.parse(get(server, path), Listing.class).containers();
  }

  @Override
  public byte[] read(String server, String container, String file, long start, int size)
      throws IOException {
    String name = UrlEscapers.urlFormParameterEscaper().escape(file).replace("+", "%20");
    return get(
        server,
        "/ws/v1/node/containers/"
            + container
            + "/logs/"
            + name
            + "?start="
            + start
            + "&size="
            + size);
  }

  /** The JDK's newer client takes several times as long to start. */
  private byte[] get(String server, String target) throws IOException {
    HttpURLConnection http =
        (HttpURLConnection)
            URI.create("http://" + server + target).toURL().openConnection(Proxy.NO_PROXY);
    http.setConnectTimeout(5_000);
    http.setReadTimeout(20_000);
    http.setInstanceFollowRedirects(false);
    if (token != null) {
      http.setRequestProperty("Authorization", "Bearer " + token);
    }
    boolean ok = http.getResponseCode() == HttpURLConnection.HTTP_OK;
    try (InputStream stream = ok ? http.getInputStream() : http.getErrorStream()) {
      byte[] body = stream == null ? new byte[0] : stream.readAllBytes();
      if (!ok) {
        throw new IOException("HTTP " + http.getResponseCode() + " " + new String(body, UTF_8));
      }
      return body;
    }
  }
}
