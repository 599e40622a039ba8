package dev.bobbin.worker.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.bobbin.settings.Causes;
import dev.bobbin.settings.Endpoint;
import dev.bobbin.settings.Settings;
import dev.bobbin.wire.Auth;
import dev.bobbin.wire.HttpServers;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.ServiceUnavailableResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/** Decides who may read an application's logs. Only the manager can judge a user's token. */
final class LogAccess {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int MAX_MESSAGE_BYTES = 4096;

  private record Permit(String token, ApplicationId app) {}

  private final Auth auth;
  private final String manager;
  private final Cache<Permit, Boolean> recent =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(10)).maximumSize(1000).build();

  LogAccess(Settings settings) {
    auth = new Auth(settings);
    manager = Endpoint.WEB.address(settings);
  }

  void requireTokenOrTrust(Context context) {
    if (HttpServers.bearerToken(context).isEmpty()) {
      HttpServers.requireTrustedNetwork(context, auth);
    }
  }

  void require(Context context, ApplicationId app) {
    requireTokenOrTrust(context);
    Permit permit =
        HttpServers.bearerToken(context).map(token -> new Permit(token, app)).orElse(null);
    if (permit != null && recent.getIfPresent(permit) == null) {
      ask(permit);
      recent.put(permit, true);
    }
  }

  private void ask(Permit permit) {
    try {
      HttpURLConnection request =
          (HttpURLConnection)
              URI.create("http://%s/api/v1/apps/%s/logs".formatted(manager, permit.app()))
                  .toURL()
                  .openConnection(java.net.Proxy.NO_PROXY);
      request.setConnectTimeout(TIMEOUT_MILLIS);
      request.setReadTimeout(TIMEOUT_MILLIS);
      request.setInstanceFollowRedirects(false);
      request.setRequestProperty("Authorization", "Bearer " + permit.token());
      int status = request.getResponseCode();
      try (InputStream body = status < 400 ? request.getInputStream() : request.getErrorStream()) {
        if (status != HttpURLConnection.HTTP_OK) {
          throw new HttpResponseException(
              status,
              body == null
                  ? "The manager refused."
                  : new String(body.readNBytes(MAX_MESSAGE_BYTES), UTF_8).strip());
        }
      }
    } catch (IOException e) {
      throw new ServiceUnavailableResponse(
          "Cannot ask the manager at %s whether you may read these logs: %s"
              .formatted(manager, Causes.describe(e)));
    }
  }
}
