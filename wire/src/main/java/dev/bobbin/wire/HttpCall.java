package dev.bobbin.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.security.UserGroupInformation;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP request to a Bobbin server. The JDK's newer client takes several times as long to start.
 */
public record HttpCall(
    String method,
    String target,
    Map<String, String> headers,
    @Nullable String body,
    Transport transport) {
  private static final int CONNECT_TIMEOUT_MS = 3000;
  private static final int READ_TIMEOUT_MS = 40_000;

  /** When each manager last failed. A paused one must not cost every call its time-out. */
  private static final Map<String, Long> FAILED_AT = new ConcurrentHashMap<>();

  /** A server's answer, whatever its status. */
  public static final class Answer {
    public final int status;
    public final byte[] body;

    Answer(int status, byte[] body) {
      this.status = status;
      this.body = body;
    }

    public boolean isOk() {
      return status == HttpURLConnection.HTTP_OK;
    }

    public String text() {
      return new String(body, UTF_8).strip();
    }
  }

  /** An answer whose body has not been read yet. {@code length} is -1 if the server gave none. */
  public record Download(int status, long length, InputStream body) implements Closeable {
    public Answer whole() throws IOException {
      try (body) {
        return new Answer(status, body.readAllBytes());
      }
    }

    @Override
    public void close() throws IOException {
      body.close();
    }
  }

  public HttpCall(
      String method, String target, Map<String, String> headers, @Nullable String body) {
    this(method, target, headers, body, Transport.PLAIN);
  }

  public HttpCall over(Transport other) {
    return new HttpCall(method, target, headers, body, other);
  }

  public static HttpCall of(String method, String target, @Nullable String bearerToken) {
    return new HttpCall(
        method,
        target,
        bearerToken == null ? Map.of() : Map.of("Authorization", "Bearer " + bearerToken),
        null);
  }

  /** Users' text as one segment of a path, or one value in a query. */
  public static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  public Answer sendTo(String address) throws IOException {
    return open(address, READ_TIMEOUT_MS).whole();
  }

  public Download open(String address, int timeoutMs) throws IOException {
    HttpURLConnection http =
        transport.open(address, target + callersWord(), headers.containsKey("Authorization"));
    http.setRequestMethod(method);
    http.setConnectTimeout(CONNECT_TIMEOUT_MS);
    http.setReadTimeout(timeoutMs);
    http.setInstanceFollowRedirects(false);
    headers.forEach(http::setRequestProperty);
    if (body != null) {
      http.setDoOutput(true);
      try (OutputStream out = http.getOutputStream()) {
        out.write(body.getBytes(UTF_8));
      }
    }
    int status = http.getResponseCode();
    InputStream in = status < 400 ? http.getInputStream() : http.getErrorStream();
    return new Download(
        status, http.getContentLengthLong(), requireNonNullElse(in, InputStream.nullInputStream()));
  }

  /** Without a token, a server under simple auth needs the caller's name, as on its RPC ports. */
  private String callersWord() throws IOException {
    if (headers.containsKey("Authorization")) {
      return "";
    }
    String user = UserGroupInformation.getCurrentUser().getShortUserName();
    return (target.contains("?") ? "&" : "?") + "user.name=" + escape(user);
  }

  /** Those that have not failed come first. */
  public static List<String> likeliestFirst(List<String> addresses) {
    return addresses.stream()
        .sorted(Comparator.comparing(address -> FAILED_AT.getOrDefault(address, 0L)))
        .toList();
  }

  public Answer sendToAny(List<String> addresses) throws IOException {
    return openAny(addresses).whole();
  }

  /** Tries the managers in turn, until one is able to answer. */
  public Download openAny(List<String> addresses) throws IOException {
    List<String> inOrder = likeliestFirst(addresses);
    for (String address : inOrder.subList(0, inOrder.size() - 1)) {
      try {
        Download answer = open(address, RpcServers.CLIENT_TIMEOUT_MS);
        if (answer.status() != HttpURLConnection.HTTP_UNAVAILABLE) {
          return answer;
        }
        answer.close();
      } catch (IOException down) {
        // The last one's failure is the one reported.
      }
      FAILED_AT.put(address, System.currentTimeMillis());
    }
    return open(inOrder.get(inOrder.size() - 1), READ_TIMEOUT_MS);
  }
}
